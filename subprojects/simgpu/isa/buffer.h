/* Memory reached through a buffer descriptor. */
#ifndef SIMGPU_ISA_BUFFER_H
#define SIMGPU_ISA_BUFFER_H

#include "bits.h"
#include "transfer.h"

struct buffer {
    uint64_t base;
    uint32_t stride;
    uint32_t records; /* bytes, unless the access is indexed and there is a stride */
    bool swizzled;
    uint32_t swizzle_width; /* how many records are interleaved */
    bool adds_lane;         /* to the index */
    uint32_t selectors;     /* three bits for each component of a formatted access */
    uint32_t number_format, data_format;
};

static inline struct buffer read_buffer_descriptor(const struct wave *wave, size_t reg)
{
    const uint32_t *words = &wave->sgprs[reg];
    return (struct buffer){
        .base = words[0] | (uint64_t)bits(words[1], 15, 0) << 32,
        .stride = bits(words[1], 29, 16),
        .swizzled = bit(words[1], 31),
        .records = words[2],
        .selectors = bits(words[3], 11, 0),
        .number_format = bits(words[3], 14, 12),
        .data_format = bits(words[3], 18, 15),
        .swizzle_width = 8U << bits(words[3], 22, 21),
        .adds_lane = bit(words[3], 23),
    };
}

/* Carries out `transfer` at the addresses that a MUBUF or MTBUF instruction gives. */
void isa_access_buffer(struct wave *wave, const struct instruction *inst,
                       const struct transfer *transfer);

#endif
