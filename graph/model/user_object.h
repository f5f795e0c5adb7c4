/* The program's own resources, kept alive by graphs and executables. The graphs' lock guards all of
 * this. */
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

/* The last reference ends its handle. Its destructor runs once the lock is dropped. */
void user_object_release(struct user_object *object, uint64_t count);

/* The first takes the objects that have died, and the second, under no lock, destroys them. */
struct user_object *user_objects_take_dead(void);
void user_objects_destroy(struct user_object *dead);

/* References of one owner. They are by handle, since a program can release more than its share.
 * Zero holds nothing. */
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

/* False, with nothing released, if it holds fewer. */
bool user_object_refs_release(struct user_object_refs *refs, hipUserObject_t object,
                              uint64_t count);

/* Takes references of its own to all that `source` holds. */
hipError_t user_object_refs_share(struct user_object_refs *refs,
                                  const struct user_object_refs *source);
void user_object_refs_finish(struct user_object_refs *refs);

#endif
