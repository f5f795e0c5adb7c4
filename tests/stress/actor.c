#include "actor.h"

#include <stdio.h>
#include <unistd.h>

enum {
    /* Enough for a copy to take an engine, or a staging buffer. */
    BUFFER_WORDS = 5000
};

#define WORD sizeof(uint32_t)

struct actor {
    struct commons *commons;
    uint64_t random;
    uint64_t calls;
    hipStream_t stream;
    hipStream_t side;
    hipEvent_t events[2];
    uint32_t *word;
    uint32_t *buffer; /* on the device */
    uint32_t *pinned;
    uint32_t model;
    uint32_t flag_value;
    uint64_t callbacks_due;
    _Atomic uint64_t callbacks_run;
    hipGraphExec_t executable; /* of its own, which it captures anew and updates */
    uint32_t executable_terms[2];
    /* It steps the word by 1, through a temporary, into `output`, which it leaves allocated. */
    hipGraphExec_t allocator;
    uint32_t *output;
    _Atomic uint64_t holds_ended;
    uint64_t holds_passed; /* only its callbacks use this, one after another */
};

/* cmocka cannot fail a test from another thread. */
static void give_up(int line, const char *subject, const char *complaint)
{
    (void)fprintf(stderr, "%s:%d: %s: %s (%s)\n", __FILE__, line, subject, complaint,
                  last_message());
    abort();
}

static void note_call(struct actor *actor, hipError_t error, const char *call, int line)
{
    if (error)
        give_up(line, call, hipGetErrorName(error));
    actor->calls++;
}

static void count_query(struct actor *actor, hipError_t answer, const char *call, int line)
{
    note_call(actor, answer == hipErrorNotReady ? hipSuccess : answer, call, line);
}

#define CALL(call) note_call(actor, call, #call, __LINE__)
#define QUERY(call) count_query(actor, call, #call, __LINE__)
#define ENSURE(condition) ((condition) ? (void)0 : give_up(__LINE__, #condition, "is false"))
#define ENSURE_RESULT(condition) ENSURE(!actor->commons->kernels_run || (condition))

static uint32_t choose(struct actor *actor, size_t limit)
{
    return random_below(&actor->random, limit);
}

static void launch(struct actor *actor, hipStream_t stream, uint32_t *to, uint32_t *from,
                   uint32_t term)
{
    CALL(LAUNCH(step, 1, 1, stream, &to, &from, &(uint32_t){1}, &term));
}

static void step(struct actor *actor, hipStream_t stream, uint32_t *to, uint32_t *from)
{
    uint32_t term = (uint32_t)random_next(&actor->random);
    launch(actor, stream, to, from, term);
    actor->model = stepped(actor->model, term);
}

static void hand_over(struct actor *actor, hipStream_t from, hipStream_t to)
{
    hipEvent_t event = actor->events[choose(actor, LENGTH(actor->events))];
    CALL(hipEventRecord(event, from));
    CALL(hipStreamWaitEvent(to, event, 0));
}

static void launch_kernels(struct actor *actor)
{
    for (uint32_t count = 1 + choose(actor, 8); count > 0; count--)
        step(actor, actor->stream, actor->word, actor->word);
}

static void check(struct actor *actor)
{
    uint32_t value = 0;
    CALL(hipMemcpyAsync(&value, actor->word, WORD, hipMemcpyDeviceToHost, actor->stream));
    CALL(hipStreamSynchronize(actor->stream));
    ENSURE_RESULT(value == actor->model);
    ENSURE(actor->callbacks_run == actor->callbacks_due);
}

static hipStream_t make_stream(struct actor *actor)
{
    hipStream_t stream = NULL;
    CALL(hipStreamCreateWithPriority(&stream, hipStreamNonBlocking, (int)choose(actor, 3) - 1));
    return stream;
}

static void replace_stream(struct actor *actor)
{
    hipStream_t next = make_stream(actor);
    hand_over(actor, actor->stream, next);
    CALL(hipStreamDestroy(actor->stream));
    actor->stream = next;
}

static void visit_another_stream(struct actor *actor)
{
    hipStream_t streams[] = {actor->side, actor->commons->stream, hipStreamPerThread, NULL};
    hipStream_t visited = streams[choose(actor, LENGTH(streams))];
    hand_over(actor, actor->stream, visited);
    step(actor, visited, actor->word, actor->word);
    hand_over(actor, visited, actor->stream);
}

static void use_events(struct actor *actor)
{
    hipEvent_t event = NULL;
    CALL(hipEventCreateWithFlags(&event, choose(actor, 2) ? hipEventDisableTiming : 0));
    CALL(hipEventRecord(event, actor->stream));
    CALL(hipEventRecord(actor->commons->event, actor->stream));
    QUERY(hipEventQuery(event));
    CALL(hipStreamWaitEvent(actor->side, actor->commons->event, 0));
    QUERY(hipEventQuery(actor->commons->event));
    QUERY(hipStreamQuery(actor->commons->stream));
    CALL(hipEventDestroy(event));
}

static void copy_around(struct actor *actor)
{
    size_t bytes = choose(actor, 4) ? WORD : BUFFER_WORDS * WORD;
    step(actor, actor->stream, actor->buffer, actor->word);
    CALL(hipMemsetAsync(actor->word, 0, WORD, actor->stream));
    CALL(hipMemcpyAsync(actor->pinned, actor->buffer, bytes, hipMemcpyDefault, actor->stream));
    CALL(hipMemcpyAsync(actor->word, actor->pinned, WORD, hipMemcpyDefault, actor->stream));
}

static void copy_pageable_memory(struct actor *actor)
{
    uint32_t words[BUFFER_WORDS];
    check(actor);
    for (size_t i = 0; i < BUFFER_WORDS; i++)
        words[i] = actor->model;
    CALL(hipMemcpyAsync(actor->buffer, words, sizeof(words), hipMemcpyDefault, actor->stream));
    step(actor, actor->stream, actor->word, &actor->buffer[choose(actor, BUFFER_WORDS)]);
}

static void pass_through_a_pool(struct actor *actor)
{
    uint32_t *block = NULL;
    size_t bytes = WORD << choose(actor, 20);
    if (choose(actor, 2))
        CALL(hipMallocAsync((void **)&block, bytes, actor->stream));
    else
        CALL(hipMallocFromPoolAsync((void **)&block, bytes, actor->commons->pool, actor->stream));
    step(actor, actor->stream, block, actor->word);
    step(actor, actor->stream, actor->word, block);
    hipStream_t freer = choose(actor, 4) ? actor->stream : actor->side;
    if (freer != actor->stream)
        hand_over(actor, actor->stream, freer);
    CALL(hipFreeAsync(block, freer));
}

static void pass_through_the_heap(struct actor *actor)
{
    uint32_t *block = NULL;
    CALL(hipMalloc((void **)&block, WORD << choose(actor, 20)));
    step(actor, actor->stream, block, actor->word);
    step(actor, actor->stream, actor->word, block);
    CALL(hipFree(block));
    CALL(hipMemPoolTrimTo(actor->commons->pool, 0));
}

static void count_callback(void *actor)
{
    atomic_fetch_add_explicit(&((struct actor *)actor)->callbacks_run, 1, memory_order_relaxed);
}

static void add_callback(struct actor *actor)
{
    CALL(hipLaunchHostFunc(actor->stream, count_callback, actor));
    actor->callbacks_due++;
}

static void use_module(struct actor *actor)
{
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    uint8_t small = (uint8_t)choose(actor, 256);
    CALL(hipModuleLoadData(&module, actor->commons->module_image.data));
    CALL(hipModuleGetFunction(&function, module, "combine"));
    check(actor);
    CALL(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, actor->stream,
                               (void *[]){&actor->word, &small, &(uint64_t){0}}, NULL));
    actor->model = 1000U + small;
    CALL(hipModuleUnload(module));
}

/* Two steps with a branch beside them, and in `with_memory` a block between them. */
static hipGraph_t capture(struct actor *actor, const uint32_t terms[2], bool with_memory)
{
    hipGraph_t graph = NULL;
    uint32_t *between = actor->buffer;
    pthread_rwlock_rdlock(&actor->commons->capturing);
    CALL(hipStreamBeginCapture(actor->stream, hipStreamCaptureModeThreadLocal));
    if (with_memory)
        CALL(hipMallocAsync((void **)&between, WORD, actor->stream));
    hand_over(actor, actor->stream, actor->side);
    launch(actor, actor->stream, between, actor->word, terms[0]);
    launch(actor, actor->side, &actor->buffer[64], &actor->buffer[64], 0);
    hand_over(actor, actor->side, actor->stream);
    launch(actor, actor->stream, actor->word, between, terms[1]);
    if (with_memory)
        CALL(hipFreeAsync(between, actor->stream));
    CALL(hipStreamEndCapture(actor->stream, &graph));
    pthread_rwlock_unlock(&actor->commons->capturing);
    return graph;
}

static void launch_graph(struct actor *actor, hipGraphExec_t executable, const uint32_t terms[2])
{
    CALL(hipGraphLaunch(executable, actor->stream));
    actor->model = stepped(stepped(actor->model, terms[0]), terms[1]);
}

static void launch_own_graph(struct actor *actor)
{
    launch_graph(actor, actor->executable, actor->executable_terms);
}

static void update_own_graph(struct actor *actor)
{
    random_fill(&actor->random, actor->executable_terms, sizeof(actor->executable_terms));
    hipGraph_t graph = capture(actor, actor->executable_terms, false);
    if (actor->executable)
        CALL(hipGraphExecUpdate(actor->executable, graph, &(hipGraphNode_t){NULL},
                                &(hipGraphExecUpdateResult){0}));
    else
        CALL(hipGraphInstantiate(&actor->executable, graph, NULL, NULL, 0));
    CALL(hipGraphDestroy(graph));
}

static void renew_allocator(struct actor *actor)
{
    hipGraph_t graph = NULL;
    uint32_t *temporary = NULL;
    if (actor->allocator)
        CALL(hipGraphExecDestroy(actor->allocator));
    pthread_rwlock_rdlock(&actor->commons->capturing);
    CALL(hipStreamBeginCapture(actor->stream, hipStreamCaptureModeThreadLocal));
    CALL(hipMallocAsync((void **)&temporary, MIB << choose(actor, 3), actor->stream));
    launch(actor, actor->stream, temporary, actor->word, 1);
    CALL(hipMallocAsync((void **)&actor->output, WORD << choose(actor, 20), actor->stream));
    CALL(hipMemcpyAsync(actor->output, temporary, WORD, hipMemcpyDefault, actor->stream));
    CALL(hipFreeAsync(temporary, actor->stream));
    CALL(hipStreamEndCapture(actor->stream, &graph));
    pthread_rwlock_unlock(&actor->commons->capturing);
    CALL(hipGraphInstantiate(&actor->allocator, graph, NULL, NULL, 0));
    CALL(hipGraphDestroy(graph));
}

/* In the common stream, all the actors' graphs share their memory. Elsewhere they must part. */
static void pass_through_graph_memory(struct actor *actor)
{
    hipStream_t streams[] = {actor->stream, actor->side, actor->commons->stream};
    hipStream_t visited = streams[choose(actor, LENGTH(streams))];
    hand_over(actor, actor->stream, visited);
    CALL(hipGraphLaunch(actor->allocator, visited));
    actor->model = stepped(actor->model, 1);
    hand_over(actor, visited, actor->stream);
    step(actor, actor->stream, actor->word, actor->output);
    CALL(hipFreeAsync(actor->output, actor->stream));
    if (choose(actor, 16) == 0)
        CALL(hipDeviceGraphMemTrim(0));
}

static void hold_until_told(void *data)
{
    struct actor *actor = data;
    while (atomic_load_explicit(&actor->holds_ended, memory_order_relaxed) == actor->holds_passed)
        usleep(50);
    actor->holds_passed++;
    count_callback(actor);
}

/* A callback holds the actor's stream, and a row of new streams each wait for the one before. */
static void park_streams(struct actor *actor)
{
    hipStream_t parked[8];
    size_t count = 1 + choose(actor, LENGTH(parked));
    CALL(hipLaunchHostFunc(actor->stream, hold_until_told, actor));
    actor->callbacks_due++;
    for (size_t i = 0; i < count; i++) {
        parked[i] = make_stream(actor);
        hand_over(actor, i ? parked[i - 1] : actor->stream, parked[i]);
        step(actor, parked[i], actor->word, actor->word);
    }
    hand_over(actor, parked[count - 1], actor->stream);
    atomic_fetch_add_explicit(&actor->holds_ended, 1, memory_order_relaxed);
    for (size_t i = 0; i < count; i++)
        CALL(hipStreamDestroy(parked[i]));
}

static void count_death(void *alive)
{
    atomic_fetch_sub_explicit((_Atomic uint64_t *)alive, 1, memory_order_relaxed);
}

/* All of it is destroyed while its launch is pending. */
static void launch_passing_graph(struct actor *actor)
{
    const uint32_t terms[] = {choose(actor, 100), choose(actor, 100)};
    _Atomic uint64_t *alive = &actor->commons->objects_alive;
    hipGraph_t graph = capture(actor, terms, choose(actor, 2));
    hipGraphExec_t executable = NULL;
    hipUserObject_t object = NULL;
    atomic_fetch_add_explicit(alive, 1, memory_order_relaxed);
    CALL(
        hipUserObjectCreate(&object, (void *)alive, count_death, 1, hipUserObjectNoDestructorSync));
    CALL(hipGraphRetainUserObject(graph, object, 1, hipGraphUserObjectMove));
    CALL(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));
    CALL(hipGraphDestroy(graph));
    launch_graph(actor, executable, terms);
    CALL(hipGraphExecDestroy(executable));
}

static struct shared_graph *choose_shared_graph(struct actor *actor)
{
    return &actor->commons->graphs[choose(actor, LENGTH(actor->commons->graphs))];
}

static void launch_shared_graph(struct actor *actor)
{
    struct shared_graph *shared = choose_shared_graph(actor);
    CALL(hipGraphLaunch(shared->executable,
                        choose(actor, 2) ? actor->stream : actor->commons->stream));
    atomic_fetch_add_explicit(&shared->launches, 1, memory_order_relaxed);
}

static void update_shared_graph(struct actor *actor)
{
    struct shared_graph *shared = choose_shared_graph(actor);
    uint32_t *stamp = &actor->commons->stamps[shared - actor->commons->graphs];
    hipGraph_t clone = NULL;
    if (choose(actor, 4)) {
        CALL(hipGraphExecKernelNodeSetParams(shared->executable, shared->stamper,
                                             STORE(stamp, choose(actor, 50))));
        return;
    }
    CALL(hipGraphKernelNodeSetParams(shared->stamper, STORE(stamp, choose(actor, 50))));
    CALL(hipGraphClone(&clone, shared->graph));
    CALL(hipGraphExecUpdate(shared->executable, clone, &(hipGraphNode_t){NULL},
                            &(hipGraphExecUpdateResult){0}));
    CALL(hipGraphDestroy(clone));
}

static void wait_for_a_value(struct actor *actor)
{
    uint32_t *flag = &actor->pinned[BUFFER_WORDS];
    CALL(hipStreamWriteValue32(actor->stream, flag, ++actor->flag_value, 0));
    if (actor->commons->kernels_run)
        CALL(hipStreamWaitValue32(actor->side, flag, actor->flag_value, hipStreamWaitValueGte,
                                  UINT32_MAX));
}

static void synchronize_device(struct actor *actor)
{
    pthread_rwlock_wrlock(&actor->commons->capturing);
    CALL(hipDeviceSynchronize());
    pthread_rwlock_unlock(&actor->commons->capturing);
}

static const struct action {
    void (*perform)(struct actor *actor);
    uint32_t weight;
} actions[] = {
    {launch_kernels, 40},
    {check, 8},
    {replace_stream, 4},
    {visit_another_stream, 16},
    {use_events, 8},
    {copy_around, 12},
    {copy_pageable_memory, 2},
    {pass_through_a_pool, 16},
    {pass_through_the_heap, 1},
    {add_callback, 4},
    {use_module, 1},
    {launch_own_graph, 12},
    {update_own_graph, 4},
    {launch_passing_graph, 4},
    {pass_through_graph_memory, 4},
    {renew_allocator, 1},
    {park_streams, 1},
    {launch_shared_graph, 8},
    {update_shared_graph, 8},
    {wait_for_a_value, 2},
    {synchronize_device, 1},
};

static void perform_any(struct actor *actor)
{
    uint32_t total = 0;
    for (size_t i = 0; i < LENGTH(actions); i++)
        total += actions[i].weight;
    const struct action *action = actions;
    for (uint32_t lot = choose(actor, total); lot >= action->weight; action++)
        lot -= action->weight;
    action->perform(actor);
}

static void enter(struct actor *actor)
{
    actor->stream = make_stream(actor);
    actor->side = make_stream(actor);
    CALL(hipEventCreate(&actor->events[0]));
    CALL(hipEventCreateWithFlags(&actor->events[1], hipEventDisableTiming));
    CALL(hipMalloc((void **)&actor->word, WORD));
    CALL(hipMalloc((void **)&actor->buffer, BUFFER_WORDS * WORD));
    CALL(hipHostMalloc((void **)&actor->pinned, (BUFFER_WORDS + 1) * WORD, hipHostMallocCoherent));
    actor->pinned[BUFFER_WORDS] = 0;
    CALL(hipMemsetAsync(actor->word, 0, WORD, actor->stream));
    CALL(hipMemsetAsync(actor->buffer, 0, BUFFER_WORDS * WORD, actor->stream));
    update_own_graph(actor);
    renew_allocator(actor);
}

static void leave(struct actor *actor)
{
    check(actor);
    CALL(hipGraphExecDestroy(actor->executable));
    CALL(hipGraphExecDestroy(actor->allocator));
    CALL(hipEventDestroy(actor->events[0]));
    CALL(hipEventDestroy(actor->events[1]));
    CALL(hipStreamDestroy(actor->stream));
    CALL(hipStreamDestroy(actor->side));
    CALL(hipFree(actor->word));
    CALL(hipFree(actor->buffer));
    CALL(hipHostFree(actor->pinned));
}

uint64_t act(struct commons *commons, uint64_t seed, uint64_t calls)
{
    struct actor actor = {.commons = commons, .random = seed};
    enter(&actor);
    while (actor.calls < calls)
        perform_any(&actor);
    leave(&actor);
    return actor.calls;
}
