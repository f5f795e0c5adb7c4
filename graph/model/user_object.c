#include "graph/model/user_object.h"

#include "base/handles.h"
#include "base/log.h"

#include <stdlib.h>

static struct user_object *dead_objects;

hipError_t user_object_create(hipHostFn_t destroy, void *data, uint32_t references,
                              hipUserObject_t *handle)
{
    void *created = NULL;
    struct user_object *object = malloc(sizeof(*object));
    hipError_t error =
        object ? handle_create(HANDLE_USER_OBJECT, object, &created) : fail_no_host_memory();
    if (error) {
        free(object);
        return error;
    }
    *object = (struct user_object){references, destroy, data, created, NULL};
    *handle = created;
    return hipSuccess;
}

void user_object_release(struct user_object *object, uint64_t count)
{
    object->references -= min_u64(count, object->references);
    if (object->references > 0)
        return;
    handle_destroy(HANDLE_USER_OBJECT, object->handle);
    object->next_dead = dead_objects;
    dead_objects = object;
}

struct user_object *user_objects_take_dead(void)
{
    struct user_object *dead = dead_objects;
    dead_objects = NULL;
    return dead;
}

void user_objects_destroy(struct user_object *dead)
{
    while (dead) {
        struct user_object object = *dead;
        free(dead);
        object.destroy(object.data);
        dead = object.next_dead;
    }
}

/* An object may be listed many times, so that adding needs no search. */
hipError_t holdings_add(struct holdings *holdings, hipUserObject_t object, uint64_t count)
{
    if (holdings->count > 0 && holdings->items[holdings->count - 1].object == object) {
        holdings->items[holdings->count - 1].count += count;
        return hipSuccess;
    }
    if (holdings->count == holdings->capacity) {
        size_t capacity = 2 * holdings->capacity + 1;
        struct holding *items = realloc(holdings->items, capacity * sizeof(*items));
        if (!items)
            return fail_no_host_memory();
        holdings->items = items;
        holdings->capacity = capacity;
    }
    holdings->items[holdings->count++] = (struct holding){object, count};
    return hipSuccess;
}

static void let_go(struct holding holding)
{
    struct user_object *object = handle_lookup(HANDLE_USER_OBJECT, holding.object);
    if (object)
        user_object_release(object, holding.count);
}

bool holdings_release(struct holdings *holdings, hipUserObject_t object, uint64_t count)
{
    uint64_t held = 0;
    for (size_t i = 0; i < holdings->count; i++)
        held += holdings->items[i].object == object ? holdings->items[i].count : 0;
    if (count > held)
        return false;

    size_t kept = 0;
    for (size_t i = 0; i < holdings->count; i++) {
        if (holdings->items[i].object != object)
            holdings->items[kept++] = holdings->items[i];
    }
    if (held > count)
        holdings->items[kept++] = (struct holding){object, held - count};
    holdings->count = kept;
    let_go((struct holding){object, count});
    return true;
}

hipError_t holdings_share(struct holdings *holdings, const struct holdings *source)
{
    for (size_t i = 0; i < source->count; i++) {
        struct holding holding = source->items[i];
        struct user_object *object = handle_lookup(HANDLE_USER_OBJECT, holding.object);
        hipError_t error =
            object ? holdings_add(holdings, holding.object, holding.count) : hipSuccess;
        if (error)
            return error;
        if (object)
            object->references += holding.count;
    }
    return hipSuccess;
}

void holdings_finish(struct holdings *holdings)
{
    for (size_t i = 0; i < holdings->count; i++)
        let_go(holdings->items[i]);
    free(holdings->items);
    *holdings = (struct holdings){0};
}
