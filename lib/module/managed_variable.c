#include "lib/module/managed_variable.h"

#include "base/cancellation.h"
#include "base/log.h"
#include "lib/module/module.h"
#include "lib/module/symbol_copy.h"
#include "lib/runtime.h"

#include <stdlib.h>

/* In a code object, NAME is the pointer and NAME with this suffix is the initial value. */
#define IMAGE_SUFFIX ".managed"

#define STORAGE_ALIGNMENT 4096

static hipError_t add_variable(struct managed_variable **list, struct text name)
{
    struct managed_variable *variable = calloc(1, sizeof(*variable) + name.length + 1);
    if (!variable)
        return fail_no_host_memory();
    memcpy(variable->name, name.start, name.length);
    variable->next = *list;
    *list = variable;
    return hipSuccess;
}

static hipError_t allocate_storage(struct managed_variable *variable, size_t size)
{
    variable->size = size;
    return memory_allocate_managed(device_current(), max_u64(size, 1), 0, &variable->storage);
}

hipError_t managed_variables_register(struct managed_variable **list, const char *name, size_t size,
                                      size_t alignment, void **host_pointer, void *host_image)
{
    NO_CANCELLATION;
    *host_pointer = host_image;
    if (alignment > STORAGE_ALIGNMENT)
        return fail_loudly(
            hipErrorNotSupported,
            "the __managed__ variable %.200s is aligned to %zu bytes, and the limit is %d", name,
            alignment, STORAGE_ALIGNMENT);
    hipError_t error = runtime_enter();
    if (!error)
        error = add_variable(list, text_of(name));
    if (!error)
        error = allocate_storage(*list, size);
    if (error)
        return error;
    (*list)->host_pointer = host_pointer;
    (*list)->host_image = host_image;
    *host_pointer = memcpy((*list)->storage, host_image, size);
    return hipSuccess;
}

static hipError_t copy_alone(struct device *device, void *to, const void *from, size_t size)
{
    struct copy_request request = copy_request_of_bytes(to, from, size, hipMemcpyDefault);
    return symbol_copy_run_alone(device, &request);
}

static hipError_t note_if_image(void *list, struct text name)
{
    size_t stem = name.length - min_u64(name.length, strlen(IMAGE_SUFFIX));
    if (!text_equals((struct text){name.start + stem, name.length - stem}, IMAGE_SUFFIX))
        return hipSuccess;
    return add_variable(list, name);
}

hipError_t managed_variables_discover(struct managed_variable **list, struct module *module)
{
    hipError_t error = executable_visit_variables(&module->executable, note_if_image, list);
    for (struct managed_variable *variable = *list; variable && !error; variable = variable->next) {
        uintptr_t image = 0;
        size_t size = 0;
        error = module_find_variable(module, variable->name, &image, &size);
        if (!error)
            error = allocate_storage(variable, size);
        if (!error)
            error = copy_alone(module->device, variable->storage, (const void *)image, size);
        variable->name[strlen(variable->name) - strlen(IMAGE_SUFFIX)] = '\0';
    }
    return error;
}

hipError_t managed_variables_bind(const struct managed_variable *list, struct module *module)
{
    for (const struct managed_variable *variable = list; variable; variable = variable->next) {
        uintptr_t pointer = 0;
        size_t size = 0;
        hipError_t error = module_find_variable(module, variable->name, &pointer, &size);
        if (!error)
            error = copy_alone(module->device, (void *)pointer, (const void *)&variable->storage,
                               sizeof(variable->storage));
        /* The compiler may drop a variable that no kernel uses. */
        if (error && error != hipErrorNotFound)
            return error;
    }
    return hipSuccess;
}

const struct managed_variable *managed_variables_find(const struct managed_variable *list,
                                                      const char *name)
{
    while (list && strcmp(list->name, name) != 0)
        list = list->next;
    return list;
}

void managed_variables_destroy(struct managed_variable *list)
{
    for (struct managed_variable *next = NULL; list; list = next) {
        struct allocation allocation;
        if (list->host_pointer)
            *list->host_pointer = memcpy(list->host_image, list->storage, list->size);
        if (address_map_find((uintptr_t)list->storage, &allocation))
            (void)memory_free(&allocation);
        next = list->next;
        free(list);
    }
}
