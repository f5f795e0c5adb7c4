#include "lib/module/texture_binding.h"

#include "base/log.h"
#include "lib/module/fat_binary.h"
#include "lib/module/symbol_copy.h"

#include <stdlib.h>

struct texture_binding {
    struct texture_binding *next;
    const struct module *module;
    uintptr_t variable;
    textureReference *reference; /* the program's if it is static, and otherwise `own` */
    textureReference own;
    struct texture *texture; /* NULL unless it is bound */
    size_t offset;
};

/* The lock guards the list, each `texture` and `offset`, and each reference's `textureObject`. */
static struct lock lock = LOCK_INITIALIZER(LOCK_TEXTURES);
static struct texture_binding *bindings;

/* These are the settings that stock HIP gives a module's reference. */
static const textureReference defaults = {
    .readMode = hipReadModeNormalizedFloat,
    .addressMode = {hipAddressModeClamp, hipAddressModeClamp, hipAddressModeClamp},
    .channelDesc = {8, 0, 0, 0, hipChannelFormatKindSigned},
    .numChannels = 1,
    .format = HIP_AD_FORMAT_FLOAT,
};

/* `reference` is NULL for one that the module is to own. Returns NULL for lack of memory. */
static struct texture_binding *enter(const struct module *module, uintptr_t variable,
                                     textureReference *reference)
{
    lock_acquire(&lock);
    struct texture_binding *binding = bindings;
    while (binding && (binding->variable != variable ||
                       binding->reference != (reference ? reference : &binding->own)))
        binding = binding->next;
    struct texture_binding *added = binding ? NULL : malloc(sizeof(*added));
    if (added) {
        *added = (struct texture_binding){bindings, module, variable,
                                          reference ? reference : &added->own, defaults};
        bindings = binding = added;
    }
    lock_release(&lock);
    return binding;
}

/* Only a module's own reference matches if `device` is NULL. The caller holds the lock. */
static struct texture_binding *find(const textureReference *reference, const struct device *device)
{
    struct texture_binding *binding = bindings;
    while (binding && (binding->reference != reference ||
                       (reference != &binding->own && binding->module->device != device)))
        binding = binding->next;
    return binding;
}

hipError_t texture_reference_of_module(struct module *module, const char *name,
                                       textureReference **reference)
{
    uintptr_t variable = 0;
    size_t size = 0;
    hipError_t error = module_find_variable(module, name, &variable, &size);
    if (error)
        return error;
    if (size != sizeof(textureReference))
        return fail(hipErrorNotFound, "the variable \"%.300s\" is not a texture", name);
    struct texture_binding *binding = enter(module, variable, NULL);
    if (!binding)
        return fail_no_host_memory();
    *reference = binding->reference;
    return hipSuccess;
}

hipError_t texture_binding_of_module(const textureReference *reference,
                                     struct texture_binding **binding)
{
    lock_acquire(&lock);
    *binding = find(reference, NULL);
    lock_release(&lock);
    return *binding ? hipSuccess
                    : fail(hipErrorNotFound,
                           "%p is not from hipModuleGetTexRef, or its module was unloaded",
                           (const void *)reference);
}

hipError_t texture_binding_of_symbol(const textureReference *reference, struct device *device,
                                     struct texture_binding **binding)
{
    struct allocation variable;
    struct module *module = NULL;
    hipError_t error = fat_binary_find_variable(reference, device, &variable);
    if (!error && variable.size != sizeof(*reference))
        error = fail(hipErrorInvalidSymbol, "%p is not a texture", (const void *)reference);
    if (!error)
        error = fat_binary_find_module(reference, device, &module);
    if (error)
        return error;
    /* HIP's prototypes say `const`, but a binding changes the reference. */
    *binding = enter(module, variable.base, (textureReference *)reference);
    return *binding ? hipSuccess : fail_no_host_memory();
}

static hipTextureDesc sampling_of(const textureReference *reference)
{
    const hipTextureAddressMode *modes = reference->addressMode;
    return (hipTextureDesc){.addressMode = {modes[0], modes[1], modes[2]},
                            .filterMode = reference->filterMode,
                            .readMode = reference->readMode,
                            .sRGB = reference->sRGB,
                            .normalizedCoords = reference->normalized,
                            .maxAnisotropy = reference->maxAnisotropy,
                            .mipmapFilterMode = reference->mipmapFilterMode,
                            .mipmapLevelBias = reference->mipmapLevelBias,
                            .minMipmapLevelClamp = reference->minMipmapLevelClamp,
                            .maxMipmapLevelClamp = reference->maxMipmapLevelClamp};
}

/* Stock HIP writes the variable in the null stream, and lets no capture forbid that. */
static hipError_t write_variable(const struct texture_binding *binding,
                                 const textureReference *contents)
{
    struct device *device = binding->module->device;
    struct copy_request request = copy_request_of_bytes((void *)binding->variable, contents,
                                                        sizeof(*contents), hipMemcpyHostToDevice);
    return stream_set_has_blocking_capture(&device->streams)
               ? symbol_copy_run_alone(device, &request)
               : copy_submit(&device->streams.null_stream, &request, COMPLETE_FOR_HOST);
}

/* No kernel may be using the object that this replaces. */
static void replace(struct texture_binding *binding, struct texture *texture, size_t offset)
{
    lock_acquire(&lock);
    struct texture *earlier = binding->texture;
    binding->texture = texture;
    binding->offset = offset;
    binding->reference->textureObject = (hipTextureObject_t)texture;
    lock_release(&lock);
    texture_release(earlier);
}

hipError_t texture_bind(struct texture_binding *binding, const struct bound_texture *wanted,
                        const hipResourceViewDesc *view)
{
    lock_acquire(&lock);
    textureReference contents = *binding->reference;
    const struct texture *earlier = binding->texture;
    lock_release(&lock);

    hipTextureDesc sampling = sampling_of(&contents);
    struct texture *texture = NULL;
    hipError_t error = texture_create(binding->module->device, TAG_BOUND_TEXTURE, &wanted->resource,
                                      &sampling, view, &texture);
    contents.textureObject = (hipTextureObject_t)texture;
    if (!error)
        error = texture_await_users(earlier);
    if (!error)
        error = write_variable(binding, &contents);
    if (error)
        texture_release(texture);
    else
        replace(binding, texture, wanted->offset);
    return error;
}

hipError_t texture_unbind(const textureReference *reference, const struct device *device)
{
    lock_acquire(&lock);
    struct texture_binding *binding = find(reference, device);
    const struct texture *texture = binding ? binding->texture : NULL;
    lock_release(&lock);
    hipError_t error = texture_await_users(texture);
    if (!error && texture)
        replace(binding, NULL, 0);
    return error;
}

bool texture_find_bound(const textureReference *reference, const struct device *device,
                        struct bound_texture *bound)
{
    lock_acquire(&lock);
    const struct texture_binding *binding = find(reference, device);
    bool is_bound = binding && binding->texture;
    if (is_bound)
        *bound = (struct bound_texture){binding->texture->resource, binding->offset};
    lock_release(&lock);
    return is_bound;
}

static struct texture_binding *take_one_of(const struct module *module)
{
    lock_acquire(&lock);
    struct texture_binding **link = &bindings;
    while (*link && (*link)->module != module)
        link = &(*link)->next;
    struct texture_binding *binding = *link;
    if (binding)
        *link = binding->next;
    lock_release(&lock);
    return binding;
}

void texture_bindings_forget(const struct module *module)
{
    for (struct texture_binding *binding = NULL; (binding = take_one_of(module));) {
        texture_release(binding->texture);
        free(binding);
    }
}
