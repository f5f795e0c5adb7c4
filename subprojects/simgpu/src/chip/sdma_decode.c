/* Reading the commands of SDMA 4.4. */
#include <inttypes.h>

#include "base/counters.h"
#include "base/report.h"
#include "base/util.h"
#include "chip/sdma.h"

enum {
    MAX_SDMA_WORDS = 13,
    OP_NOP = 0,
    OP_COPY = 1,
    OP_FENCE = 5,
    OP_TRAP = 6,
    OP_POLL = 8,
    OP_ATOMIC = 10,
    OP_FILL = 11,
    OP_TIMESTAMP = 13,

    COPY_LINEAR = 0,
    COPY_RECTANGLE = 4,
    TIMESTAMP_GLOBAL = 2,
    POLL_ALWAYS = 0,
    POLL_EQUAL = 3,
    ATOMIC_ADD_64 = 47,
    FILL_WORDS = 2,
};

static struct box decode_box(const uint32_t *words, unsigned element_shift)
{
    struct box box = {
        .row_pitch = (bit_field(words[3], 13, 19) + UINT64_C(1)) << element_shift,
        .slice_pitch = (bit_field(words[4], 0, 28) + UINT64_C(1)) << element_shift,
    };
    box.address =
        join_words(words[0], words[1]) + ((uint64_t)bit_field(words[2], 0, 14) << element_shift) +
        bit_field(words[2], 16, 14) * box.row_pitch + bit_field(words[3], 0, 11) * box.slice_pitch;
    return box;
}

/* Each decoder returns the command's length in words, or 0 if it does not know the command. */
static unsigned decode_copy(const uint32_t *words, struct work *work)
{
    work->kind = WORK_COPY;
    if (bit_field(words[0], 8, 8) == COPY_LINEAR) {
        work->transfer = (struct transfer){
            .from.address = join_words(words[3], words[4]),
            .to.address = join_words(words[5], words[6]),
            .row_bytes = bit_field(words[1], 0, 30) + UINT64_C(1),
            .rows = 1,
            .slices = 1,
        };
        return 7;
    }
    unsigned element_shift = bit_field(words[0], 29, 3);
    work->transfer = (struct transfer){
        .from = decode_box(&words[1], element_shift),
        .to = decode_box(&words[6], element_shift),
        .row_bytes = (bit_field(words[11], 0, 14) + UINT64_C(1)) << element_shift,
        .rows = bit_field(words[11], 16, 14) + 1,
        .slices = bit_field(words[12], 0, 11) + 1,
    };
    return bit_field(words[0], 8, 8) == COPY_RECTANGLE ? 13 : 0;
}

static unsigned decode_fill(const uint32_t *words, struct work *work)
{
    work->kind = WORK_FILL;
    work->transfer = (struct transfer){
        .to.address = join_words(words[1], words[2]),
        .pattern = words[3],
        .row_bytes = (bit_field(words[4], 2, 28) + UINT64_C(1)) * sizeof(uint32_t),
        .rows = 1,
        .slices = 1,
    };
    return bit_field(words[0], 30, 2) == FILL_WORDS ? 5 : 0;
}

static unsigned decode_poll(const uint32_t *words, struct work *work)
{
    uint32_t function = bit_field(words[0], 28, 3);
    if (!bit_field(words[0], 31, 1)) {
        /* ROCr's way to flush the host data path, which is not modelled. */
        work->kind = WORK_NOTHING;
        return function == POLL_ALWAYS ? 6 : 0;
    }
    work->kind = WORK_POLL;
    work->conditions[work->condition_count++] = (struct condition){
        .address = join_words(words[1], words[2]),
        .reference = words[3],
        .mask = words[4],
        .compare = HSA_SIGNAL_CONDITION_EQ,
        .is_32_bit = true,
    };
    return function == POLL_EQUAL ? 6 : 0;
}

static unsigned decode(const uint32_t *words, struct work *work)
{
    switch (bit_field(words[0], 0, 8)) {
    case OP_NOP:
        work->kind = WORK_NOTHING;
        return 1 + bit_field(words[0], 16, 14);
    case OP_COPY:
        return decode_copy(words, work);
    case OP_FILL:
        return decode_fill(words, work);
    case OP_POLL:
        return decode_poll(words, work);
    case OP_FENCE:
        work->kind = WORK_STORE;
        work->signal_address = join_words(words[1], words[2]);
        work->operand = words[3];
        return 4;
    case OP_ATOMIC:
        work->kind = WORK_ADD;
        work->signal_address = join_words(words[1], words[2]);
        work->operand = join_words(words[3], words[4]);
        return bit_field(words[0], 25, 7) == ATOMIC_ADD_64 ? 8 : 0;
    case OP_TIMESTAMP:
        work->kind = WORK_TIMESTAMP;
        work->operand = join_words(words[1], words[2]);
        return bit_field(words[0], 8, 8) == TIMESTAMP_GLOBAL ? 3 : 0;
    case OP_TRAP:
        work->kind = WORK_INTERRUPT;
        work->operand = bit_field(words[1], 0, 28);
        return 2;
    default:
        return 0;
    }
}

static void count(const struct work *work)
{
    if (work->kind != WORK_COPY && work->kind != WORK_FILL)
        return;
    counters.sdma_copies += work->kind == WORK_COPY;
    counters.sdma_fills += work->kind == WORK_FILL;
    counters.sdma_bytes += work->transfer.row_bytes * work->transfer.rows * work->transfer.slices;
}

bool sdma_fetch(struct queue *queue)
{
    uint64_t first = queue->fetched;
    /* Pairs with ROCr's release of the write index, which follows the commands. */
    uint64_t end = atomic_load_explicit(queue->write_index, memory_order_acquire);
    const uint32_t *ring = queue->ring;
    while (queue->fetched < end && !queue->stopped) {
        uint32_t words[MAX_SDMA_WORDS] = {0};
        uint64_t available = (end - queue->fetched) / sizeof(uint32_t);
        for (uint64_t i = 0; i < min_u64(available, MAX_SDMA_WORDS); i++)
            words[i] = ring[(queue->fetched / sizeof(uint32_t) + i) % (queue->ring_size / 4)];

        struct work work = {.queue = queue, .index = queue->fetched, .waits_for_earlier = true};
        unsigned length = decode(words, &work);
        if (length == 0 || length > available) {
            report("unsupported: SDMA command 0x%08x (GPU %u, queue %u, offset %" PRIu64 ")",
                   words[0], queue->setup.gpu, queue->number, queue->fetched);
            queue->stopped = true;
            break;
        }
        work.end_index = work.index + length * sizeof(uint32_t);
        count(&work);
        queue_append(queue, &work);
    }
    return queue->fetched != first;
}
