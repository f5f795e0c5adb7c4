/* Random programs over more streams than queues, compared with a sequential model. A buffer's next
 * user follows its last, by an event or by the order that streams have anyway, so each program is
 * free of races. */
#include "graphs/graph_support.h"

#include <pthread.h>
#include <unistd.h>

enum {
    STREAMS = 7,
    BUFFERS = 5,
    WORDS = 6000,
    OPERATIONS = 250,
    THREADS = 3,
    SPINNERS = 2,
    NAP_MICROSECONDS = 2000,
};

enum action {
    STEP,
    COPY,
    FILL,
    UPLOAD,
    CALLBACK,
    GRAPH,
    EMPTY_GRAPH,
    READ_BY_COPY,
    READ_AFTER_WAIT,
    ACTIONS
};

enum memory {
    DEVICE,
    PINNED,
    PLAIN, /* from malloc, where kernels can reach that */
};

struct buffer {
    uint32_t *memory;
    enum memory kind;
    uint32_t last_user; /* the index of a stream */
    bool is_recorded;   /* `last_use` has been recorded since */
    hipEvent_t last_use;
    uint32_t model[WORDS];
};

struct program {
    uint64_t random;
    hipStream_t *streams;
    uint32_t wrong_reads;
    struct buffer buffers[BUFFERS];
    uint32_t seen[WORDS];
};

/* Stream 0 is the null stream, and the other even ones are blocking. */
static bool is_blocking(uint32_t stream)
{
    return stream % 2 == 0;
}

static bool follows_anyway(uint32_t stream, uint32_t earlier)
{
    return stream == earlier ||
           (is_blocking(stream) && is_blocking(earlier) && (stream == 0 || earlier == 0));
}

static void record_use(const struct program *program, struct buffer *buffer)
{
    if (!buffer->is_recorded)
        OK(hipEventRecord(buffer->last_use, program->streams[buffer->last_user]));
    buffer->is_recorded = true;
}

static void begin_use(struct program *program, uint32_t stream, struct buffer *buffer)
{
    if (!follows_anyway(stream, buffer->last_user) || random_below(&program->random, 4) == 0) {
        record_use(program, buffer);
        OK(hipStreamWaitEvent(program->streams[stream], buffer->last_use, 0));
    }
    buffer->last_user = stream;
    buffer->is_recorded = false;
}

/* The nap keeps work pending, so that whatever does not wait for it reads old values. */
static void step_first_word(hipStream_t stream, hipError_t status, void *word)
{
    (void)stream;
    usleep(NAP_MICROSECONDS);
    *(uint32_t *)word = stepped(*(uint32_t *)word, (uint32_t)status);
}

static void launch_and_destroy(hipGraph_t graph, hipStream_t stream)
{
    hipGraphExec_t exec = consume(graph);
    OK(hipGraphLaunch(exec, stream));
    OK(hipGraphExecDestroy(exec));
}

/* One or two branches step `from` into `to`, and a copy node then takes the result back. */
static hipGraph_t make_graph(struct buffer *to, struct buffer *from, uint32_t count, uint32_t term)
{
    hipGraph_t graph = new_graph();
    uint32_t split = term % 2 ? count / 2 : 0;
    hipGraphNode_t steps[2] = {add_kernel(
        graph, AS_ROOT, STEP(to->memory + split, from->memory + split, count - split, term))};
    if (split)
        steps[1] = add_kernel(graph, AS_ROOT, STEP(to->memory, from->memory, split, term));
    bool is_upload = to->kind != DEVICE && from->kind == DEVICE;
    OK(hipGraphAddMemcpyNode1D(&(hipGraphNode_t){NULL}, graph, steps, split ? 2 : 1, from->memory,
                               to->memory, count * sizeof(uint32_t),
                               is_upload ? hipMemcpyHostToDevice : hipMemcpyDefault));
    step_words(to->model, from->model, count, term);
    memcpy(from->model, to->model, count * sizeof(uint32_t));
    return graph;
}

/* A copy from pinned to pageable memory is made by the host, in the stream's order. */
static void read_by_copy(struct program *program, hipStream_t stream, const struct buffer *buffer)
{
    OK(hipMemcpyWithStream(program->seen, buffer->memory, sizeof(program->seen), hipMemcpyDefault,
                           stream));
    program->wrong_reads += memcmp(program->seen, buffer->model, sizeof(program->seen)) != 0;
}

/* This is no operation in a stream, so it waits for the buffer's last user, or for the null stream
 * if that covers it. */
static void read_after_wait(struct program *program, const struct buffer *buffer)
{
    bool by_null_stream = is_blocking(buffer->last_user) && random_below(&program->random, 2);
    OK(hipStreamSynchronize(by_null_stream ? NULL : program->streams[buffer->last_user]));
    program->wrong_reads +=
        buffer->kind != DEVICE && memcmp(buffer->memory, buffer->model, sizeof(buffer->model)) != 0;
}

static enum action choose_action(struct program *program, const struct buffer *to)
{
    enum action action = (enum action)random_below(&program->random, ACTIONS);
    if ((action == CALLBACK && to->kind == DEVICE) || (action == FILL && to->kind == PLAIN))
        return STEP;
    /* Stock HIP's graphs do not keep the null stream's order. */
    return !on_aquila() && (action == EMPTY_GRAPH || action == GRAPH) ? COPY : action;
}

static void perform(struct program *program, enum action action, hipStream_t stream,
                    struct buffer *to, struct buffer *from)
{
    /* The counts lie on either side of the size at which copies move to an engine. */
    uint32_t count =
        random_below(&program->random, 2) ? WORDS : 1 + random_below(&program->random, 200);
    uint32_t value = (uint32_t)random_next(&program->random);
    size_t bytes = count * sizeof(uint32_t);
    switch (action) {
    case STEP:
        launch_step(stream, to->memory, from->memory, count, value);
        step_words(to->model, from->model, count, value);
        break;
    case COPY:
        OK(hipMemcpyAsync(to->memory, from->memory, bytes, hipMemcpyDefault, stream));
        memcpy(to->model, from->model, bytes);
        break;
    case FILL:
        OK(hipMemsetAsync(to->memory, (uint8_t)value, bytes, stream));
        memset(to->model, (uint8_t)value, bytes);
        break;
    case UPLOAD:
        random_fill(&program->random, to->model, bytes);
        OK(hipMemcpyAsync(to->memory, to->model, bytes, hipMemcpyDefault, stream));
        break;
    case CALLBACK:
        OK(hipStreamAddCallback(stream, step_first_word, to->memory, 0));
        to->model[0] = stepped(to->model[0], 0);
        break;
    case GRAPH:
        launch_and_destroy(make_graph(to, from, count, value), stream);
        break;
    case EMPTY_GRAPH:
        launch_and_destroy(new_graph(), stream);
        break;
    default:
        read_by_copy(program, stream, to);
    }
}

static void *run_program(void *argument)
{
    struct program *program = argument;
    uint32_t first = 0;
    for (uint32_t i = 0; i < OPERATIONS; i++) {
        /* The null stream gets a larger share, and so does the buffer that was used last. */
        uint32_t stream =
            random_below(&program->random, 3) ? random_below(&program->random, STREAMS) : 0;
        first = random_below(&program->random, 3) ? first : random_below(&program->random, BUFFERS);
        struct buffer *to = &program->buffers[first];
        struct buffer *from =
            &program->buffers[(first + 1 + random_below(&program->random, BUFFERS - 1)) % BUFFERS];
        enum action action = choose_action(program, to);
        if (action == READ_AFTER_WAIT) {
            read_after_wait(program, to);
            continue;
        }
        begin_use(program, stream, to);
        if (action == STEP || action == COPY || action == GRAPH)
            begin_use(program, stream, from);
        perform(program, action, program->streams[stream], to, from);
        bool follows_up = random_below(&program->random, 2);
        if (action == EMPTY_GRAPH || (action == CALLBACK && follows_up))
            read_after_wait(program, to);
        else if (follows_up)
            record_use(program, to);
    }
    for (size_t i = 0; i < BUFFERS; i++) {
        record_use(program, &program->buffers[i]);
        OK(hipEventSynchronize(program->buffers[i].last_use));
        read_by_copy(program, NULL, &program->buffers[i]);
    }
    return NULL;
}

static struct program *create_program(uint64_t seed, hipStream_t *streams)
{
    bool reaches_plain = device_attribute(hipDeviceAttributePageableMemoryAccess) && on_aquila();
    const enum memory kinds[BUFFERS] = {PINNED, PINNED, reaches_plain ? PLAIN : PINNED, DEVICE,
                                        DEVICE};
    struct program *program = heap_alloc(sizeof(*program));
    program->random = seed;
    program->streams = streams;
    for (size_t i = 0; i < BUFFERS; i++) {
        struct buffer *buffer = &program->buffers[i];
        buffer->kind = kinds[i];
        if (buffer->kind == PINNED)
            buffer->memory = pinned_alloc(sizeof(buffer->model),
                                          i == 0 && on_aquila() ? hipHostMallocNonCoherent : 0);
        else
            buffer->memory =
                (buffer->kind == PLAIN ? heap_alloc : device_alloc)(sizeof(buffer->model));
        buffer->last_use = new_event(i % 2 ? hipEventDisableTiming : hipEventDefault);
    }
    return program;
}

static void destroy_program(struct program *program)
{
    for (size_t i = 0; i < BUFFERS; i++) {
        struct buffer *buffer = &program->buffers[i];
        OK(hipEventDestroy(buffer->last_use));
        if (buffer->kind == PLAIN)
            free(buffer->memory);
        else
            OK(buffer->kind == PINNED ? hipHostFree(buffer->memory) : hipFree(buffer->memory));
    }
    free(program);
}

/* A spinning kernel with work of several kinds behind it, which no program depends on. */
static hipStream_t start_spinner(struct latch *latch, struct program *owner)
{
    static const enum action actions[] = {COPY, GRAPH, FILL, STEP, COPY, CALLBACK};
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    latch_hold(latch, stream);
    for (size_t i = 0; i < LENGTH(actions); i++)
        perform(owner, actions[i], stream, &owner->buffers[1], &owner->buffers[BUFFERS - 1]);
    return stream;
}

static void check_programs(uint64_t seed, size_t count, size_t spinner_count)
{
    hipStream_t streams[STREAMS] = {NULL};
    for (uint32_t i = 1; i < STREAMS; i++)
        streams[i] = new_stream(is_blocking(i) ? hipStreamDefault : hipStreamNonBlocking);
    struct program *programs[THREADS + SPINNERS];
    for (size_t i = 0; i < count + spinner_count; i++)
        programs[i] = create_program(seed + i, streams);
    struct latch *latch = latch_create();
    hipStream_t spinners[SPINNERS];
    for (size_t i = 0; i < spinner_count; i++)
        spinners[i] = start_spinner(latch, programs[count + i]);
    /* Streams that start within a millisecond of each other may share a ring, as on stock HIP. */
    usleep(2000);

    pthread_t threads[THREADS];
    bool have_ended = true;
    for (size_t i = 0; i < count; i++)
        require(pthread_create(&threads[i], NULL, run_program, programs[i]) == 0);
    for (size_t i = 0; i < count; i++)
        have_ended &= ends_before_latch_opens(threads[i], latch) || spinner_count == 0;
    latch_open(latch);
    for (size_t i = 0; i < spinner_count; i++)
        OK(hipStreamDestroy(spinners[i]));
    latch_destroy(latch);

    uint32_t wrong_reads = 0;
    for (size_t i = 0; i < count + spinner_count; i++) {
        wrong_reads += programs[i]->wrong_reads;
        destroy_program(programs[i]);
    }
    for (size_t i = 1; i < STREAMS; i++)
        OK(hipStreamDestroy(streams[i]));
    assert_int_equal(wrong_reads, 0);
    if (!have_ended)
        fail_msg("seed %d hung until the spinning kernels were released", (int)seed);
}

KERNEL_TEST(random_programs_match_a_sequential_model)
{
    for (uint64_t seed = 1; seed <= 3; seed++)
        check_programs(seed, 1, 0);
}

TEST(so_do_programs_of_threads_that_share_the_streams)
{
    for (uint64_t seed = 10; seed <= 20; seed += 10)
        check_programs(seed, THREADS, 0);
}

TEST(programs_end_beside_one_spinning_kernel)
{
    check_programs(30, 1, 1);
    check_programs(40, THREADS, 1);
}

TEST(programs_end_beside_two_spinning_kernels)
{
    check_programs(50, 1, SPINNERS);
    check_programs(60, THREADS, SPINNERS);
}

/* With the argument "spinners" it needs more hardware queues than there are spinning kernels. */
int main(int count, char **arguments)
{
    const struct CMUnitTest beside_spinners[] = {
        cmocka_unit_test(programs_end_beside_one_spinning_kernel),
        cmocka_unit_test(programs_end_beside_two_spinning_kernels),
    };
    if (count > 1 && strcmp(arguments[1], "spinners") == 0)
        return cmocka_run_group_tests(beside_spinners, NULL, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_match_a_sequential_model),
        cmocka_unit_test(so_do_programs_of_threads_that_share_the_streams),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
