/* One AQL packet or SDMA command, from when simgpu first sees it until it retires. */
#ifndef SIMGPU_WORK_H
#define SIMGPU_WORK_H

#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa.h>
#include <simgpu/notes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "isa.h"

enum {
    MAX_CONDITIONS = 5,
};

enum work_kind {
    WORK_DISPATCH,
    WORK_BARRIER_AND,
    WORK_BARRIER_OR,
    WORK_BARRIER_VALUE,
    WORK_PM4,

    WORK_COPY,
    WORK_FILL,
    WORK_POLL,
    WORK_STORE,
    WORK_ADD,
    WORK_TIMESTAMP,
    WORK_INTERRUPT,
    WORK_NOTHING,

    WORK_UNKNOWN,
};

enum work_state {
    WORK_QUEUED,
    WORK_LAUNCHED,
    WORK_DONE,
};

/* Holds when `(*address & mask) compare reference`. */
struct condition {
    uint64_t address;
    uint64_t mask;
    int64_t reference;
    hsa_signal_condition_t compare;
    bool is_32_bit;
};

/* These are AMD's vendor packets. ROCr 5.2's headers do not declare the PM4 one. */
struct pm4_packet {
    uint16_t header;
    uint16_t format;
    uint32_t jump[4];
    uint32_t remaining_words;
    uint32_t reserved[8];
    hsa_signal_t completion_signal;
};

struct barrier_value_packet {
    uint16_t header;
    uint8_t format;
    uint8_t reserved0;
    uint32_t reserved1;
    hsa_signal_t signal;
    int64_t value;
    uint64_t mask;
    uint32_t compare;
    uint32_t reserved2;
    uint64_t reserved3[2];
    hsa_signal_t completion_signal;
};

/* The header and the completion signal are in the same place in each. */
union packet {
    uint32_t first_word;
    hsa_kernel_dispatch_packet_t dispatch;
    hsa_barrier_and_packet_t barrier;
    struct barrier_value_packet barrier_value;
    struct pm4_packet pm4;
};

_Static_assert(sizeof(union packet) == 64, "an AQL packet has 64 bytes");

/* Rows of bytes in slices, as SDMA addresses them. */
struct box {
    uint64_t address;
    uint64_t row_pitch;
    uint64_t slice_pitch;
};

struct transfer {
    struct box from; /* unused by a fill */
    struct box to;
    uint64_t row_bytes;
    uint32_t rows;
    uint32_t slices;
    uint32_t pattern; /* of a fill */
    uint64_t bytes_done;
};

struct work {
    struct work *next;
    struct queue *queue;
    enum work_kind kind;
    enum work_state state;
    uint64_t index;     /* its place in the ring: a packet index or a byte offset */
    uint64_t end_index; /* the place of what follows it */

    bool waits_for_earlier; /* the barrier bit */
    hsa_fence_scope_t acquire;
    hsa_fence_scope_t release;
    struct condition conditions[MAX_CONDITIONS];
    unsigned condition_count;
    uint64_t signal_address; /* of the value that it changes at its end, or 0 */

    union {
        union packet packet;
        struct transfer transfer;
        uint64_t operand; /* of the other SDMA commands */
    };

    bool crosses_link; /* a kernel has been seen to, in the counting mode */
    bool found_queue_idle;
    uint64_t held_since; /* 0 unless it is being held back */
    uint64_t hold_for;
    uint64_t start_ticks;
    struct isa_dispatch *dispatch;
    bool is_with_workers; /* which ran it in the last round, or will in this one */
    struct work *next_enlisted;
    struct record *record; /* what the checks know of it, or NULL */
};

static inline uint64_t signal_value_address(hsa_signal_t signal)
{
    return signal.handle + offsetof(amd_signal_t, value);
}

/* Of the signal whose value holds that address, which may be of its upper half. */
static inline uint64_t signal_handle(uint64_t value_address)
{
    return value_address / sizeof(int64_t) * sizeof(int64_t) - offsetof(amd_signal_t, value);
}

/* Enough to name work in a report, even after it has retired. */
struct work_label {
    enum work_kind kind;
    unsigned gpu;
    unsigned queue_number;
    uint64_t index;
    uint64_t kernel_descriptor;
    const char *name; /* These two are from the runtime's note, if there is one. */
    struct simgpu_origin origin;
};

struct work_label work_label(const struct work *work);

/* The two parts of a name, for the caller to free. */
char *label_noun(const struct work_label *label);
char *label_packet(const struct work_label *label);

/*
 * A name is such as `kernel "scale" (GPU 0, queue 2, packet 17)`. It is made under the lock, and
 * lasts while three more are made.
 */
const char *label_name(const struct work_label *label);
const char *work_name(const struct work *work);

bool condition_accepts(const struct condition *condition, int64_t value);

/* Fails if the address is not mapped. */
bool condition_read(unsigned gpu, const struct condition *condition, int64_t *value);

#endif
