/* The null stream's order holds beside other threads, and for every kind of graph. The naps only
 * give a wrong runtime the time to show it; a right one passes at any speed. */
#include "graphs/graph_support.h"

#include <pthread.h>
#include <unistd.h>

enum {
    NAP_MICROSECONDS = 20000,
    VALUE = 42,
    ENGINE_BYTES = 64 << 10,
};

struct scene {
    struct latch *early;
    struct latch *late;
    hipStream_t blocking;
    uint32_t *words; /* pinned */
    uint32_t nap;
    pthread_t thread;
};

static struct scene scene_begin(void)
{
    return (struct scene){latch_create(), latch_create(), new_stream(hipStreamDefault),
                          pinned_alloc(ENGINE_BYTES, hipHostMallocCoherent), NAP_MICROSECONDS};
}

static void scene_end(const struct scene *scene)
{
    latch_open(scene->early);
    latch_open(scene->late);
    OK(hipDeviceSynchronize());
    latch_destroy(scene->early);
    latch_destroy(scene->late);
    OK(hipStreamDestroy(scene->blocking));
    OK(hipHostFree(scene->words));
}

/* The launch makes the null stream wait for the blocking stream, behind the other thread's back. */
static void *use_null_stream_soon(void *argument)
{
    struct scene *scene = argument;
    usleep(scene->nap);
    launch_store(NULL, &scene->words[1], 1);
    return NULL;
}

static void *open_in_turn(void *argument)
{
    struct scene *scene = argument;
    usleep(3 * scene->nap);
    latch_open(scene->early);
    wait_until_at_least(&scene->late->arrived, 1);
    usleep(scene->nap);
    latch_open(scene->late);
    return NULL;
}

static void check_beside_another_thread(uint32_t (*observe)(const uint32_t *word))
{
    struct scene scene = scene_begin();
    latch_hold(scene.early, NULL);
    latch_hold(scene.late, scene.blocking);
    launch_store(scene.blocking, scene.words, VALUE);
    require(pthread_create(&scene.thread, NULL, use_null_stream_soon, &scene) == 0);
    pthread_t opener;
    require(pthread_create(&opener, NULL, open_in_turn, &scene) == 0);
    uint32_t seen = observe(scene.words);
    pthread_join(opener, NULL);
    pthread_join(scene.thread, NULL);
    scene_end(&scene);
    assert_int_equal(seen, VALUE);
}

static uint32_t read_after_wait(const uint32_t *word)
{
    OK(hipStreamSynchronize(NULL));
    return *word;
}

static uint32_t read_by_host_copy(const uint32_t *word)
{
    uint32_t seen = 0;
    OK(hipMemcpy(&seen, word, sizeof(seen), hipMemcpyDefault));
    return seen;
}

TEST(a_wait_covers_the_blocking_streams_beside_another_thread)
{
    check_beside_another_thread(read_after_wait);
}

TEST(so_does_a_copy_on_the_host)
{
    check_beside_another_thread(read_by_host_copy);
}

static void *use_null_stream_when_told(void *argument)
{
    struct scene *scene = argument;
    wait_until_at_least(&scene->early->open, 1);
    launch_store(NULL, scene->words, 1);
    count_call(&scene->early->arrived);
    return NULL;
}

/* A query is brief, so this takes many tries to put the other thread's launch inside one. */
TEST(so_does_a_query)
{
    only_on_aquila();
    uint32_t early_successes = 0;
    for (uint32_t round = 0; round < 200; round++) {
        struct scene scene = scene_begin();
        OK(hipStreamAddCallback(scene.blocking, hold_on_host, scene.late, 0));
        require(pthread_create(&scene.thread, NULL, use_null_stream_when_told, &scene) == 0);
        latch_open(scene.early);
        while (!__atomic_load_n(&scene.early->arrived, __ATOMIC_RELAXED))
            early_successes += hipStreamQuery(NULL) != hipErrorNotReady;
        pthread_join(scene.thread, NULL);
        scene_end(&scene);
    }
    assert_int_equal(early_successes, 0);
}

static void *hold_null_stream_for_a_while(void *argument)
{
    struct scene *scene = argument;
    usleep(scene->nap);
    latch_hold(scene->late, NULL);
    latch_open(scene->early);
    usleep(scene->nap);
    latch_open(scene->late);
    return NULL;
}

/* On a slow machine the other thread may come first, so a failed try is repeated more slowly. */
TEST(a_copy_on_the_host_does_not_wait_for_later_work_in_the_null_stream)
{
    only_on_aquila();
    bool waited = true;
    for (uint32_t nap = NAP_MICROSECONDS; waited && nap < 200 * NAP_MICROSECONDS; nap *= 3) {
        struct scene scene = scene_begin();
        uint32_t seen = 0;
        scene.nap = nap;
        latch_hold(scene.early, scene.blocking);
        require(pthread_create(&scene.thread, NULL, hold_null_stream_for_a_while, &scene) == 0);
        OK(hipMemcpyWithStream(&seen, scene.words, sizeof(seen), hipMemcpyDefault, scene.blocking));
        waited = __atomic_load_n(&scene.late->open, __ATOMIC_RELAXED);
        pthread_join(scene.thread, NULL);
        scene_end(&scene);
    }
    assert_false(waited);
}

enum kind {
    NO_NODES,
    EMPTY_NODE,
    ALLOCATION_AND_FREE,
    WAIT_FOR_NO_RECORD,
    DISABLED_KERNEL,
    DISABLED_COPY,
    /* Each of the rest stores to the scene's first word, and then waits for its late latch. */
    CHAIN,
    BRANCHES,
    BRANCHES_WITH_HOST_NODE,
    ON_LAST_DEVICE,
    ON_FIRST_AND_LAST_DEVICE,
    KINDS
};

static hipGraphNode_t add_allocation(hipGraph_t graph, size_t bytes, void **pointer)
{
    hipGraphNode_t node = NULL;
    hipMemAllocNodeParams params = ALLOCATION(bytes);
    OK(hipGraphAddMemAllocNode(&node, graph, AS_ROOT, &params));
    *pointer = params.dptr;
    return node;
}

static void add_work(hipGraph_t graph, enum kind kind, const struct scene *scene)
{
    if (kind != CHAIN && kind != ON_LAST_DEVICE)
        add_kernel(graph, AS_ROOT, STORE(&scene->words[1], 1));
    OK(hipSetDevice(kind >= ON_LAST_DEVICE ? last_device() : 0));
    hipGraphNode_t store = add_kernel(graph, AS_ROOT, STORE(scene->words, VALUE));
    if (kind == BRANCHES_WITH_HOST_NODE)
        add_host(graph, AFTER(store), wait_for_latch, scene->late);
    else
        add_kernel(graph, AFTER(store), HOLD(&scene->late->arrived, &scene->late->open, 1));
    OK(hipSetDevice(0));
}

static hipGraphExec_t make_graph(enum kind kind, const struct scene *scene, void *on_device,
                                 hipEvent_t unrecorded)
{
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = NULL;
    void *pointer = NULL;
    if (kind == EMPTY_NODE) {
        add_empty(graph, AS_ROOT);
    } else if (kind == ALLOCATION_AND_FREE) {
        hipGraphNode_t allocation = add_allocation(graph, MIB, &pointer);
        OK(hipGraphAddMemFreeNode(&node, graph, AFTER(allocation), pointer));
    } else if (kind == WAIT_FOR_NO_RECORD) {
        OK(hipGraphAddEventWaitNode(&node, graph, AS_ROOT, unrecorded));
    } else if (kind == DISABLED_KERNEL) {
        node = add_kernel(graph, AS_ROOT, STORE(scene->words, VALUE));
    } else if (kind == DISABLED_COPY) {
        node = add_copy(graph, AS_ROOT, on_device, scene->words, ENGINE_BYTES);
    } else if (kind != NO_NODES) {
        add_work(graph, kind, scene);
    }
    hipGraphExec_t exec = instantiate(graph);
    if (kind == DISABLED_KERNEL || kind == DISABLED_COPY)
        OK(hipGraphNodeSetEnabled(exec, node, 0));
    OK(hipGraphDestroy(graph));
    return exec;
}

/* Whether the graph, and work that must follow it, wait for work before it and for the graph. Only
 * the null stream's order connects the three. */
static bool keeps_order(enum kind kind, bool is_in_null_stream)
{
    struct scene scene = scene_begin();
    void *on_device = device_alloc(ENGINE_BYTES);
    hipEvent_t unrecorded = new_event(hipEventDisableTiming);
    hipStream_t other = new_stream(hipStreamDefault);
    hipStream_t launcher = is_in_null_stream ? NULL : scene.blocking;
    hipStream_t follower = is_in_null_stream ? other : NULL;
    hipGraphExec_t exec = make_graph(kind, &scene, on_device, unrecorded);

    latch_hold(scene.early, is_in_null_stream ? scene.blocking : NULL);
    OK(hipGraphLaunch(exec, launcher));
    bool is_kept = hipStreamQuery(launcher) == hipErrorNotReady;
    launch_store(follower, &scene.words[2], 1);
    usleep(scene.nap);
    is_kept &= !scene.words[0] && !scene.words[1] && !scene.words[2];
    latch_open(scene.early);
    if (kind >= CHAIN) {
        wait_until_at_least(scene.words, VALUE);
        usleep(scene.nap);
        is_kept &= !scene.words[2] && hipStreamQuery(follower) == hipErrorNotReady;
    }

    scene_end(&scene);
    OK(hipGraphExecDestroy(exec));
    OK(hipStreamDestroy(other));
    OK(hipEventDestroy(unrecorded));
    OK(hipFree(on_device));
    return is_kept;
}

static void check_every_kind(bool is_in_null_stream)
{
    only_on_aquila();
    uint32_t wrong_kinds = 0;
    for (enum kind kind = 0; kind < KINDS; kind++)
        wrong_kinds |= keeps_order(kind, is_in_null_stream) ? 0 : 1U << kind;
    assert_int_equal(wrong_kinds, 0);
}

TEST(every_graph_in_a_blocking_stream_takes_turns_with_the_null_stream)
{
    check_every_kind(false);
}

TEST(every_graph_in_the_null_stream_takes_turns_with_blocking_streams)
{
    check_every_kind(true);
}

/* The block is large enough to go back to the driver, so a store after that would fault. */
TEST(a_graph_frees_memory_only_after_the_null_stream_has_used_it)
{
    struct scene scene = scene_begin();
    uint32_t *block = NULL;
    OK(hipStreamBeginCapture(scene.blocking, hipStreamCaptureModeGlobal));
    OK(hipMallocAsync((void **)&block, 8 * MIB, scene.blocking));
    hipGraph_t allocating = end_capture(scene.blocking);
    OK(hipStreamBeginCapture(scene.blocking, hipStreamCaptureModeGlobal));
    OK(hipFreeAsync(block, scene.blocking));
    hipGraph_t freeing = end_capture(scene.blocking);
    hipGraphExec_t execs[] = {instantiate(allocating), instantiate(freeing)};
    OK(hipGraphLaunch(execs[0], scene.blocking));
    OK(hipStreamSynchronize(scene.blocking));

    latch_hold(scene.early, NULL);
    launch_store(NULL, block, 7);
    launch_step(NULL, scene.words, block, 1, 1);
    latch_open_soon(scene.early);
    OK(hipGraphLaunch(execs[1], scene.blocking));
    OK(hipGraphExecDestroy(execs[0]));
    OK(hipGraphExecDestroy(execs[1]));
    OK(hipGraphDestroy(allocating));
    OK(hipGraphDestroy(freeing));
    OK(hipDeviceSynchronize());
    assert_int_equal(scene.words[0], stepped(7, 1));
    scene_end(&scene);
}

TEST(a_copy_node_reads_pageable_memory_after_the_null_streams_callback)
{
    only_on_aquila();
    struct scene scene = scene_begin();
    uint32_t source = 0;
    uint32_t *word = device_alloc(sizeof(*word));
    hipGraph_t graph = new_graph();
    add_copy(graph, AS_ROOT, word, &source, sizeof(source));
    OK(hipLaunchHostFunc(NULL, wait_for_latch, scene.early));
    OK(hipLaunchHostFunc(NULL, count_call, &source));
    latch_open_soon(scene.early);
    run_once(graph, scene.blocking);
    uint32_t seen = read_word(word);
    scene_end(&scene);
    OK(hipFree(word));
    assert_int_equal(seen, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_covers_the_blocking_streams_beside_another_thread),
        cmocka_unit_test(so_does_a_copy_on_the_host),
        cmocka_unit_test(so_does_a_query),
        cmocka_unit_test(a_copy_on_the_host_does_not_wait_for_later_work_in_the_null_stream),
        cmocka_unit_test(every_graph_in_a_blocking_stream_takes_turns_with_the_null_stream),
        cmocka_unit_test(every_graph_in_the_null_stream_takes_turns_with_blocking_streams),
        cmocka_unit_test(a_copy_node_reads_pageable_memory_after_the_null_streams_callback),
        cmocka_unit_test(a_graph_frees_memory_only_after_the_null_stream_has_used_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
