/* A thread that does random things of every API family, and checks what comes of them.
 *
 * Its work is one chain: each piece steps the same word, and the host keeps a model of that word.
 * So one piece that is lost, repeated or out of order shows in the next check. */
#ifndef TESTS_STRESS_ACTOR_H
#define TESTS_STRESS_ACTOR_H

#include "tests/api/graphs/graph_support.h"
#include "tests/bundles.h"

#include <stdatomic.h>

/* What all the actors use at once. */
struct commons {
    struct blob module_image;
    hipStream_t stream;
    hipEvent_t event;
    hipMemPool_t pool;
    /* Two executables, one of packets and one with a host node. Each launch steps a word of
     * `tallies` by 1, and stores the latest update's value in a word of `stamps`. */
    struct shared_graph {
        hipGraph_t graph;
        hipGraphExec_t executable;
        hipGraphNode_t stamper;
        _Atomic uint64_t launches;
    } graphs[2];
    uint32_t *tallies;
    uint32_t *stamps;
    _Atomic uint64_t host_nodes_run;
    _Atomic uint64_t objects_alive;
    pthread_rwlock_t capturing; /* No thread may wait for a device on which another captures. */
    bool kernels_run;           /* if not, results cannot be checked */
};

void commons_init(struct commons *commons, const char *module_path, bool kernels_run);
void commons_check(struct commons *commons);
void commons_finish(struct commons *commons);

/* Makes about that many calls, from making its streams to destroying them. Returns how many. */
uint64_t act(struct commons *commons, uint64_t seed, uint64_t calls);

#endif
