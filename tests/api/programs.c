/* Random programs over more streams than queues, compared with a sequential model. Every buffer has
 * an event for its latest use, and the next user waits for that, so each program is free of races.
 */
#include "support.h"

#include <pthread.h>

enum {
    STREAMS = 7,
    BUFFERS = 5,
    WORDS = 6000,
    OPERATIONS = 250,
    THREADS = 3
};
enum action {
    STEP,
    COPY,
    FILL,
    UPLOAD,
    CALLBACK,
    SYNCHRONIZE,
    ACTIONS
};

struct buffer {
    uint32_t *memory;
    bool is_pinned;
    hipEvent_t last_use;
    uint32_t model[WORDS];
};

struct program {
    uint64_t random;
    hipStream_t *streams;
    struct buffer buffers[BUFFERS];
};

static void step_first_word(hipStream_t stream, hipError_t status, void *word)
{
    (void)stream;
    *(uint32_t *)word = stepped(*(uint32_t *)word, (uint32_t)status);
}

static void perform(struct program *program, hipStream_t stream, struct buffer *to,
                    const struct buffer *from)
{
    /* Both sides of the size at which copies move to an engine. */
    uint32_t count =
        random_below(&program->random, 2) ? WORDS : 1 + random_below(&program->random, 200);
    uint32_t value = (uint32_t)random_next(&program->random);
    size_t bytes = count * sizeof(uint32_t);
    switch ((enum action)random_below(&program->random, ACTIONS)) {
    case STEP:
        launch_step(stream, to->memory, from->memory, count, value);
        for (size_t i = 0; i < count; i++)
            to->model[i] = stepped(from->model[i], value);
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
        if (to->is_pinned) {
            OK(hipStreamAddCallback(stream, step_first_word, to->memory, 0));
            to->model[0] = stepped(to->model[0], 0);
        }
        break;
    default:
        if (value % 4 == 0) {
            OK(hipStreamSynchronize(stream));
            assert_true(!to->is_pinned || memcmp(to->memory, to->model, sizeof(to->model)) == 0);
        }
    }
}

static void *run_program(void *argument)
{
    struct program *program = argument;
    for (uint32_t i = 0; i < OPERATIONS; i++) {
        hipStream_t stream = program->streams[random_below(&program->random, STREAMS)];
        uint32_t first = random_below(&program->random, BUFFERS);
        struct buffer *to = &program->buffers[first];
        struct buffer *from =
            &program->buffers[(first + 1 + random_below(&program->random, BUFFERS - 1)) % BUFFERS];
        OK(hipStreamWaitEvent(stream, to->last_use, 0));
        OK(hipStreamWaitEvent(stream, from->last_use, 0));
        perform(program, stream, to, from);
        OK(hipEventRecord(to->last_use, stream));
        OK(hipEventRecord(from->last_use, stream));
    }
    return NULL;
}

static struct program *create_program(uint64_t seed, hipStream_t *streams)
{
    struct program *program = heap_alloc(sizeof(*program));
    program->random = seed;
    program->streams = streams;
    for (size_t i = 0; i < BUFFERS; i++) {
        struct buffer *buffer = &program->buffers[i];
        buffer->is_pinned = i < 2;
        buffer->memory = buffer->is_pinned
                             ? pinned_alloc(sizeof(buffer->model),
                                            i == 0 && on_aquila() ? hipHostMallocNonCoherent : 0)
                             : device_alloc(sizeof(buffer->model));
        buffer->last_use = new_event(i % 2 ? hipEventDisableTiming : hipEventDefault);
    }
    return program;
}

static void check_and_destroy(struct program *program)
{
    static uint32_t actual[WORDS];
    for (size_t i = 0; i < BUFFERS; i++) {
        struct buffer *buffer = &program->buffers[i];
        OK(hipEventSynchronize(buffer->last_use));
        OK(hipMemcpy(actual, buffer->memory, sizeof(actual), hipMemcpyDefault));
        assert_true(memcmp(actual, buffer->model, sizeof(actual)) == 0);
        OK(hipEventDestroy(buffer->last_use));
        OK(buffer->is_pinned ? hipHostFree(buffer->memory) : hipFree(buffer->memory));
    }
    free(program);
}

static void check_programs(uint64_t seed, size_t count)
{
    hipStream_t streams[STREAMS] = {NULL};
    for (size_t i = 1; i < STREAMS; i++)
        streams[i] = new_stream(i % 2 ? hipStreamNonBlocking : hipStreamDefault);
    struct program *programs[THREADS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < count; i++)
        programs[i] = create_program(seed + i, streams);
    for (size_t i = 1; i < count; i++)
        require(pthread_create(&threads[i], NULL, run_program, programs[i]) == 0);
    run_program(programs[0]);
    for (size_t i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < count; i++)
        check_and_destroy(programs[i]);
    for (size_t i = 1; i < STREAMS; i++)
        OK(hipStreamDestroy(streams[i]));
}

TEST(random_programs_match_a_sequential_model)
{
    for (uint64_t seed = 1; seed <= 3; seed++)
        check_programs(seed, 1);
}

TEST(so_do_programs_of_threads_that_share_the_streams)
{
    check_programs(10, THREADS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_match_a_sequential_model),
        cmocka_unit_test(so_do_programs_of_threads_that_share_the_streams),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
