/*
 * What the virtual GPUs have been asked to do, for tests that count packets, fences and signals.
 *
 * Nothing links against simgpu. Look the function up instead, and skip the test if it is absent:
 *
 *     simgpu_read_counters_fn *read_counters;
 *     *(void **)&read_counters = dlsym(RTLD_DEFAULT, "simgpu_read_counters");
 */
#ifndef SIMGPU_COUNTERS_H
#define SIMGPU_COUNTERS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Totals over all GPUs since the process started. A packet is counted before its completion signal
 * changes, so the totals are exact once the work has been waited for.
 */
struct simgpu_counters {
    /* AQL packets. Those that ROCr sends for itself count as internal_packets and nowhere else. */
    uint64_t packets;
    uint64_t dispatches;
    uint64_t barrier_ands;
    uint64_t barrier_ors;
    uint64_t barrier_values;
    uint64_t internal_packets;

    /* Of `packets`, those with each property. */
    uint64_t completion_signals;
    uint64_t barrier_bits;
    uint64_t agent_acquires;
    uint64_t system_acquires;
    uint64_t agent_releases;
    uint64_t system_releases;

    /* Doorbells are polled, so rings in quick succession count as one. */
    uint64_t doorbells;
    /* Raised by completions, by kernels, and for ROCr's queue handler. */
    uint64_t interrupts;

    /* One transfer takes several commands when it exceeds what a command can describe. */
    uint64_t sdma_copies;
    uint64_t sdma_fills;
    uint64_t sdma_bytes;

    /* ROCr's own queues are included. */
    uint64_t compute_queues_created;
    uint64_t sdma_queues_created;
    uint64_t queues_destroyed;

    uint64_t allocations;
    uint64_t frees;
    uint64_t vram_bytes_in_use;
    /* Host memory that the driver has allocated or locked. */
    uint64_t host_bytes_in_use;

    /* Setting, resetting and waiting for events are left out, as they depend on timing. */
    uint64_t ioctls;
    uint64_t reports;

    /* Of `ioctls`, those that create or destroy an event, and those that read the clocks. */
    uint64_t event_ioctls;
    uint64_t clock_ioctls;
    /* Of the device files, and of the driver's files in sysfs. */
    uint64_t opens;
    /* Requests to lock the program's pages, or with SVM to let a GPU use them in place. */
    uint64_t pins;

    /* What crosses the link to the host, which an APU does not have, and the links to peers. */
    uint64_t sdma_host_bytes;
    uint64_t sdma_peer_bytes;
    /* Not a total: the SDMA queues that stand at an unmet wait now. */
    uint64_t sdma_queues_waiting;

    /*
     * The rest need SIMGPU_COUNTING=1. Of a kernel's accesses, code, kernargs and its packet are
     * left out. So are atomic and volatile reads, since the number of polls depends on timing.
     */
    uint64_t kernel_host_bytes;
    uint64_t kernel_peer_bytes;
    /* All the waves of those kernels, which hold their slots while the link is busy. */
    uint64_t link_waves;
    /* Dispatches whose kernargs lie across a link. */
    uint64_t kernarg_link_reads;
    /* The host's reads of VRAM and of the flush registers, across PCIe. */
    uint64_t bar_reads;
};

/* Pass sizeof(*counters) as `size`, so that the structure can grow. */
typedef void simgpu_read_counters_fn(struct simgpu_counters *counters, size_t size);
simgpu_read_counters_fn simgpu_read_counters;

/* Returns once the GPUs have done all that they can without the host. It is exact on seed 0. */
typedef void simgpu_settle_fn(void);
simgpu_settle_fn simgpu_settle;

#ifdef __cplusplus
}
#endif

#endif
