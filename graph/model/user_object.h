/* User objects are the program's own resources, which graphs and executable graphs keep alive. The
 * graphs' lock guards them. */
#ifndef GRAPH_MODEL_USER_OBJECT_H
#define GRAPH_MODEL_USER_OBJECT_H

#include "base/compiler.h"

#include <aquila/hip/graph.h>

struct user_object {
    uint64_t references;
    hipHostFn_t destroy;
    void *data;
    hipUserObject_t handle;
    struct user_object *next_dead;
};

hipError_t user_object_create(hipHostFn_t destroy, void *data, uint32_t references,
                              hipUserObject_t *handle);

/* Releasing the last reference destroys the handle. The destructor runs in graphs_unlock. */
void user_object_release(struct user_object *object, uint64_t count);

/* graphs_unlock takes the objects without references, and destroys them once it is unlocked. */
struct user_object *user_objects_take_dead(void);
void user_objects_destroy(struct user_object *dead);

/* The references that one graph or snapshot holds. They are kept by handle, since a program can
 * release more than its share. A zeroed structure holds nothing. */
struct user_object_refs {
    struct user_object_ref {
        hipUserObject_t object;
        uint64_t count;
    } *items;
    size_t count;
    size_t capacity;
};

/* Takes over references that the caller had. */
hipError_t user_object_refs_add(struct user_object_refs *refs, hipUserObject_t object,
                                uint64_t count);

/* Returns false, with nothing released, if `refs` holds fewer than `count`. */
bool user_object_refs_release(struct user_object_refs *refs, hipUserObject_t object,
                              uint64_t count);

/* Gives `refs` references of its own to all that `source` holds. */
hipError_t user_object_refs_share(struct user_object_refs *refs,
                                  const struct user_object_refs *source);
void user_object_refs_finish(struct user_object_refs *refs);

#endif
