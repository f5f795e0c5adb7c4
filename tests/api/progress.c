/* Work that depends on nothing completes while other streams have the same kind of work waiting
 * behind spinning kernels. Each cell of the matrix is a test, which fails by hanging.
 *
 * The arguments are a code object and, to run only some cells, a pattern for their names. */
#include "graphs/graph_support.h"

#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

enum {
    HELD_STREAMS = 2,
    CELL_LIMIT = 128,
    SMALL = 64,
    MEDIUM = 256 << 10, /* for an engine, within one staging buffer */
    LARGE = 3 << 20,    /* for an engine between peers, and several staging buffers */
    PINNED_IN_CHUNKS = 40 << 20,
    ROW_BYTES = 64,
    SETTLING_MILLISECONDS = 100,
};

enum place {
    DEVICE,
    PINNED,
    PAGEABLE,
    PEER,
};

struct party;

struct cell {
    char name[64];
    void (*submit)(const struct party *party);
    size_t size; /* in bytes, unless `submit` says otherwise */
    enum place to;
    enum place from;
    bool has_one_spinner;
};

/* One stream's share of a cell. */
struct party {
    const struct cell *cell;
    bool is_held;
    struct latch *latch;
    hipStream_t stream;
    hipStream_t helper;
    void *to;
    void *from;
    uint32_t *words; /* pinned; the first is set when the party's work is complete */
    uint32_t has_submitted;
    pthread_t thread;
};

static const char *module_path;

static void launch(const struct party *party)
{
    launch_store(party->stream, party->to, 1);
}

static void launch_cooperatively(const struct party *party)
{
    OK(hipLaunchCooperativeKernel(kernels.store, DIM(1), DIM(1),
                                  (void *[]){&(void *){party->to}, &(uint32_t){1}}, 0,
                                  party->stream));
}

static void copy(const struct party *party)
{
    OK(hipMemcpyAsync(party->to, party->from, party->cell->size, hipMemcpyDefault, party->stream));
}

static void copy_rows(const struct party *party)
{
    OK(hipMemcpy2DAsync(party->to, ROW_BYTES, party->from, ROW_BYTES, ROW_BYTES / 2,
                        party->cell->size / ROW_BYTES, hipMemcpyDefault, party->stream));
}

static void fill(const struct party *party)
{
    OK(hipMemsetAsync(party->to, 1, party->cell->size, party->stream));
}

static void fill_rows(const struct party *party)
{
    OK(hipMemset2DAsync(party->to, ROW_BYTES, 1, ROW_BYTES / 2, party->cell->size / ROW_BYTES,
                        party->stream));
}

/* For the cells of events, the size holds the event's flags. */
static void record(const struct party *party)
{
    record_and_wait(party->stream, party->stream, (uint32_t)party->cell->size);
}

static void fork_and_join(const struct party *party)
{
    record_and_wait(party->stream, party->helper, (uint32_t)party->cell->size);
    launch_store(party->helper, party->to, 1);
    record_and_wait(party->helper, party->stream, (uint32_t)party->cell->size);
}

static void write_value(const struct party *party)
{
    OK(hipStreamWriteValue32(party->stream, party->to, 1, 0));
}

static void wait_for_value(const struct party *party)
{
    OK(hipStreamWaitValue32(party->stream, party->to, 1, hipStreamWaitValueEq, UINT32_MAX));
    if (party->cell->to == PINNED)
        count_call(party->to);
}

static void write_and_wait_for_value(const struct party *party)
{
    write_value(party);
    wait_for_value(party);
}

static void call_back(const struct party *party)
{
    OK(hipStreamAddCallback(party->stream, empty_callback, NULL, 0));
}

/* The held streams' frees are pending, and reusing their blocks would mean waiting for them. */
static void use_pool(const struct party *party)
{
    uint32_t *block = NULL;
    OK(hipMallocAsync((void **)&block, party->cell->size, party->stream));
    launch_store(party->stream, block, 1);
    OK(hipFreeAsync(block, party->stream));
}

static void launch_often(hipGraph_t graph, hipStream_t stream, size_t launches)
{
    hipGraphExec_t exec = consume(graph);
    for (size_t i = 0; i < launches; i++)
        OK(hipGraphLaunch(exec, stream));
    OK(hipGraphExecDestroy(exec));
}

static hipGraphNode_t add_store(hipGraph_t graph, const hipGraphNode_t *inputs, size_t count,
                                const struct party *party, size_t word)
{
    return add_kernel(graph, inputs, count, STORE(&party->words[1 + word], 1));
}

/* A diamond with `width` branches. */
static hipGraph_t make_diamond(const struct party *party, size_t width)
{
    hipGraphNode_t branches[SMALL];
    hipGraph_t graph = new_graph();
    hipGraphNode_t top = add_store(graph, AS_ROOT, party, 0);
    for (size_t i = 0; i < width; i++)
        branches[i] = add_store(graph, AFTER(top), party, i);
    add_store(graph, branches, width, party, 0);
    return graph;
}

/* For the cells of diamonds, the size is the width. */
static void launch_diamond(const struct party *party)
{
    launch_often(make_diamond(party, party->cell->size), party->stream, 3);
}

static void launch_diamond_if_free(const struct party *party)
{
    if (!party->is_held)
        launch_often(make_diamond(party, 2), party->stream, 20);
}

static void launch_diamond_with_host_node(const struct party *party)
{
    hipGraph_t graph = make_diamond(party, party->cell->size);
    add_host(graph, AS_ROOT, count_call, &party->words[SMALL]);
    launch_often(graph, party->stream, 3);
}

static void launch_copy_node(const struct party *party)
{
    hipGraph_t graph = new_graph();
    hipGraphNode_t before = add_host(graph, AS_ROOT, count_call, &party->words[SMALL]);
    hipGraphNode_t node = add_copy(graph, AFTER(before), party->to, party->from, party->cell->size);
    add_store(graph, AFTER(node), party, 0);
    add_store(graph, AS_ROOT, party, 1);
    launch_often(graph, party->stream, 2);
}

static void launch_allocation_nodes(const struct party *party)
{
    OK(hipStreamBeginCapture(party->stream, hipStreamCaptureModeRelaxed));
    use_pool(party);
    launch_often(end_capture(party->stream), party->stream, 2);
}

static void update_graph(const struct party *party)
{
    hipGraph_t graph = make_diamond(party, party->cell->size);
    hipGraphNode_t node = add_store(graph, AS_ROOT, party, SMALL);
    hipGraphExec_t exec = instantiate(graph);
    for (uint32_t i = 0; i < 20; i++) {
        hipGraphNode_t culprit = NULL;
        hipGraphExecUpdateResult result = hipGraphExecUpdateError;
        OK(hipGraphLaunch(exec, party->stream));
        OK(i % 2 ? hipGraphExecUpdate(exec, graph, &culprit, &result)
                 : hipGraphExecKernelNodeSetParams(exec, node, STORE(party->to, i)));
    }
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));
}

static void load_and_unload(const struct party *party)
{
    hipModule_t module = NULL;
    if (party->is_held)
        return;
    OK(hipModuleLoad(&module, module_path));
    OK(hipModuleUnload(module));
}

static void load_launch_and_unload(const struct party *party)
{
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    OK(hipModuleLoad(&module, module_path));
    OK(hipModuleGetFunction(&function, module, "combine"));
    OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, party->stream,
                             (void *[]){&(void *){party->to}, &(uint8_t){1}, &(uint64_t){1}},
                             NULL));
    OK(hipStreamSynchronize(party->stream));
    OK(hipModuleUnload(module));
}

/* The size is the number of streams, the party's own included. Each has finished, unknown to the
 * runtime, before the next is used. */
static void use_new_streams(const struct party *party)
{
    hipStream_t streams[SMALL] = {party->stream};
    size_t count = party->is_held ? 0 : party->cell->size;
    for (size_t i = 1; i < count; i++)
        streams[i] = new_stream(hipStreamNonBlocking);
    for (size_t i = 0; i < count; i++) {
        launch_store(streams[i], &party->words[1 + i], 1);
        wait_until_at_least(&party->words[1 + i], 1);
        usleep(10000);
    }
    for (size_t i = 1; i < count; i++)
        OK(hipStreamDestroy(streams[i]));
}

static void *allocate(enum place place, size_t size)
{
    if (place == PINNED || place == PAGEABLE)
        return place == PINNED ? pinned_alloc(size, hipHostMallocCoherent) : heap_alloc(size);
    void *memory = NULL;
    OK(hipSetDevice(place == PEER ? last_device() : 0));
    OK(hipMalloc(&memory, size));
    OK(hipSetDevice(0));
    return memory;
}

static void release(enum place place, void *memory)
{
    if (place == PAGEABLE)
        free(memory);
    else
        OK(place == PINNED ? hipHostFree(memory) : hipFree(memory));
}

static struct party party_begin(const struct cell *cell, bool is_held, struct latch *latch)
{
    size_t bytes = cell->size > MEDIUM ? cell->size : MEDIUM;
    return (struct party){.cell = cell,
                          .is_held = is_held,
                          .latch = latch,
                          .stream = new_stream(hipStreamNonBlocking),
                          .helper = cell->submit == fork_and_join ? new_stream(hipStreamNonBlocking)
                                                                  : NULL,
                          .to = allocate(cell->to, bytes),
                          .from = allocate(cell->from, bytes),
                          .words = pinned_alloc(KIB, hipHostMallocCoherent)};
}

static void party_end(const struct party *party)
{
    OK(hipStreamDestroy(party->stream));
    if (party->helper)
        OK(hipStreamDestroy(party->helper));
    release(party->cell->to, party->to);
    release(party->cell->from, party->from);
    OK(hipHostFree(party->words));
}

static uint32_t spinner_count(const struct cell *cell)
{
    return cell->has_one_spinner ? 1 : HELD_STREAMS;
}

/* Each party has a thread, since some calls return only when their stream has got to them. */
static void *take_part(void *argument)
{
    struct party *party = argument;
    wait_until_at_least(&party->latch->arrived, spinner_count(party->cell));
    party->cell->submit(party);
    launch_store(party->stream, party->words, 1);
    count_call(&party->has_submitted);
    if (!party->is_held)
        OK(hipStreamSynchronize(party->stream));
    return NULL;
}

static void start(struct party *party)
{
    require(pthread_create(&party->thread, NULL, take_part, party) == 0);
    for (int i = 0; party->is_held && i < SETTLING_MILLISECONDS &&
                    !__atomic_load_n(&party->has_submitted, __ATOMIC_RELAXED);
         i++)
        usleep(1000);
}

static void check_cell(void **state)
{
    const struct cell *cell = *state;
    if (cell->to == PEER || cell->from == PEER)
        require_two_devices();
    uint32_t held = spinner_count(cell);
    struct party parties[HELD_STREAMS + 1];
    struct latch *latch = latch_create();
    for (uint32_t i = 0; i <= held; i++)
        parties[i] = party_begin(cell, i < held, latch);
    for (uint32_t i = 0; i < held; i++)
        latch_hold(latch, parties[i].stream);

    for (uint32_t i = 0; i <= held; i++)
        start(&parties[i]);
    bool has_ended = ends_before_latch_opens(parties[held].thread, latch);
    latch_open(latch);
    for (uint32_t i = 0; i < held; i++)
        pthread_join(parties[i].thread, NULL);
    OK(hipDeviceSynchronize());
    for (uint32_t i = 0; i <= held; i++) {
        assert_int_equal(parties[i].words[0], 1);
        party_end(&parties[i]);
    }
    latch_destroy(latch);
    if (!has_ended)
        fail_msg("\"%s\" hung until the spinning kernels were released", cell->name);
}

#define UNTIMED hipEventDisableTiming
#define INTERPROCESS (hipEventDisableTiming | hipEventInterprocess)

static const struct cell listed_cells[] = {
    /* Stock HIP passes this cell only in a fresh process. */
    {"fifth stream beside one spinner", use_new_streams, 4, .has_one_spinner = true},
    {"download beside one waiting download", copy, MIB, PINNED, DEVICE, true},
    {"upload beside one waiting upload", copy, MIB, DEVICE, PINNED, true},
    {"diamond launched again and again", launch_diamond_if_free, .has_one_spinner = true},
    {"module that is not used", load_and_unload, .has_one_spinner = true},

    {"launch", launch},
    {"cooperative launch", launch_cooperatively},
    {"fill, small", fill, SMALL},
    {"fill, large", fill, MEDIUM},
    {"fill of pinned memory", fill, MEDIUM, PINNED},
    {"fill of rows", fill_rows, MEDIUM},
    {"copy of 40 MiB, pageable to device", copy, PINNED_IN_CHUNKS, DEVICE, PAGEABLE},
    {"copy of 40 MiB, device to pageable", copy, PINNED_IN_CHUNKS, PAGEABLE, DEVICE},
    {"event record, timed", record, hipEventDefault},
    {"event record, untimed", record, UNTIMED},
    {"event record, interprocess", record, INTERPROCESS},
    {"event wait, timed", fork_and_join, hipEventDefault},
    {"event wait, untimed", fork_and_join, UNTIMED},
    {"event wait, interprocess", fork_and_join, INTERPROCESS},
    {"value write, device", write_value},
    {"value write, pinned", write_value, .to = PINNED},
    {"value wait, device", write_and_wait_for_value},
    {"value wait, pinned", wait_for_value, .to = PINNED},
    {"host callback", call_back},
    {"pool, small block", use_pool, SMALL},
    {"pool, large block", use_pool, LARGE},
    {"graph of width 1", launch_diamond, 1},
    {"graph of width 2", launch_diamond, 2},
    {"graph of width 4", launch_diamond, 4},
    {"graph of width 9", launch_diamond, 9},
    {"graph of width 1 with a host node", launch_diamond_with_host_node, 1},
    {"graph of width 4 with a host node", launch_diamond_with_host_node, 4},
    {"graph with a pinned upload", launch_copy_node, MEDIUM, DEVICE, PINNED},
    {"graph with a pinned download", launch_copy_node, MEDIUM, PINNED, DEVICE},
    {"graph with a small pageable upload", launch_copy_node, SMALL, DEVICE, PAGEABLE},
    {"graph with a large pageable upload", launch_copy_node, LARGE, DEVICE, PAGEABLE},
    {"graph with a small pageable download", launch_copy_node, SMALL, PAGEABLE, DEVICE},
    {"graph with a large pageable download", launch_copy_node, LARGE, PAGEABLE, DEVICE},
    {"graph with a peer copy", launch_copy_node, LARGE, PEER, DEVICE},
    {"graph with allocation nodes", launch_allocation_nodes, SMALL},
    {"graph of width 1, updated", update_graph, 1},
    {"graph of width 4, updated", update_graph, 4},
    {"module that is used", load_launch_and_unload},
    {"new stream", use_new_streams, 2},
    {"fifth stream and more", use_new_streams, 8},
};

/* Stock HIP 7.2.4 hangs in these cells, always or at times. */
static const char *const beyond_stock[] = {
    "cooperative launch",
    "event wait*",
    "*interprocess",
    "graph of width [249]*",
    "graph of width 1?*",
    "graph with a *",
    "fifth stream and more",
    "module *",
    "new stream",
    "copy of rows, p[ia]* to device",
    "copy of rows, device to p[ia]*",
};

static const char *pattern;
static struct cell cells[CELL_LIMIT];
static struct CMUnitTest tests[CELL_LIMIT];
static size_t cell_count;

static bool is_wanted(const char *name)
{
    if (pattern)
        return fnmatch(pattern, name, 0) == 0;
    for (size_t i = 0; i < LENGTH(beyond_stock) && !on_aquila(); i++) {
        if (fnmatch(beyond_stock[i], name, 0) == 0)
            return false;
    }
    return true;
}

static void add_cell(struct cell cell)
{
    if (!is_wanted(cell.name))
        return;
    require(cell_count < CELL_LIMIT);
    struct cell *kept = &cells[cell_count];
    *kept = cell;
    tests[cell_count++] =
        (struct CMUnitTest){.name = kept->name, .test_func = check_cell, .initial_state = kept};
}

static void add_copies(enum place to, enum place from)
{
    static const char *const places[] = {"device", "pinned", "pageable", "peer"};
    static const struct cell shapes[] = {{"64 bytes", copy, SMALL},
                                         {"256 KiB", copy, MEDIUM},
                                         {"3 MiB", copy, LARGE},
                                         {"rows", copy_rows, MEDIUM}};
    for (size_t i = 0; i < LENGTH(shapes); i++) {
        struct cell cell = {
            .submit = shapes[i].submit, .size = shapes[i].size, .to = to, .from = from};
        (void)snprintf(cell.name, sizeof(cell.name), "copy of %.16s, %s to %s", shapes[i].name,
                       places[from], places[to]);
        add_cell(cell);
    }
}

int main(int count, char **arguments)
{
    require(count > 1);
    module_path = arguments[1];
    pattern = arguments[2];
    for (size_t i = 0; i < LENGTH(listed_cells); i++)
        add_cell(listed_cells[i]);
    for (enum place to = DEVICE; to <= PAGEABLE; to++) {
        for (enum place from = DEVICE; from <= PAGEABLE; from++)
            add_copies(to, from);
    }
    add_copies(PEER, DEVICE);
    add_copies(DEVICE, PEER);
    require(cell_count > 0);
    return _cmocka_run_group_tests("progress", tests, cell_count, NULL, NULL);
}
