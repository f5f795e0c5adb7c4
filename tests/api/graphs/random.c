/* Random graphs against a model. A script is a list of actions on a few arrays. Its graph has an
 * edge wherever two actions conflict, so any valid run gives what the script does in order. */
#include "graph_support.h"

enum {
    SCRIPTS = 24,
    ROUNDS = 5,
    ACTION_LIMIT = 24,
    DEPTH_LIMIT = 2,
    STREAM_COUNT = 3,
    WORDS = 4200, /* so that a whole array goes to an engine */
    /* The arrays, by where they lie. */
    FIRST_PINNED = 6,
    FIRST_PAGEABLE = 9,
    SYMBOL = 11,
    ARRAY_COUNT,
};

enum kind {
    KERNEL_STEP,
    FILL_WORDS,
    COPY_ON_DEVICE,
    COPY_ROWS,
    NOTHING,
    FIRST_NOT_A_PACKET,
    COPY_ANYWHERE = FIRST_NOT_A_PACKET,
    TO_SYMBOL,
    FROM_SYMBOL,
    HOST_STEP,
    RECORD,
    WAIT,
    WRITE_AND_AWAIT,
    THROUGH_SCRATCH,
    CHILD,
    KIND_COUNT,
};

struct action {
    enum kind kind;
    uint32_t to;
    uint32_t from;
    uint32_t count;
    uint32_t value;
    uint32_t reads; /* a bit for each array */
    uint32_t writes;
    bool is_disabled;
    struct script *child;
    hipGraphNode_t node; /* its last, in the graph that was built last */
    hipGraphNode_t instantiated;
};

struct script {
    uint32_t count;
    struct action actions[ACTION_LIMIT];
};

static uint64_t seed;
static uint32_t *arrays[ARRAY_COUNT];
static uint32_t model[ARRAY_COUNT][WORDS];
static hipStream_t streams[STREAM_COUNT];
static hipEvent_t shared_event;

/* Host nodes read theirs whenever they run, so each version of one is kept to the end. */
static struct action host_actions[SCRIPTS * ROUNDS * 2 * ACTION_LIMIT];
static size_t host_action_count;

static uint32_t below(uint32_t limit)
{
    return random_below(&seed, limit);
}

static void choose_numbers(struct action *action)
{
    static const uint32_t counts[] = {1, 8, 100, WORDS};
    bool has_symbol = action->kind == TO_SYMBOL || action->kind == FROM_SYMBOL;
    action->count = counts[below(has_symbol ? 2 : 4)];
    action->value = (uint32_t)random_next(&seed);
}

/* NOLINTBEGIN(misc-no-recursion): children nest DEPTH_LIMIT deep. */
static struct script *new_script(uint32_t depth, bool only_packets);

static void choose_arrays(struct action *action)
{
    enum kind kind = action->kind;
    uint32_t first = kind == HOST_STEP ? FIRST_PINNED : 0;
    uint32_t end = kind == KERNEL_STEP || kind == FILL_WORDS ? FIRST_PAGEABLE : FIRST_PINNED;
    if (kind >= COPY_ANYWHERE && kind <= HOST_STEP)
        end = SYMBOL;
    action->to = first + below(end - first);
    action->from = first + (action->to - first + 1 + below(end - first - 1)) % (end - first);
    action->to = kind == TO_SYMBOL ? SYMBOL : action->to;
    action->from = kind == FROM_SYMBOL ? SYMBOL : action->from;
    if (kind != NOTHING && kind != RECORD && kind != WAIT) {
        action->reads = kind == FILL_WORDS || kind == WRITE_AND_AWAIT ? 0 : 1U << action->from;
        action->writes = 1U << action->to;
    }
}

static struct action new_action(uint32_t depth, bool only_packets)
{
    struct action action = {.kind =
                                below(only_packets || below(2) ? FIRST_NOT_A_PACKET : KIND_COUNT)};
    if (below(12) == 0)
        action.kind = CHILD;
    if ((action.kind == CHILD && depth == DEPTH_LIMIT) || (action.kind == THROUGH_SCRATCH && depth))
        action.kind = KERNEL_STEP;
    choose_numbers(&action);
    if (action.kind != CHILD) {
        choose_arrays(&action);
        return action;
    }
    action.child = new_script(depth + 1, only_packets);
    for (uint32_t i = 0; i < action.child->count; i++) {
        action.reads |= action.child->actions[i].reads;
        action.writes |= action.child->actions[i].writes;
    }
    return action;
}

static struct script *new_script(uint32_t depth, bool only_packets)
{
    struct script *script = heap_alloc(sizeof(*script));
    script->count = depth ? below(5) : 1 + below(ACTION_LIMIT);
    for (uint32_t i = 0; i < script->count; i++) {
        script->actions[i] = new_action(depth, only_packets);
    }
    return script;
}

static void free_script(struct script *script)
{
    for (uint32_t i = 0; script && i < script->count; i++)
        free_script(script->actions[i].child);
    free(script);
}

static void run_on_model(const struct script *script)
{
    for (const struct action *action = script->actions; action < &script->actions[script->count];
         action++) {
        uint32_t *to = model[action->to];
        const uint32_t *from = model[action->from];
        enum kind kind = action->is_disabled ? NOTHING : action->kind;
        if (kind == KERNEL_STEP || kind == HOST_STEP || kind == THROUGH_SCRATCH)
            step_words(to, from, action->count, action->value);
        if (kind == COPY_ON_DEVICE || (kind >= COPY_ANYWHERE && kind <= FROM_SYMBOL))
            memcpy(to, from, action->count * sizeof(uint32_t));
        for (uint32_t i = 0; kind == FILL_WORDS && i < action->count; i++)
            to[i] = action->value;
        for (size_t i = 0; kind == COPY_ROWS && i <= action->count / 4; i++)
            to[2 * i] = from[3 * i];
        if (kind == WRITE_AND_AWAIT)
            to[0] = action->value;
        if (kind == CHILD)
            run_on_model(action->child);
    }
}

static void run_host_action(void *data)
{
    const struct action *action = data;
    step_words(arrays[action->to], arrays[action->from], action->count, action->value);
}

static hipHostNodeParams host_params(const struct action *action)
{
    require(host_action_count < LENGTH(host_actions));
    host_actions[host_action_count] = *action;
    return (hipHostNodeParams){run_host_action, &host_actions[host_action_count++]};
}

static hipMemcpy3DParms rows_params(const struct action *action)
{
    size_t rows = action->count / 4 + 1;
    return (hipMemcpy3DParms){.srcPtr = {arrays[action->from], 12, 4, rows},
                              .dstPtr = {arrays[action->to], 8, 4, rows},
                              .extent = {4, rows, 1},
                              .kind = hipMemcpyDefault};
}

static hipBatchMemOpNodeParams batch_params(const struct action *action)
{
    static hipStreamBatchMemOpParams steps[2];
    void *word = arrays[action->to];
    steps[0] = (hipStreamBatchMemOpParams){
        .writeValue = {hipStreamMemOpWriteValue32, word, {.value = action->value}}};
    steps[1] = (hipStreamBatchMemOpParams){
        .waitValue = {
            hipStreamMemOpWaitValue32, word, {.value = action->value}, hipStreamWaitValueEq}};
    return (hipBatchMemOpNodeParams){(hipCtx_t)word, 2, steps, 0};
}

static hipGraph_t build(struct script *script);

static hipGraphNode_t add_through_scratch(hipGraph_t graph, const hipGraphNode_t *inputs,
                                          size_t count, const struct action *action)
{
    size_t size = action->count * sizeof(uint32_t);
    hipGraphNode_t node = NULL;
    hipMemAllocNodeParams params = ALLOCATION(size);
    OK(hipGraphAddMemAllocNode(&node, graph, inputs, count, &params));
    node = add_kernel(graph, AFTER(node),
                      STEP(params.dptr, arrays[action->from], action->count, action->value));
    node = add_copy(graph, AFTER(node), arrays[action->to], params.dptr, size);
    OK(hipGraphAddMemFreeNode(&node, graph, AFTER(node), params.dptr));
    return node;
}

static hipGraphNode_t add_action(hipGraph_t graph, const hipGraphNode_t *inputs, size_t count,
                                 const struct action *action)
{
    uint32_t *to = arrays[action->to];
    const uint32_t *from = arrays[action->from];
    size_t size = action->count * sizeof(uint32_t);
    hipGraphNode_t node = NULL;
    switch (action->kind) {
    case KERNEL_STEP:
        return add_kernel(graph, inputs, count, STEP(to, from, action->count, action->value));
    case FILL_WORDS:
        return add_fill(graph, inputs, count, FILL(to, action->value, action->count));
    case COPY_ON_DEVICE:
    case COPY_ANYWHERE:
        return add_copy(graph, inputs, count, to, from, size);
    case COPY_ROWS:
        OK(hipGraphAddMemcpyNode(&node, graph, inputs, count,
                                 (hipMemcpy3DParms[]){rows_params(action)}));
        break;
    case TO_SYMBOL:
        OK(hipGraphAddMemcpyNodeToSymbol(&node, graph, inputs, count, kernels.table, from, size, 0,
                                         hipMemcpyDefault));
        break;
    case FROM_SYMBOL:
        OK(hipGraphAddMemcpyNodeFromSymbol(&node, graph, inputs, count, to, kernels.table, size, 0,
                                           hipMemcpyDefault));
        break;
    case HOST_STEP:
        OK(hipGraphAddHostNode(&node, graph, inputs, count,
                               (hipHostNodeParams[]){host_params(action)}));
        break;
    case RECORD:
        OK(hipGraphAddEventRecordNode(&node, graph, inputs, count, shared_event));
        break;
    case WAIT:
        OK(hipGraphAddEventWaitNode(&node, graph, inputs, count, shared_event));
        break;
    case WRITE_AND_AWAIT:
        OK(hipGraphAddBatchMemOpNode(&node, graph, inputs, count,
                                     (hipBatchMemOpNodeParams[]){batch_params(action)}));
        break;
    case THROUGH_SCRATCH:
        return add_through_scratch(graph, inputs, count, action);
    case CHILD: {
        hipGraph_t child = build(action->child);
        node = add_child(graph, inputs, count, child);
        OK(hipGraphDestroy(child));
        break;
    }
    default:
        return add_empty(graph, inputs, count);
    }
    return node;
}

/* The same every time, so that a graph that is built again has the same shape. */
static bool must_follow(const struct script *script, uint32_t later, uint32_t earlier)
{
    const struct action *a = &script->actions[earlier];
    const struct action *b = &script->actions[later];
    return (a->writes & (b->reads | b->writes)) || (a->reads & b->writes) ||
           (later * 7 + earlier * 3 + a->to + b->from) % 11 == 0;
}

static hipGraph_t build(struct script *script)
{
    hipGraph_t graph = new_graph();
    for (uint32_t i = 0; i < script->count; i++) {
        hipGraphNode_t inputs[ACTION_LIMIT];
        size_t count = 0;
        for (uint32_t earlier = 0; earlier < i; earlier++) {
            if (must_follow(script, i, earlier))
                inputs[count++] = script->actions[earlier].node;
        }
        script->actions[i].node = add_action(graph, inputs, count, &script->actions[i]);
    }
    return graph;
}

static void renumber(struct action *action)
{
    choose_numbers(action);
    for (uint32_t i = 0; action->child && i < action->child->count; i++)
        renumber(&action->child->actions[i]);
}
/* NOLINTEND(misc-no-recursion) */

static hipGraphNode_t capture_action(hipStream_t stream, const struct action *action)
{
    uint32_t *to = arrays[action->to];
    const uint32_t *from = arrays[action->from];
    size_t size = action->count * sizeof(uint32_t);
    uint32_t *scratch = NULL;
    hipGraph_t graph = NULL;
    const hipGraphNode_t *frontier = NULL;
    size_t count = 0;
    hipStreamCaptureStatus status;
    OK(hipStreamGetCaptureInfo_v2(stream, &status, NULL, &graph, &frontier, &count));
    switch (action->kind) {
    case KERNEL_STEP:
        launch_step(stream, to, from, action->count, action->value);
        break;
    case FILL_WORDS:
        OK(hipMemsetD32Async(to, (int)action->value, action->count, stream));
        break;
    case COPY_ON_DEVICE:
    case COPY_ANYWHERE:
        OK(hipMemcpyAsync(to, from, size, hipMemcpyDefault, stream));
        break;
    case COPY_ROWS:
        OK(hipMemcpy2DAsync(to, 8, from, 12, 4, action->count / 4 + 1, hipMemcpyDefault, stream));
        break;
    case TO_SYMBOL:
        OK(hipMemcpyToSymbolAsync(kernels.table, from, size, 0, hipMemcpyDefault, stream));
        break;
    case FROM_SYMBOL:
        OK(hipMemcpyFromSymbolAsync(to, kernels.table, size, 0, hipMemcpyDefault, stream));
        break;
    case HOST_STEP:
        OK(hipLaunchHostFunc(stream, run_host_action, host_params(action).userData));
        break;
    case RECORD:
        OK(hipEventRecordWithFlags(shared_event, stream, hipEventRecordExternal));
        break;
    case WAIT:
        OK(hipStreamWaitEvent(stream, shared_event, hipEventWaitExternal));
        break;
    case WRITE_AND_AWAIT:
        OK(hipStreamBatchMemOp(stream, 2, batch_params(action).paramArray, 0));
        break;
    case THROUGH_SCRATCH:
        OK(hipMallocAsync((void **)&scratch, size, stream));
        launch_step(stream, scratch, from, action->count, action->value);
        OK(hipMemcpyAsync(to, scratch, size, hipMemcpyDefault, stream));
        OK(hipFreeAsync(scratch, stream));
        break;
    default:
        OK(hipStreamUpdateCaptureDependencies(
            stream, (hipGraphNode_t[]){add_action(graph, frontier, count, action)}, 1,
            hipStreamSetCaptureDependencies));
    }
    OK(hipStreamGetCaptureInfo_v2(stream, &status, NULL, NULL, &frontier, &count));
    assert_int_equal(count, 1);
    return frontier[0];
}

static hipGraph_t capture(struct script *script)
{
    hipEvent_t done[ACTION_LIMIT];
    hipEvent_t start = new_event(hipEventDisableTiming);
    OK(hipStreamBeginCapture(streams[0], hipStreamCaptureModeGlobal));
    OK(hipEventRecord(start, streams[0]));
    for (uint32_t i = 0; i < script->count; i++) {
        struct action *action = &script->actions[i];
        hipStream_t stream = streams[(i + action->to) % STREAM_COUNT];
        OK(hipStreamWaitEvent(stream, start, 0));
        for (uint32_t earlier = 0; earlier < i; earlier++) {
            if (must_follow(script, i, earlier))
                OK(hipStreamWaitEvent(stream, done[earlier], 0));
        }
        action->node = capture_action(stream, action);
        done[i] = new_event(hipEventDisableTiming);
        OK(hipEventRecord(done[i], stream));
    }
    for (uint32_t i = 0; i < script->count; i++) {
        OK(hipStreamWaitEvent(streams[0], done[i], 0));
        OK(hipEventDestroy(done[i]));
    }
    OK(hipEventDestroy(start));
    return end_capture(streams[0]);
}

static void update_node(hipGraphExec_t exec, struct action *action)
{
    if (action->kind == THROUGH_SCRATCH)
        return;
    renumber(action);
    hipGraphNode_t node = action->instantiated;
    uint32_t *to = arrays[action->to];
    const uint32_t *from = arrays[action->from];
    enum kind kind = action->kind;
    if (kind == KERNEL_STEP) {
        OK(hipGraphExecKernelNodeSetParams(exec, node,
                                           STEP(to, from, action->count, action->value)));
    } else if (kind == FILL_WORDS) {
        OK(hipGraphExecMemsetNodeSetParams(exec, node, FILL(to, action->value, action->count)));
    } else if (kind == COPY_ROWS) {
        OK(hipGraphExecMemcpyNodeSetParams(exec, node, (hipMemcpy3DParms[]){rows_params(action)}));
    } else if (kind == COPY_ON_DEVICE || (kind >= COPY_ANYWHERE && kind <= FROM_SYMBOL)) {
        OK(hipGraphExecMemcpyNodeSetParams1D(exec, node, to, from, action->count * sizeof(uint32_t),
                                             hipMemcpyDefault));
    } else if (kind == HOST_STEP) {
        OK(hipGraphExecHostNodeSetParams(exec, node, (hipHostNodeParams[]){host_params(action)}));
    } else if (kind == WRITE_AND_AWAIT) {
        OK(hipGraphExecBatchMemOpNodeSetParams(exec, node,
                                               (hipBatchMemOpNodeParams[]){batch_params(action)}));
    } else if (kind == CHILD) {
        hipGraph_t child = build(action->child);
        OK(hipGraphExecChildGraphNodeSetParams(exec, node, child));
        OK(hipGraphDestroy(child));
    }
}

static void change(hipGraphExec_t exec, struct script *script, hipGraph_t (*make)(struct script *))
{
    if (below(3) == 0) {
        for (uint32_t i = 0; i < script->count; i++)
            renumber(&script->actions[i]);
        hipGraph_t graph = make(script);
        OK(hipGraphExecUpdate(exec, graph, &(hipGraphNode_t){NULL},
                              &(hipGraphExecUpdateResult){0}));
        OK(hipGraphDestroy(graph));
    }
    for (uint32_t changes = below(4); changes > 0; changes--) {
        struct action *action = &script->actions[below(script->count)];
        if (action->kind != NOTHING && action->kind < HOST_STEP && below(2)) {
            action->is_disabled = !action->is_disabled;
            OK(hipGraphNodeSetEnabled(exec, action->instantiated, !action->is_disabled));
        } else {
            update_node(exec, action);
        }
    }
}

static size_t bytes_of(uint32_t array)
{
    return (array == SYMBOL ? TABLE_LENGTH : WORDS) * sizeof(uint32_t);
}

static void check_script(bool is_captured, bool only_packets)
{
    hipGraph_t (*make)(struct script *) = is_captured ? capture : build;
    struct script *script = new_script(0, only_packets);
    hipGraph_t graph = make(script);
    hipGraphExec_t exec = instantiate(graph);
    for (uint32_t i = 0; i < script->count; i++)
        script->actions[i].instantiated = script->actions[i].node;

    hipStream_t stream = NULL;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        if (round > 0)
            change(exec, script, make);
        stream = below(4) ? streams[below(STREAM_COUNT)] : NULL;
        OK(hipGraphLaunch(exec, stream));
        run_on_model(script);
    }
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));

    OK(hipStreamSynchronize(stream));
    static uint32_t seen[WORDS];
    for (uint32_t array = 0; array < ARRAY_COUNT; array++) {
        bool is_on_host = array >= FIRST_PINNED && array < SYMBOL;
        if (!is_on_host)
            OK(hipMemcpyWithStream(seen, arrays[array], bytes_of(array), hipMemcpyDefault, stream));
        require(arrays[array]);
        assert_memory_equal(is_on_host ? arrays[array] : seen, model[array], bytes_of(array));
    }
    free_script(script);
}

KERNEL_TEST(random_graphs_do_what_their_scripts_do)
{
    seed = test_seed();
    for (uint32_t array = 0; array < ARRAY_COUNT; array++) {
        if (array < FIRST_PINNED)
            arrays[array] = device_alloc(bytes_of(array));
        else if (array < FIRST_PAGEABLE)
            arrays[array] = pinned_alloc(bytes_of(array), array % 2 ? hipHostMallocNonCoherent : 0);
        else if (array < SYMBOL)
            arrays[array] = heap_alloc(bytes_of(array));
        else
            OK(hipGetSymbolAddress((void **)&arrays[array], kernels.table));
        random_fill(&seed, model[array], bytes_of(array));
        require(arrays[array]);
        OK(hipMemcpy(arrays[array], model[array], bytes_of(array), hipMemcpyDefault));
    }
    for (uint32_t i = 0; i < STREAM_COUNT; i++)
        streams[i] = new_stream(i ? hipStreamNonBlocking : hipStreamDefault);
    shared_event = new_event(hipEventDefault);
    for (uint32_t i = 0; i < SCRIPTS; i++)
        check_script(i % 2, i % 3 == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_do_what_their_scripts_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
