/* Small numbers that stand for objects. Handle 0 is never given out. */
#ifndef SIMGPU_HANDLES_H
#define SIMGPU_HANDLES_H

#include <stdint.h>

struct handles {
    void **objects;
    uint32_t capacity;
    uint32_t last_used_in_a_row; /* no handle up to this one is free */
};

uint32_t handles_add(struct handles *handles, void *object);

/* These return NULL for a handle that is not in use. */
void *handles_get(const struct handles *handles, uint64_t handle);
void *handles_remove(struct handles *handles, uint64_t handle);

/* Frees the table, and not the objects. */
void handles_finish(struct handles *handles);

/* Frees the table and the objects. */
void handles_free_all(struct handles *handles);

#endif
