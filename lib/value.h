/* Stream-ordered writes of one word, and waits for one. */
#ifndef LIB_VALUE_H
#define LIB_VALUE_H

#include "lib/memory.h"

/* An aligned word of 4 or 8 bytes, in memory that the stream's GPU can reach. */
struct word {
    struct range range;
    size_t size;
};

struct word_condition {
    uint32_t test; /* hipStreamWaitValueGte or one of its kin */
    uint64_t value;
    uint64_t mask;
};

/* Whoever sees the value also sees the results of the stream's earlier work. */
hipError_t value_write(struct stream *stream, const struct word *word, uint64_t value);

/* Parks the stream, and a service thread polls. A wait on the GPU would block a hardware queue,
 * which the writer may need. */
hipError_t value_wait(struct stream *stream, const struct word *word,
                      struct word_condition condition);

#endif
