/* Packets that are encoded once and published many times. A packet list names lanes, not rings, and
 * numbers its signals, so that any stream can launch it and launches can overlap in the rings. */
#ifndef AQL_PACKET_LIST_H
#define AQL_PACKET_LIST_H

#include "aql/ring.h"

#define LANE_LIMIT 64

/* A run is packets that follow each other on one lane. It waits and is awaited only as a whole. */
struct run {
    uint32_t first;
    uint32_t count;      /* may be zero */
    uint32_t first_wait; /* in a list of the indices of earlier runs */
    uint8_t wait_count;
    uint8_t lane;
    bool is_awaited;
};

/* The runs are in an order in which they could execute one by one. The schedule begins and ends
 * with a run on lane 0, and every other run is ordered between those two. */
struct schedule {
    uint32_t lane_count;
    uint32_t run_count;
    uint32_t wait_count;
    uint32_t packet_count;
    struct run *runs;
    uint32_t *waits;
};

/* The packets that a run takes in its ring, barriers included. */
static inline uint32_t run_length(const struct run *run)
{
    uint32_t length =
        (run->wait_count + BARRIER_SIGNAL_LIMIT - 1U) / BARRIER_SIGNAL_LIMIT + run->count;
    return length ? length : run->is_awaited;
}

struct packet_list {
    /* A parked launch holds one, so whoever changes a packet must have the only one. */
    _Atomic uint32_t references;
    struct schedule schedule;
    union packet *packets;
    uint32_t signal_count;
    uint32_t *signal_of_run;
    uint32_t *lane_lengths;
};

/* Returns a list whose packets the caller must encode, or NULL if the host is out of memory. */
struct packet_list *packet_list_create(const struct schedule *schedule);
void packet_list_retain(struct packet_list *list);
void packet_list_release(struct packet_list *list);

/* Replaces a packet list that others hold with a copy. False if the host is out of memory. */
bool packet_list_make_private(struct packet_list **list);

/* Writes every run into the burst of its lane. Lanes may share one. */
void packet_list_write(const struct packet_list *list, struct signal *const signals[],
                       struct burst *const lanes[]);

/* Publishes all of it in one step, with a ring for each lane; lanes may share one. `position` is
 * its end in the ring of lane 0. Stalls like any call of a ring. */
hipError_t packet_list_publish(const struct packet_list *list, const struct timeline *author,
                               struct ring *const rings[], uint64_t *position, struct stall *stall);

/* Publishes the packets of one run, whose waits are the caller's business. */
hipError_t packet_list_publish_run(const struct packet_list *list, const struct run *run,
                                   const struct timeline *author, struct ring *ring,
                                   uint64_t *position, struct stall *stall);

#endif
