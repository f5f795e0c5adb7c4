/* The blocks that are allocated or in quarantine, with their origins, by the address for GPUs. */
#ifndef LIB_CHECK_LEDGER_H
#define LIB_CHECK_LEDGER_H

#include "base/fifo.h"
#include "lib/check/state.h"

struct ledger_entry {
    struct simgpu_block block;
    uint64_t serial;
    bool is_programs; /* The program must free it. */
    bool has_margins; /* The bytes next to it are never the host's own memory. */
};

/* It takes the place of any that it overlaps. Without memory, the block only goes unlisted. */
void ledger_put(const struct ledger_entry *entry);

/* Gives the entry that overlaps the range, or else one of the nearest within `reach`. */
bool ledger_find(uintptr_t address, size_t size, size_t reach, struct ledger_entry *entry);

/* Removes the entries that overlap the range. With `only_freed`, it stops at one that is live. */
void ledger_remove(uintptr_t address, size_t size, bool only_freed);

/* Adds the struct simgpu_block of each that the program has yet to free. False for lack of memory.
 */
bool ledger_list_unfreed(struct fifo *blocks);

#endif
