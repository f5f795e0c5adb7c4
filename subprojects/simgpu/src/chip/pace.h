/* The liberties that hardware may take, as the seed chooses them. Seed 0 takes none. */
#ifndef SIMGPU_PACE_H
#define SIMGPU_PACE_H

#include <stdbool.h>
#include <stdint.h>

#include "chip/work.h"

enum read_index_policy {
    READ_INDEX_EXACT,
    READ_INDEX_EARLY, /* passes a kernel before it has run */
    READ_INDEX_LATE,  /* trails several packets behind */
};

struct pace {
    bool overlaps; /* packets without the barrier bit run at once, and finish in any order */
    bool starts_before_doorbell;
    enum read_index_policy read_index;
};

extern struct pace pace;

void pace_start(void);

/* How many instructions a kernel runs, or bytes a transfer moves, before others have a turn. */
uint64_t pace_instructions(void);
uint64_t pace_bytes(void);

/* Whether a queue that could run sits this round out. */
bool pace_skips_turn(void);

/* For the interpreter's choice of waves. */
uint64_t pace_dispatch_seed(void);

/* Decides, at its launch, whether work is held back. */
void pace_launch(struct work *work);
bool pace_holds(struct work *work);

/* The host has published work, so it has not yet stopped to wait. */
void pace_host_is_busy(void);

#endif
