#include "aql/packet_list.h"

#include "base/log.h"

#include <stdlib.h>

enum {
    SIGNALS_ON_STACK = 256
};

static void *carve(uint8_t **next, size_t count, size_t size)
{
    void *part = *next;
    *next += count * size;
    return part;
}

static void count_signals_and_lengths(struct packet_list *list)
{
    const struct schedule *schedule = &list->schedule;
    memset(list->lane_lengths, 0, schedule->lane_count * sizeof(uint32_t));
    for (uint32_t i = 0; i < schedule->run_count; i++) {
        const struct run *run = &schedule->runs[i];
        list->signal_of_run[i] = list->signal_count;
        list->signal_count += run->is_awaited;
        list->lane_lengths[run->lane] += run_length(run);
    }
}

struct packet_list *packet_list_create(const struct schedule *schedule)
{
    size_t head = align_up(sizeof(struct packet_list), CACHE_LINE);
    size_t numbers = (size_t)schedule->wait_count + schedule->run_count + schedule->lane_count;
    uint8_t *next =
        aligned_alloc(CACHE_LINE, align_up(head + schedule->packet_count * sizeof(union packet) +
                                               schedule->run_count * sizeof(struct run) +
                                               numbers * sizeof(uint32_t),
                                           CACHE_LINE));
    if (!next)
        return NULL;
    struct packet_list *list = carve(&next, 1, head);
    *list = (struct packet_list){.references = 1, .schedule = *schedule};
    list->packets = carve(&next, schedule->packet_count, sizeof(union packet));
    list->schedule.runs = carve(&next, schedule->run_count, sizeof(struct run));
    list->schedule.waits = carve(&next, schedule->wait_count, sizeof(uint32_t));
    list->signal_of_run = carve(&next, schedule->run_count, sizeof(uint32_t));
    list->lane_lengths = carve(&next, schedule->lane_count, sizeof(uint32_t));

    memcpy(list->schedule.runs, schedule->runs, schedule->run_count * sizeof(struct run));
    if (schedule->wait_count > 0)
        memcpy(list->schedule.waits, schedule->waits, schedule->wait_count * sizeof(uint32_t));
    count_signals_and_lengths(list);
    return list;
}

void packet_list_retain(struct packet_list *list)
{
    atomic_fetch_add_explicit(&list->references, 1, memory_order_relaxed);
}

void packet_list_release(struct packet_list *list)
{
    /* Acquire-release pairs with itself, and with the acquire in packet_list_make_private. */
    if (list && atomic_fetch_sub_explicit(&list->references, 1, memory_order_acq_rel) == 1)
        free(list);
}

bool packet_list_make_private(struct packet_list **list)
{
    struct packet_list *shared = *list;
    /* Acquire pairs with packet_list_release: a parked launch that let go has read its packets. */
    if (atomic_load_explicit(&shared->references, memory_order_acquire) == 1)
        return true;
    struct packet_list *copy = packet_list_create(&shared->schedule);
    if (!copy)
        return false;
    memcpy(copy->packets, shared->packets, shared->schedule.packet_count * sizeof(union packet));
    packet_list_release(shared);
    *list = copy;
    return true;
}

static void write_run(const struct packet_list *list, uint32_t index,
                      struct signal *const signals[], struct burst *burst)
{
    const struct run *run = &list->schedule.runs[index];
    const uint32_t *waits = &list->schedule.waits[run->first_wait];
    hsa_signal_t none = {0};
    hsa_signal_t done = run->is_awaited ? signals[list->signal_of_run[index]]->handle : none;

    for (uint32_t left = run_length(run) - run->count, next = 0; left > 0; left--) {
        hsa_signal_t awaited[BARRIER_SIGNAL_LIMIT] = {{0}};
        for (size_t i = 0; i < BARRIER_SIGNAL_LIMIT && next < run->wait_count; i++)
            awaited[i] = signals[list->signal_of_run[waits[next++]]]->handle;
        burst_add(burst, packet_encode_barrier(burst_slot(burst), awaited,
                                               left == 1 && run->count == 0 ? done : none,
                                               SCOPE_NONE, SCOPE_NONE));
    }
    if (run->count > 0)
        burst_copy(burst, &list->packets[run->first], run->count, done);
}

void packet_list_write(const struct packet_list *list, struct signal *const signals[],
                       struct burst *const lanes[])
{
    for (uint32_t i = 0; i < list->schedule.run_count; i++)
        write_run(list, i, signals, lanes[list->schedule.runs[i].lane]);
}

/* The distinct rings of one launch, in order of address. */
struct spread {
    uint32_t count;
    struct share {
        struct ring *ring;
        uint32_t length;
        struct signal *last_signal;
        struct burst burst;
    } shares[LANE_LIMIT];
    struct share *lanes[LANE_LIMIT];
};

static struct share *share_of(struct spread *spread, struct ring *ring)
{
    uint32_t at = 0;
    while (at < spread->count && (uintptr_t)spread->shares[at].ring < (uintptr_t)ring)
        at++;
    struct share *share = &spread->shares[at];
    if (at == spread->count || share->ring != ring) {
        memmove(share + 1, share, (spread->count++ - at) * sizeof(*share));
        *share = (struct share){.ring = ring};
    }
    return share;
}

static void spread_init(struct spread *spread, const struct packet_list *list,
                        struct ring *const rings[])
{
    spread->count = 1;
    spread->shares[0] = (struct share){.ring = rings[0]};
    for (uint32_t lane = 0; lane < list->schedule.lane_count; lane++)
        share_of(spread, rings[lane])->length += list->lane_lengths[lane];
    spread->lanes[0] = share_of(spread, rings[0]);
    for (uint32_t lane = 1; lane < list->schedule.lane_count; lane++)
        spread->lanes[lane] = share_of(spread, rings[lane]);
}

/* Every lane ends in a signal, which serves its ring as a marker. The signals are free once the
 * launch has ended, since by then every packet that waits for one has passed. */
static void keep_signals(const struct packet_list *list, struct signal *const signals[],
                         struct spread *spread)
{
    for (uint32_t i = 0; i < list->schedule.run_count; i++) {
        const struct run *run = &list->schedule.runs[i];
        if (run->is_awaited)
            spread->lanes[run->lane]->last_signal = signals[list->signal_of_run[i]];
    }
    for (uint32_t i = 0; i < spread->count; i++)
        ring_adopt_marker(spread->shares[i].ring, signal_retain(spread->shares[i].last_signal));
    ring_hold_until_here(spread->lanes[0]->ring, signals, list->signal_count);
}

static hipError_t publish_spread(const struct packet_list *list, struct spread *spread,
                                 struct signal *signals[], uint64_t *position, struct stall *stall)
{
    struct ring *home = spread->lanes[0]->ring;
    hipError_t error = hipSuccess;
    for (uint32_t i = 0; i < spread->count && !error; i++) {
        struct share *share = &spread->shares[i];
        error = ring_make_room(share->ring, share->length,
                               share->ring == home ? list->signal_count : 0, stall);
        share->burst = burst_begin(&share->ring->queue);
    }
    if (!error)
        error = signal_acquire_many(signals, list->signal_count);
    if (error)
        return error;

    struct burst *bursts[LANE_LIMIT];
    for (uint32_t lane = 0; lane < list->schedule.lane_count; lane++)
        bursts[lane] = &spread->lanes[lane]->burst;
    packet_list_write(list, signals, bursts);
    for (uint32_t i = 0; i < spread->count; i++) {
        struct ring *ring = spread->shares[i].ring;
        /* The other lanes follow the first packet of lane 0, whose acquire serves them too. */
        ring_publish_burst(ring, &spread->shares[i].burst,
                           ring == home ? fences_for_dispatch(&ring->fences)
                                        : fences_for_marker(&ring->fences));
    }
    keep_signals(list, signals, spread);
    *position = home->queue.written;
    return hipSuccess;
}

/* A wait may reach its ring before its producer does. That is safe here, since all the rings are
 * locked, so no other work can get between the wait and its producer. */
hipError_t packet_list_publish(const struct packet_list *list, const struct timeline *author,
                               struct ring *const rings[], uint64_t *position, struct stall *stall)
{
    struct signal *on_stack[SIGNALS_ON_STACK];
    struct signal **signals = list->signal_count <= SIGNALS_ON_STACK
                                  ? on_stack
                                  : calloc(list->signal_count, sizeof(struct signal *));
    if (!signals)
        return fail_no_host_memory();
    struct spread spread;
    spread_init(&spread, list, rings);

    lock_acquire(&spread.shares[0].ring->lock);
    for (uint32_t i = 1; i < spread.count; i++)
        lock_acquire_sibling(&spread.shares[i].ring->lock);
    for (uint32_t i = 0; i < spread.count; i++)
        ring_note_author(spread.shares[i].ring, author);
    hipError_t error = publish_spread(list, &spread, signals, position, stall);
    for (uint32_t i = 1; i < spread.count; i++)
        lock_release_sibling(&spread.shares[i].ring->lock);
    lock_release(&spread.shares[0].ring->lock);

    if (signals != on_stack)
        free((void *)signals);
    return error;
}

hipError_t packet_list_publish_run(const struct packet_list *list, const struct run *run,
                                   const struct timeline *author, struct ring *ring,
                                   uint64_t *position, struct stall *stall)
{
    lock_acquire(&ring->lock);
    ring_note_author(ring, author);
    hipError_t error = ring_make_room(ring, run->count, 0, stall);
    if (!error) {
        struct burst burst = burst_begin(&ring->queue);
        burst_copy(&burst, &list->packets[run->first], run->count, (hsa_signal_t){0});
        ring_publish_burst(ring, &burst, fences_for_dispatch(&ring->fences));
        *position = ring->queue.written;
    }
    lock_release(&ring->lock);
    return error;
}
