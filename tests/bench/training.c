/* The allocations of training a transformer, with a batch size that varies from step to step.
 * Prints a row for each case: name, peak MiB live, peak MiB reserved, and the driver's allocations
 * for one step of the second half.
 *
 * usage: training [SEED [CASE]]    The cases count from 0; by default it runs all. */
#include "tests/bench/bench.h"
#include "tests/random.h"

#include <stdbool.h>

enum {
    STEPS = 40,
    STACK_LIMIT = 1024,
    VOCABULARY = 32000,
    HEAD_WIDTH = 64,
};

struct model {
    const char *name;
    size_t layers;
    size_t width;
    size_t tokens; /* in a sequence */
    size_t largest_batch;
    bool keeps_scores; /* as attention does when it is not fused */
};

struct habit {
    const char *name;
    uint64_t threshold;
    bool waits; /* for each step */
};

struct stack {
    struct {
        void *pointer;
        size_t size;
    } blocks[STACK_LIMIT];
    size_t count;
};

static hipMemPool_t pool;
static hipStream_t stream;
static size_t live_bytes;
static size_t peak_bytes;

static void push(struct stack *stack, size_t size)
{
    void **pointer = &stack->blocks[stack->count].pointer;
    stack->blocks[stack->count++].size = size;
    check(hipMallocFromPoolAsync(pointer, size, pool, stream));
    check(hipMemsetAsync(*pointer, 0, 4, stream));
    live_bytes += size;
    peak_bytes = live_bytes > peak_bytes ? live_bytes : peak_bytes;
}

static void pop(struct stack *stack)
{
    check(hipFreeAsync(stack->blocks[--stack->count].pointer, stream));
    live_bytes -= stack->blocks[stack->count].size;
}

static void push_parameters(struct stack *stack, const struct model *model, size_t bytes_each)
{
    static const size_t widths[] = {3, 1, 4, 4};
    push(stack, VOCABULARY * model->width * bytes_each);
    for (size_t i = 0; i < model->layers * 4; i++) {
        push(stack, widths[i % 4] * model->width * model->width * bytes_each);
        push(stack, widths[i % 4] * model->width * bytes_each);
    }
}

static void forward(struct stack *saved, const struct model *model, size_t batch)
{
    static const size_t widths[] = {1, 3, 1, 1, 1, 4, 4, 1};
    size_t rows = batch * model->tokens;
    for (size_t layer = 0; layer < model->layers; layer++) {
        push(saved, rows * 2 * sizeof(float));
        for (size_t i = 0; i < sizeof(widths) / sizeof(*widths); i++) {
            push(saved, rows * widths[i] * model->width * 2);
            if (widths[i] == 3 && model->keeps_scores)
                push(saved, rows * model->width / HEAD_WIDTH * model->tokens * 2);
        }
    }
    push(saved, rows * VOCABULARY * 2);
}

/* Each activation gets a gradient of its size, which lives until the next has been computed. */
static void backward(struct stack *saved)
{
    static struct stack gradients[2];
    while (saved->count > 0) {
        push(&gradients[saved->count % 2], saved->blocks[saved->count - 1].size);
        pop(saved);
        if (gradients[saved->count % 2].count > 0)
            pop(&gradients[saved->count % 2]);
    }
    pop(&gradients[1]);
}

static void train(const struct model *model, struct habit habit, uint64_t random)
{
    static struct stack lasting;
    static struct stack saved;
    hipMemPoolProps properties = {.allocType = hipMemAllocationTypePinned,
                                  .location.type = hipMemLocationTypeDevice};
    check(hipMemPoolCreate(&pool, &properties));
    check(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &habit.threshold));
    peak_bytes = 0;
    push_parameters(&lasting, model, 2);

    uint64_t at_half = 0;
    for (size_t step = 0; step < STEPS; step++) {
        at_half = step == STEPS / 2 ? counters().allocations : at_half;
        forward(&saved, model, 1 + random_below(&random, model->largest_batch));
        backward(&saved);
        /* An optimiser makes its state at its first update. */
        if (step == 0)
            push_parameters(&lasting, model, 4);
        if (habit.waits)
            check(hipStreamSynchronize(stream));
    }
    uint64_t reserved = 0;
    check(hipMemPoolGetAttribute(pool, hipMemPoolAttrReservedMemHigh, &reserved));
    printf("%s, %s\t%.0f\t%.0f\t%.1f\n", model->name, habit.name, (double)peak_bytes / (1 << 20),
           (double)reserved / (1 << 20),
           (double)(counters().allocations - at_half) * 2 / (double)STEPS);
    while (lasting.count > 0)
        pop(&lasting);
    check(hipStreamSynchronize(stream));
    check(hipMemPoolDestroy(pool));
}

int main(int argc, char **argv)
{
    static const struct model models[] = {
        {"24 layers, fused attention", 24, 1024, 512, 16, false},
        {"12 layers, saved scores", 12, 768, 1024, 12, true},
    };
    static const struct habit habits[] = {
        {"threshold 0", 0, true},
        {"no threshold", UINT64_MAX, true},
        {"never waits", 0, false},
    };
    check(hipStreamCreate(&stream));
    const size_t habit_count = sizeof(habits) / sizeof(*habits);
    for (size_t i = 0; i < sizeof(models) / sizeof(*models) * habit_count; i++) {
        if (argc <= 2 || strtoul(argv[2], NULL, 10) == i)
            train(&models[i / habit_count], habits[i % habit_count],
                  argc > 1 ? strtoull(argv[1], NULL, 10) : 1);
    }
    return EXIT_SUCCESS;
}
