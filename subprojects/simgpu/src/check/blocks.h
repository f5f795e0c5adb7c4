/* The blocks and arenas that the runtime has noted, by GPU address. All of it is under the lock. */
#ifndef SIMGPU_BLOCKS_H
#define SIMGPU_BLOCKS_H

#include <simgpu/notes.h>

struct work;

enum block_state {
    BLOCK_UNKNOWN, /* in no arena: kernargs, code, signals, or memory of another library */
    BLOCK_LIVE,
    BLOCK_FREED,
    BLOCK_OUTSIDE, /* in an arena, and in no block */
};

/* All of [start, end) is in one state. */
struct block_stretch {
    uint64_t start;
    uint64_t end;
    enum block_state state;
};

/* The stretch around `address`, by two binary searches. It holds for this work alone, and until
 * `blocks_version` changes, which is never within a kernel's step or between a transfer's rows. */
struct block_stretch blocks_find(const struct work *work, uint64_t address);
extern uint64_t blocks_version;

/* The block that holds the address, or else the nearest within reason, or NULL. */
const struct simgpu_block *blocks_nearest(uint64_t address);

bool blocks_arena_holds(uint64_t address);

void blocks_note_arena(uint64_t address, uint64_t size, enum simgpu_arena arena);

/* A freed block stays live for the work whose notes have numbers below `spared`. */
void blocks_note(const struct simgpu_block *block, uint64_t spared);

void blocks_forget(void);

#endif
