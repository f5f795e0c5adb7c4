/* A hardware queue with its kernargs, and what is known of its progress.
 *
 * Packets complete in order, so progress is one number, a position. It is learnt from markers:
 * packets with a completion signal. They are barriers, but for the last of a graph's lane.
 *
 * Nothing here waits. When a ring is full, a call changes nothing that matters, returns
 * hipErrorNotReady and fills a `stall`, for the caller to wait on once it has dropped its locks. */
#ifndef AQL_RING_H
#define AQL_RING_H

#include "aql/fence.h"
#include "aql/kernarg.h"
#include "aql/queue.h"
#include "aql/signal.h"
#include "base/fifo.h"
#include "base/lock.h"

struct ring {
    _Alignas(CACHE_LINE) struct lock lock;
    const void *_Atomic last_user; /* a hint for the scheduler */
    _Atomic uint64_t published;    /* queue.written, for readers without the lock */
    _Atomic uint64_t reached[2];   /* by enum reach */
    struct queue queue;
    const struct timeline *author; /* of the latest dispatch */
    struct fences fences;
    struct kernargs kernargs;
    struct fifo markers; /* in flight */
    struct fifo awaited; /* signals of other rings and engines, held until their waiters pass */
    uint32_t awaited_since_marker;
    struct spare_signals spares;
    const struct agent *agent;
    /* From which slot on each author wrote: a circle as long as the queue. */
    struct authorship {
        uint64_t first;
        const struct timeline *author;
    } *authorships;
    uint64_t authorship_count;
    struct ring *older; /* rings last as long as the process */
};

struct stall {
    const struct ring *ring;
    struct signal *signal; /* if NULL, the ring has no free slots */
    uint64_t limit;
};

/* A barrier packet. It takes over the references to the awaited signals, but only on success. */
struct barrier {
    struct signal *awaited[BARRIER_SIGNAL_LIMIT];
    uint32_t awaited_count;
    enum scope acquire_after; /* what the work that was waited for requires */
    bool is_marker;
    enum reach reach;
    struct signal *completion; /* if NULL, a marker gets a signal from the pool */
};

hipError_t ring_create(const struct agent *agent, enum priority priority, struct ring **ring);
hipError_t ring_create_cooperative(const struct agent *agent, struct ring **ring);

/* The head of the list of all rings. */
struct ring *ring_newest(void);

/* Who wrote the dispatches from here on, and that in a slot which has not been reused. The caller
 * holds the lock. */
static inline void ring_note_author(struct ring *ring, const struct timeline *author)
{
    if (UNLIKELY(ring->author != author))
        ring->authorships[ring->authorship_count++ & (ring->queue.hsa->size - 1)] =
            (struct authorship){ring->queue.written, author};
    ring->author = author;
}
const struct timeline *ring_author_of(const struct ring *ring, uint64_t index);

hipError_t ring_dispatch(struct ring *ring, const struct timeline *author,
                         const struct dispatch *dispatch, uint64_t *position, struct stall *stall);
/* No other dispatch comes between them. After a stall the first may be sent twice. */
hipError_t ring_dispatch_together(struct ring *ring, const struct timeline *author,
                                  const struct dispatch *dispatches, size_t count,
                                  uint64_t *position, struct stall *stall);
hipError_t ring_barrier(struct ring *ring, const struct barrier *barrier, uint64_t *position,
                        struct stall *stall);

/* Finds the first marker that covers `position`, and sends one if there is none. If `signal` is
 * given, it receives a reference to the marker's, or NULL if the position is already reached. */
hipError_t ring_cover(struct ring *ring, uint64_t position, enum reach reach,
                      struct signal **signal, struct stall *stall);

/* Looks at the markers in flight. Sends nothing. */
void ring_poll(struct ring *ring);

/* As of the latest poll. */
static inline uint64_t ring_reached(const struct ring *ring, enum reach reach)
{
    /* Acquire pairs with the release in retire_markers. */
    return atomic_load_explicit(&ring->reached[reach], memory_order_acquire);
}

/* For a caller that writes a burst, and holds the lock. After ring_make_room nothing can fail. */
hipError_t ring_make_room(struct ring *ring, uint64_t packets, size_t held_signals,
                          struct stall *stall);
void ring_publish_burst(struct ring *ring, const struct burst *burst, enum scope acquire);

/* Both take over references: to the signal that the last packet completes, and to signals that
 * earlier packets wait for. */
void ring_adopt_marker(struct ring *ring, struct signal *signal);
void ring_hold_until_here(struct ring *ring, struct signal *const signals[], size_t count);

hipError_t stall_wait(struct stall *stall);
void stall_abandon(struct stall *stall);

#endif
