#include "aql/staging.h"

#include "aql/point.h"
#include "base/hsa/memory.h"
#include "base/log.h"

#include <stdlib.h>

enum {
    /* Beyond this many, buffers that are found idle go back to ROCr. */
    BUFFERS_KEPT = 32,
};

void staging_init(struct staging *staging, const struct agent *agent)
{
    staging->agent = agent;
    lock_init(&staging->lock, LOCK_STAGING);
    list_init(&staging->returned);
}

/* Returns an idle buffer, or the timeline's oldest if it has its share in flight. `surplus`
 * receives a second idle one if there are too many. */
static struct staging_buffer *choose(struct staging *staging, const struct timeline *timeline,
                                     struct staging_buffer **surplus)
{
    struct staging_buffer *idle = NULL;
    struct staging_buffer *oldest_own = NULL;
    uint32_t total = 0;
    uint32_t own = 0;
    list_for_each (link, &staging->returned) {
        struct staging_buffer *buffer = CONTAINER_OF(link, struct staging_buffer, link);
        total++;
        if (idle && total <= BUFFERS_KEPT)
            continue;
        if (!point_poll(buffer->last_use)) {
            if (buffer->last_use.timeline == timeline && own++ == 0)
                oldest_own = buffer;
        } else if (!idle) {
            idle = buffer;
        } else {
            *surplus = buffer;
            break;
        }
    }
    return !idle && own >= STAGING_BUFFERS_PER_TIMELINE ? oldest_own : idle;
}

static hipError_t create_buffer(const struct agent *agent, struct staging_buffer **created)
{
    struct staging_buffer *buffer = calloc(1, sizeof(*buffer));
    if (!buffer)
        return fail_no_host_memory();
    hipError_t error = raw_allocate(agent, MEMORY_HOST, STAGING_BYTES, &buffer->memory);
    if (error)
        free(buffer);
    else
        *created = buffer;
    return error;
}

hipError_t staging_acquire(struct staging *staging, const struct timeline *timeline,
                           bool must_not_block, struct staging_buffer **acquired)
{
    struct staging_buffer *surplus = NULL;
    lock_acquire(&staging->lock);
    struct staging_buffer *buffer = choose(staging, timeline, &surplus);
    bool is_withheld = buffer && must_not_block && point_may_need_host(buffer->last_use);
    if (buffer && !is_withheld)
        list_remove(&buffer->link);
    if (surplus)
        list_remove(&surplus->link);
    lock_release(&staging->lock);

    if (surplus)
        raw_free(surplus->memory);
    free(surplus);
    *acquired = NULL;
    if (is_withheld)
        return hipSuccess;
    if (!buffer)
        return create_buffer(staging->agent, acquired);

    hipError_t error = point_wait(buffer->last_use, REACH_RELEASED);
    if (error)
        staging_return(staging, buffer, buffer->last_use);
    else
        *acquired = buffer;
    return error;
}

void staging_return(struct staging *staging, struct staging_buffer *buffer, struct point last_use)
{
    if (!buffer)
        return;
    buffer->last_use = last_use;
    lock_acquire(&staging->lock);
    list_append(&staging->returned, &buffer->link);
    lock_release(&staging->lock);
}
