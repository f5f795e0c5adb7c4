#include "graph/stream/busy_streams.h"

#include "base/log.h"

#include <stdlib.h>

enum {
    POINTS_ON_STACK = 32
};

static void resize(struct stream_set *set, enum roster_id roster, int32_t change)
{
    uint32_t size = atomic_load_explicit(&set->roster_sizes[roster], memory_order_relaxed);
    /* Release pairs with the acquire in roster_is_empty. */
    atomic_store_explicit(&set->roster_sizes[roster], size + (uint32_t)change,
                          memory_order_release);
}

static uint32_t enrolled(const struct stream *stream)
{
    return atomic_load_explicit(&stream->enrolled, memory_order_relaxed);
}

static void set_enrolled(struct stream *stream, uint32_t rosters)
{
    atomic_store_explicit(&stream->enrolled, rosters, memory_order_relaxed);
}

static void unlink_stream(struct stream *stream, enum roster_id roster)
{
    list_remove(&stream->roster_links[roster]);
    resize(stream->set, roster, -1);
}

void roster_enrol_slowly(struct stream *stream)
{
    struct stream_set *set = stream->set;
    lock_acquire(&set->lock);
    for (uint32_t missing = stream->rosters & ~enrolled(stream); missing; missing &= missing - 1) {
        enum roster_id roster = (enum roster_id)lowest_bit(missing);
        list_append(&set->rosters[roster], &stream->roster_links[roster]);
        resize(set, roster, 1);
    }
    set_enrolled(stream, stream->rosters);
    lock_release(&set->lock);
}

void roster_withdraw(struct stream *stream)
{
    for (uint32_t rosters = enrolled(stream); rosters; rosters &= rosters - 1)
        unlink_stream(stream, (enum roster_id)lowest_bit(rosters));
    set_enrolled(stream, 0);
}

static void dismiss_if_unchanged(struct point end, enum roster_id roster)
{
    struct stream *stream = CONTAINER_OF(end.timeline, struct stream, timeline);
    uint32_t before = enrolled(stream);
    if (!(before >> roster & 1))
        return;
    /* The bit goes first; see roster_enrol. */
    set_enrolled(stream, before & ~(1U << roster));
    if (timeline_end_ordered(end.timeline).sequence == end.sequence)
        unlink_stream(stream, roster);
    else
        set_enrolled(stream, before);
}

hipError_t roster_visit(struct stream_set *set, enum roster_id roster, roster_action *action)
{
    struct point on_stack[POINTS_ON_STACK];
    size_t count = 0;
    lock_acquire(&set->lock);
    size_t size = atomic_load_explicit(&set->roster_sizes[roster], memory_order_relaxed);
    struct point *ends = size <= POINTS_ON_STACK ? on_stack : malloc(size * sizeof(*ends));
    if (!ends) {
        lock_release(&set->lock);
        return fail_no_host_memory();
    }
    list_for_each (link, &set->rosters[roster])
        ends[count++] =
            timeline_end(&CONTAINER_OF(link - roster, struct stream, roster_links)->timeline);
    lock_release(&set->lock);

    hipError_t error = action(set, ends, count);
    if (!error) {
        lock_acquire(&set->lock);
        for (size_t i = 0; i < count; i++)
            dismiss_if_unchanged(ends[i], roster);
        lock_release(&set->lock);
    }
    if (ends != on_stack)
        free(ends);
    return error;
}
