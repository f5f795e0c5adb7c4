/* The three address spaces. A function that meets a fault fails the wave. */
#ifndef SIMGPU_ISA_ACCESS_H
#define SIMGPU_ISA_ACCESS_H

#include "inspector.h"
#include "transfer.h"

/* Lane i works on the GPU address `addresses[i]`. */
void isa_access_global(struct wave *wave, const struct transfer *transfer,
                       const uint64_t *addresses, uint64_t lanes);

/* Lane i works on the offset `addresses[i]` in its workgroup's LDS. */
void isa_access_lds(struct wave *wave, const struct transfer *transfer, const uint64_t *addresses,
                    uint64_t lanes);

/* How many VGPRs an instruction on LDS writes. */
size_t isa_lds_result_registers(const struct opcode *row);

/*
 * Finishes a load whose destination is LDS. Lane i's dword goes to M0 + the offset + 4 i, and three
 * or four dwords go to M0 + the offset + 16 i.
 */
void isa_store_planes_to_lds(struct wave *wave, const struct instruction *inst,
                             const uint32_t *planes);

/* Memory in which the lanes' dwords are interleaved, as in scratch. */
struct swizzled {
    uint64_t base;
    uint32_t bias;      /* added after swizzling, modulo 2^32 */
    uint32_t row_bytes; /* from one of a lane's dwords to its next */
    bool is_private;
    uint32_t columns[LANES]; /* where each lane's first dword is */
    uint32_t offsets[LANES]; /* as each lane sees its own bytes */
};

void isa_access_swizzled(struct wave *wave, const struct transfer *transfer,
                         const struct swizzled *memory, uint64_t lanes);

/* Reads or writes one range on behalf of the whole wave. */
bool isa_access_range(struct wave *wave, enum isa_access access, enum isa_scope scope,
                      uint64_t address, void *data, size_t size);

/* Reads before any wave exists. A fault ends the dispatch, with `what` in the message. */
bool isa_read_for_launch(struct isa_dispatch *dispatch, const char *what, uint64_t address,
                         void *data, size_t size);

/* Runs a cache instruction. */
void isa_operate_cache(struct wave *wave, enum isa_cache_op op, enum isa_scope scope);

#endif
