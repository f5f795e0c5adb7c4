#include "check/blocks.h"

#include <stdlib.h>

#include "base/spans.h"
#include "base/util.h"
#include "check/notes.h"
#include "check/unwritten.h"

/* Farther away than this, a block says little about an address. */
#define NEARNESS_LIMIT GIB

/* A freed block is kept until its addresses are used again, so that a fault can name it too. */
struct noted_block {
    struct simgpu_block block;
    uint64_t spared;
};

struct arena {
    enum simgpu_arena kind;
    unsigned notes;
};

uint64_t blocks_version;

static struct spans blocks;
static struct spans arenas;

/* Narrows the stretch to the span that holds the address, or else to the gap around it. */
static void *narrow(const struct spans *spans, uint64_t address, struct block_stretch *stretch)
{
    size_t index = spans_lower_bound(spans, address);
    struct span next =
        index < spans->count ? spans->items[index] : (struct span){.start = UINT64_MAX};
    if (next.value && next.start <= address) {
        stretch->start = max_u64(stretch->start, next.start);
        stretch->end = min_u64(stretch->end, next.end);
        return next.value;
    }
    if (index > 0)
        stretch->start = max_u64(stretch->start, spans->items[index - 1].end);
    stretch->end = min_u64(stretch->end, next.start);
    return NULL;
}

struct block_stretch blocks_find(const struct work *work, uint64_t address)
{
    struct block_stretch stretch = {0, UINT64_MAX, BLOCK_UNKNOWN};
    const struct noted_block *noted = narrow(&blocks, address, &stretch);
    if (noted && !noted->block.is_freed)
        return (struct block_stretch){stretch.start, stretch.end, BLOCK_LIVE};

    const struct arena *arena = narrow(&arenas, address, &stretch);
    const struct work_note *note = notes_find(work);
    if (!arena || (arena->kind == SIMGPU_ARENA_FOR_KERNELS && (!note || note->work.name)))
        return stretch;
    stretch.state = BLOCK_OUTSIDE;
    if (noted) {
        bool is_spared = (note ? note->number : 0) < noted->spared;
        stretch.state = is_spared ? BLOCK_LIVE : BLOCK_FREED;
    }
    return stretch;
}

const struct simgpu_block *blocks_nearest(uint64_t address)
{
    size_t index = spans_lower_bound(&blocks, address);
    uint64_t past = index > 0 ? address - blocks.items[index - 1].end : UINT64_MAX;
    uint64_t before =
        index < blocks.count ? max_u64(blocks.items[index].start, address) - address : UINT64_MAX;
    if (min_u64(past, before) > NEARNESS_LIMIT)
        return NULL;
    /* Overruns are the commoner mistake, so a tie goes to the block below. */
    const struct noted_block *noted =
        blocks.items[before > 0 && past <= before ? index - 1 : index].value;
    return &noted->block;
}

bool blocks_arena_holds(uint64_t address)
{
    return spans_find(&arenas, address) != NULL;
}

static void drop_blocks(uint64_t start, uint64_t end, bool keeps_live)
{
    size_t index = spans_lower_bound(&blocks, start);
    while (index < blocks.count && blocks.items[index].start < end) {
        struct noted_block *noted = blocks.items[index].value;
        if (keeps_live && !noted->block.is_freed) {
            index++;
            continue;
        }
        free(noted);
        spans_remove(&blocks, index);
    }
}

static void add_block(const struct simgpu_block *block)
{
    struct noted_block noted = {.block = *block};
    drop_blocks(block->address, block->address + block->size, false);
    spans_insert_copy(&blocks, block->address, block->address + block->size, &noted, sizeof(noted));
    if (block->is_unwritten && (noted_checks & SIMGPU_CHECK_INIT))
        unwritten_begin(block->address, block->size);
}

static void free_blocks(const struct simgpu_block *range, uint64_t spared)
{
    for (size_t index = spans_lower_bound(&blocks, range->address);
         index < blocks.count && blocks.items[index].start < range->address + range->size;
         index++) {
        struct noted_block *noted = blocks.items[index].value;
        if (noted->block.is_freed)
            continue;
        noted->block.is_freed = true;
        noted->block.freed = range->freed;
        noted->spared = spared;
    }
}

void blocks_note(const struct simgpu_block *block, uint64_t spared)
{
    blocks_version++;
    if (block->is_freed)
        free_blocks(block, spared);
    else if (block->size > 0)
        add_block(block);
}

void blocks_note_arena(uint64_t address, uint64_t size, enum simgpu_arena kind)
{
    blocks_version++;
    const struct span *span = spans_find(&arenas, address);
    struct arena *arena =
        span && span->start == address && span->end == address + size ? span->value : NULL;
    if (kind == SIMGPU_ARENA_END) {
        if (arena && --arena->notes == 0) {
            spans_remove(&arenas, (size_t)(span - arenas.items));
            free(arena);
        }
    } else if (arena) {
        arena->notes++;
    } else if (spans_insert_copy(&arenas, address, address + size, &(struct arena){kind, 1},
                                 sizeof(struct arena))) {
        drop_blocks(address, address + size, true);
    }
}

void blocks_forget(void)
{
    blocks_version++;
    spans_free_all(&blocks);
    spans_free_all(&arenas);
}
