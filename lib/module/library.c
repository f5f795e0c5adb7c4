#include "lib/module/library.h"

#include "base/cancellation.h"
#include "base/log.h"

#include <stdlib.h>

/* What a library has for one device. */
struct part {
    /* It is empty if the image has no code for the GPU. GPUs of one target share the storage. */
    struct selection code;
    struct module *module;
    hipModule_t handle;
};

struct library {
    struct lock lock; /* guards `kernels`, `first`, and the modules */
    hipLibrary_t handle;
    char origin[256];
    struct kernel_index index;       /* of the code for the first GPU that has any */
    struct library_kernel **kernels; /* by entry of the index; each is made on first use */
    struct part *first;              /* its module has the __managed__ variables, which all share */
    struct part parts[];             /* by device */
};

static void destroy(struct library *library)
{
    for (uint32_t i = 0; library->kernels && i < library->index.count; i++) {
        if (library->kernels[i])
            handle_destroy(HANDLE_LIBRARY_KERNEL, library->kernels[i]->handle);
        free(library->kernels[i]);
    }
    free((void *)library->kernels);
    kernel_index_finish(&library->index);
    for (uint32_t i = 0; i < agent_count; i++)
        selection_finish(&library->parts[i].code);
    free(library);
}

static hipError_t select_for(struct library *library, struct bytes image, uint32_t device)
{
    struct selection *code = &library->parts[device].code;
    for (uint32_t earlier = 0; earlier < device; earlier++) {
        const struct code_object *object = &library->parts[earlier].code.object;
        if (object->elf.data && target_same(&agents[earlier].target, &agents[device].target)) {
            code->object = *object;
            return hipSuccess;
        }
    }
    hipError_t error = image_select(image, &agents[device].target, code);
    return error ? error : selection_detach(code);
}

static hipError_t read_image(struct library *library, struct bytes image)
{
    const struct code_object *indexed = NULL;
    hipError_t error = hipSuccess;
    for (uint32_t i = 0; i < agent_count; i++) {
        error = select_for(library, image, i);
        if (error && error != hipErrorNoBinaryForGpu)
            return error;
        if (!error && !indexed)
            indexed = &library->parts[i].code.object;
    }
    if (indexed)
        error = kernel_index_init(&library->index, indexed);
    if (error)
        return error;
    library->kernels = (struct library_kernel **)calloc(max_u64(library->index.count, 1),
                                                        sizeof(struct library_kernel *));
    return library->kernels ? hipSuccess : fail_no_host_memory();
}

hipError_t library_create(struct bytes image, const char *origin, hipLibrary_t *handle)
{
    struct library *library = calloc(1, sizeof(*library) + agent_count * sizeof(struct part));
    if (!library)
        return fail_no_host_memory();
    lock_init(&library->lock, LOCK_FAT_BINARY);
    text_append(&TEXT_BUFFER(library->origin), "%s", origin);

    void *created = NULL;
    hipError_t error = read_image(library, image);
    if (!error)
        error = handle_create(HANDLE_LIBRARY, library, &created);
    if (error) {
        destroy(library);
        return fail_loudly(error, "cannot load %.200s: %s", origin, failure_message());
    }
    *handle = library->handle = created;
    return hipSuccess;
}

static hipError_t release_part(const struct part *part)
{
    handle_destroy(HANDLE_MODULE, part->handle);
    return module_release(part->module);
}

hipError_t library_release(struct library *library)
{
    hipError_t error = hipSuccess;
    for (const struct part *part = library->parts; part < library->parts + agent_count; part++) {
        hipError_t result =
            part->module && part != library->first ? release_part(part) : hipSuccess;
        error = error ? error : result;
    }
    /* The first module goes last, since the others' destructors may use its variables. */
    hipError_t result = library->first ? release_part(library->first) : hipSuccess;
    destroy(library);
    return error ? error : result;
}

hipLibrary_t library_handle(const struct library *library)
{
    return library->handle;
}

static hipError_t create_kernel(struct library *library, struct text name,
                                struct library_kernel **created)
{
    size_t size = sizeof(struct library_kernel) + agent_count * sizeof(const struct kernel *);
    struct library_kernel *kernel = calloc(1, size + name.length + 1);
    if (!kernel)
        return fail_no_host_memory();
    kernel->library = library;
    kernel->name = memcpy((char *)kernel + size, name.start, name.length);
    void *handle = NULL;
    hipError_t error = handle_create(HANDLE_LIBRARY_KERNEL, kernel, &handle);
    if (error) {
        free(kernel);
        return error;
    }
    kernel->handle = handle;
    *created = kernel;
    return hipSuccess;
}

static hipError_t kernel_of_entry(struct library *library, const struct kernel_entry *entry,
                                  hipKernel_t *handle)
{
    struct library_kernel **kernel = &library->kernels[entry - library->index.entries];
    lock_acquire(&library->lock);
    hipError_t error = *kernel ? hipSuccess : create_kernel(library, entry->name, kernel);
    if (*kernel)
        *handle = (*kernel)->handle;
    lock_release(&library->lock);
    return error;
}

hipError_t library_find_kernel(struct library *library, const char *name, hipKernel_t *handle)
{
    const struct kernel_entry *entry = kernel_index_find(&library->index, text_of(name));
    return entry ? kernel_of_entry(library, entry, handle) : fail_no_kernel("library", name);
}

uint32_t library_count_kernels(const struct library *library)
{
    return count_normal_kernels(&library->index);
}

hipError_t library_list_kernels(struct library *library, hipKernel_t *handles, uint32_t room)
{
    hipError_t error = hipSuccess;
    for (uint32_t i = 0, listed = 0; i < library->index.count && listed < room && !error; i++) {
        if (library->index.entries[i].role == ROLE_NORMAL)
            error = kernel_of_entry(library, &library->index.entries[i], &handles[listed++]);
    }
    return error;
}

static hipError_t load_part(struct library *library, struct device *device, struct part *part)
{
    if (!part->code.object.elf.data)
        return fail_loudly(hipErrorNoBinaryForGpu, "%s has no code for device %u, which is a %s",
                           library->origin, device->agent->ordinal,
                           device->agent->target.processor);
    const struct module_source source = {
        .image = part->code.object.elf,
        .origin = library->origin,
        .managed = library->first ? library->first->module->managed : NULL,
        .library = library->handle,
    };
    hipError_t error = module_load_with_handle(device, &source, &part->module, &part->handle);
    if (!error && !library->first)
        library->first = part;
    return error;
}

static hipError_t loaded_part(struct library *library, struct device *device,
                              const struct part **loaded)
{
    NO_CANCELLATION;
    struct part *part = &library->parts[device->agent->ordinal];
    lock_acquire(&library->lock);
    hipError_t error = part->module ? hipSuccess : load_part(library, device, part);
    lock_release(&library->lock);
    *loaded = part;
    return error;
}

hipError_t library_module(struct library *library, struct device *device, hipModule_t *handle)
{
    const struct part *part = NULL;
    hipError_t error = loaded_part(library, device, &part);
    if (!error)
        *handle = part->handle;
    return error;
}

hipError_t library_bind(const void *handle, struct device *device, const struct kernel **kernel)
{
    struct library_kernel *named = handle_lookup(HANDLE_LIBRARY_KERNEL, handle);
    if (!named)
        return fail(hipErrorInvalidHandle,
                    "%p is not a function or a kernel, or its module or library was unloaded",
                    handle);
    /* Acquire pairs with the release below. */
    *kernel = atomic_load_explicit(&named->functions[device->agent->ordinal], memory_order_acquire);
    if (*kernel)
        return hipSuccess;
    const struct part *part = NULL;
    hipError_t error = loaded_part(named->library, device, &part);
    if (!error)
        error = module_find_kernel(part->module, named->name, kernel);
    if (!error)
        atomic_store_explicit(&named->functions[device->agent->ordinal], *kernel,
                              memory_order_release);
    return error;
}

const char *function_name(const void *handle)
{
    const struct kernel *function = handle_lookup(HANDLE_FUNCTION, handle);
    if (function)
        return function->name;
    const struct library_kernel *kernel = handle_lookup(HANDLE_LIBRARY_KERNEL, handle);
    return kernel ? kernel->name : NULL;
}
