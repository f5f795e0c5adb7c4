#include "lib/memory/external.h"

#include "base/checker.h"
#include "base/handles.h"
#include "base/list.h"
#include "base/recorder.h"
#include "lib/memory/import.h"

#include <stdlib.h>

struct external {
    struct allocation allocation;
    size_t references; /* the handle's, and one for each buffer */
};

struct buffer {
    struct list link;
    struct external *external;
    uintptr_t base;
    size_t size;
};

static struct lock lock = LOCK_INITIALIZER(LOCK_EXTERNAL_MEMORY);
static struct list buffers = {&buffers, &buffers};

static hipError_t fail_stale(const void *handle)
{
    return fail(hipErrorInvalidValue, "%p is not external memory, or it has been destroyed",
                handle);
}

static hipError_t map(int descriptor, size_t size, const struct device *device,
                      struct allocation *allocation)
{
    void *base = NULL;
    size_t whole = 0;
    hipError_t error = raw_import_dmabuf(descriptor, import_gpus(device), &base, &whole);
    if (error)
        return error;
    *allocation = (struct allocation){.base = (uintptr_t)base,
                                      .size = size,
                                      .mapping = base,
                                      .kind = MEMORY_DEVICE,
                                      .origin = ORIGIN_EXTERNAL};
    error = size <= whole ? import_enter(device, allocation)
                          : fail(hipErrorInvalidValue, "descriptor %d has %zu bytes, and not %zu",
                                 descriptor, whole, size);
    if (error)
        raw_close_dmabuf(base);
    return error;
}

static void release(struct external *external)
{
    lock_acquire(&lock);
    bool is_last = --external->references == 0;
    lock_release(&lock);
    if (!is_last)
        return;
    const struct allocation *allocation = &external->allocation;
    if (checker)
        (void)checker->frees(allocation, (struct free_order){0}, &(hipError_t){hipSuccess});
    (void)address_map_remove_same(allocation);
    recorder_note_leaving(allocation->base, allocation->size);
    raw_close_dmabuf(allocation->mapping);
    free(external);
}

hipError_t external_import(int descriptor, size_t size, const struct device *device, void **handle)
{
    struct external *external = malloc(sizeof(*external));
    if (!external)
        return fail_no_host_memory();
    external->references = 1;
    hipError_t error = map(descriptor, size, device, &external->allocation);
    if (error) {
        free(external);
        return error;
    }
    error = handle_create(HANDLE_EXTERNAL_MEMORY, external, handle);
    if (error)
        release(external);
    return error;
}

hipError_t external_destroy(const void *handle)
{
    struct external *external = handle_destroy(HANDLE_EXTERNAL_MEMORY, handle);
    if (!external)
        return fail_stale(handle);
    release(external);
    return hipSuccess;
}

hipError_t external_add_buffer(const void *handle, size_t offset, size_t size, void **pointer)
{
    struct buffer *buffer = malloc(sizeof(*buffer));
    if (!buffer)
        return fail_no_host_memory();
    lock_acquire(&lock);
    struct external *external = handle_lookup(HANDLE_EXTERNAL_MEMORY, handle);
    size_t whole = external ? external->allocation.size : 0;
    bool fits = size > 0 && size <= whole && offset <= whole - size;
    if (fits) {
        external->references++;
        *buffer = (struct buffer){
            .external = external, .base = external->allocation.base + offset, .size = size};
        list_append(&buffers, &buffer->link);
        *pointer = (void *)buffer->base;
    }
    lock_release(&lock);
    if (fits)
        return hipSuccess;
    free(buffer);
    return external ? fail(hipErrorInvalidValue,
                           "%zu bytes at offset %zu are no part of external memory of %zu bytes",
                           size, offset, whole)
                    : fail_stale(handle);
}

static struct buffer *nearest_buffer(uintptr_t address)
{
    struct buffer *nearest = NULL;
    list_for_each (link, &buffers) {
        struct buffer *buffer = CONTAINER_OF(link, struct buffer, link);
        if (address - buffer->base < buffer->size && (!nearest || buffer->base >= nearest->base))
            nearest = buffer;
    }
    return nearest;
}

bool external_find_buffer(uintptr_t address, struct allocation *allocation)
{
    lock_acquire(&lock);
    const struct buffer *buffer = nearest_buffer(address);
    if (buffer) {
        allocation->base = buffer->base;
        allocation->size = buffer->size;
    }
    lock_release(&lock);
    return buffer;
}

bool external_remove_buffer(uintptr_t base)
{
    lock_acquire(&lock);
    struct buffer *buffer = nearest_buffer(base);
    bool is_found = buffer && buffer->base == base;
    if (is_found)
        list_remove(&buffer->link);
    lock_release(&lock);
    if (is_found) {
        release(buffer->external);
        free(buffer);
    }
    return is_found;
}
