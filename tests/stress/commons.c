#include "actor.h"

#include <unistd.h>

static void count_host_node(void *counter)
{
    atomic_fetch_add_explicit((_Atomic uint64_t *)counter, 1, memory_order_relaxed);
}

void commons_init(struct commons *commons, const char *module_path, bool kernels_run)
{
    *commons = (struct commons){.module_image = blob_read(module_path),
                                .stream = new_stream(hipStreamNonBlocking),
                                .event = new_event(hipEventDefault),
                                .tallies = device_alloc(2 * sizeof(uint32_t)),
                                .stamps = device_alloc(2 * sizeof(uint32_t)),
                                .capturing = PTHREAD_RWLOCK_INITIALIZER,
                                .kernels_run = kernels_run};
    OK(hipMemPoolCreate(&commons->pool,
                        &(hipMemPoolProps){.allocType = hipMemAllocationTypePinned,
                                           .location = {hipMemLocationTypeDevice, 0}}));
    for (size_t i = 0; i < LENGTH(commons->graphs); i++) {
        struct shared_graph *shared = &commons->graphs[i];
        uint32_t *tally = &commons->tallies[i];
        shared->graph = new_graph();
        add_kernel(shared->graph, AS_ROOT, STEP(tally, tally, 1, 1));
        shared->stamper = add_kernel(shared->graph, AS_ROOT, STORE(&commons->stamps[i], 0));
        if (i == 1)
            add_host(shared->graph, AFTER(shared->stamper), count_host_node,
                     (void *)&commons->host_nodes_run);
        shared->executable = instantiate(shared->graph);
    }
}

void commons_check(struct commons *commons)
{
    OK(hipDeviceSynchronize());
    assert_int_equal(commons->host_nodes_run, commons->graphs[1].launches);
    for (size_t i = 0; i < LENGTH(commons->graphs) && commons->kernels_run; i++) {
        struct shared_graph *shared = &commons->graphs[i];
        OK(hipGraphExecKernelNodeSetParams(shared->executable, shared->stamper,
                                           STORE(&commons->stamps[i], 77)));
        OK(hipGraphLaunch(shared->executable, NULL));
        uint32_t expected = 0;
        for (uint64_t launches = ++shared->launches; launches > 0; launches--)
            expected = stepped(expected, 1);
        assert_int_equal(read_word(&commons->tallies[i]), expected);
        assert_int_equal(read_word(&commons->stamps[i]), 77);
    }
    uint64_t used = 1;
    OK(hipMemPoolGetAttribute(commons->pool, hipMemPoolAttrUsedMemCurrent, &used));
    assert_int_equal(used, 0);
    /* A service thread runs their destructors. */
    while (commons->objects_alive > 0)
        usleep(1000);
}

void commons_finish(struct commons *commons)
{
    for (size_t i = 0; i < LENGTH(commons->graphs); i++) {
        OK(hipGraphExecDestroy(commons->graphs[i].executable));
        OK(hipGraphDestroy(commons->graphs[i].graph));
    }
    OK(hipMemPoolDestroy(commons->pool));
    OK(hipFree(commons->tallies));
    OK(hipFree(commons->stamps));
    OK(hipEventDestroy(commons->event));
    OK(hipStreamDestroy(commons->stream));
    free(commons->module_image.data);
}
