/* Host memory that kernels may use. A block is *exposed* from when its address is seen in a
 * kernel's arguments, in an upload or in another exposed block, until it is freed. Its *shadow* is
 * a copy of what a replay has there. */
#ifndef LIB_RECORD_SHADOWS_H
#define LIB_RECORD_SHADOWS_H

#include "lib/record/recording.h"
#include "pool/map/allocation.h"

/* Whether the allocation is host memory that a replay has too. */
static inline bool is_recorded_host_memory(const struct allocation *allocation)
{
    return allocation_is_on_host(allocation) && allocation->origin != ORIGIN_RESERVED &&
           allocation->origin != ORIGIN_FOREIGN;
}

/* These take the GPUs' addresses of host memory that comes and goes. Forgetting also drops
 * every block that has been freed, which must be done before any is read. */
void shadows_note_memory(uintptr_t address, size_t size);
void shadows_forget_memory(uintptr_t address, size_t size);

void shadows_expose(const struct allocation *block);

/* Exposes the blocks that the bytes point to. A GPU sees the first byte at `address`. */
void shadows_search(struct bytes bytes, uintptr_t address);

bool shadows_exist(void);
bool shadows_include(const struct allocation *block);

/* Whether blocks were exposed whose contents are yet to be recorded. */
bool shadows_have_new(void);
void shadows_record_new(void);

/* Until shadows_thaw, changes are sought in a copy of the memory that shadows_freeze makes. */
void shadows_freeze(void);
void shadows_thaw(void);

bool shadows_differ(void);

/* A hash of all the shadows, or of the memory that they follow. */
uint64_t shadows_fingerprint(bool of_shadows);

/* These take the changes for the host's. */
void shadows_record_changes(void);
void shadows_record_beside_work(bool is_final);

/* Records each short change as a FLAG, and leaves it to be found again. */
void shadows_offer_flags(void);

/* Takes the changes for the GPUs'. */
void shadows_take_results(void);

/* A replay runs at another pace, so results are hashed only once all their work is complete. */
void shadows_hash_results(void);

#endif
