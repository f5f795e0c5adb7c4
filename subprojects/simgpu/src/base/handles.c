#include "base/handles.h"

#include <stdlib.h>

#include "base/util.h"

uint32_t handles_add(struct handles *handles, void *object)
{
    uint32_t handle = handles->last_used_in_a_row + 1;
    while (handle < handles->capacity && handles->objects[handle])
        handle++;
    if (handle >= handles->capacity) {
        uint32_t capacity = 2 * handle + 62;
        handles->objects = must_realloc(handles->objects, capacity, sizeof(void *));
        while (handles->capacity < capacity)
            handles->objects[handles->capacity++] = NULL;
    }
    handles->objects[handle] = object;
    handles->last_used_in_a_row = handle;
    return handle;
}

void *handles_get(const struct handles *handles, uint64_t handle)
{
    return handle < handles->capacity ? handles->objects[handle] : NULL;
}

void *handles_remove(struct handles *handles, uint64_t handle)
{
    void *object = handles_get(handles, handle);
    if (object) {
        handles->objects[handle] = NULL;
        handles->last_used_in_a_row = (uint32_t)min_u64(handles->last_used_in_a_row, handle - 1);
    }
    return object;
}

void handles_finish(struct handles *handles)
{
    free(handles->objects);
    *handles = (struct handles){0};
}

void handles_free_all(struct handles *handles)
{
    for (uint32_t handle = 1; handle < handles->capacity; handle++)
        free(handles->objects[handle]);
    handles_finish(handles);
}
