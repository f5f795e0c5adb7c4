/* A range of addresses that is cut into cells, each with one word of its user's.
 *
 * It is a B+ tree of 12 bytes an entry, so that the cells of a large pool stay in the processor's
 * caches, and a cell lies beside its neighbours. Its height depends on this one range alone: 64 MiB
 * of the smallest cells take at most 6 levels.
 *
 * Any thread may call partition_read. The owner serialises the other calls. */
#ifndef POOL_MAP_PARTITION_H
#define POOL_MAP_PARTITION_H

#include "pool/map/records.h"
#include "pool/map/seqlock.h"

/* A cut's offset in the range is a multiple of the granule, and less than the limit. */
#define PARTITION_GRANULE 256
#define PARTITION_CUT_LIMIT ((size_t)UINT32_MAX * PARTITION_GRANULE)

#define PARTITION_SLOTS 32
/* The start of an unused slot, which is above any other. A node's last slot is always unused. */
#define PARTITION_UNUSED UINT32_MAX

/* `starts` are offsets in granules, in ascending order. In a leaf, `words` are the cells' words.
 * Above the leaves each word points to a child, and its start is that of the child's first entry.
 * In a spare node, words[0] points to the next spare. */
struct partition_node {
    _Alignas(CACHE_LINE) _Atomic uint32_t starts[PARTITION_SLOTS];
    _Atomic uint64_t words[PARTITION_SLOTS];
};

/* Zero is a closed partition. A reader may arrive late, so it is recycled and never freed. */
struct partition {
    struct seqlock changes;
    struct partition_node *_Atomic root;
    _Atomic uintptr_t base;
    _Atomic size_t size;     /* zero while it is closed */
    _Atomic uint32_t height; /* of the root above the leaves */
};

/* The nodes for any number of partitions with one owner. Zero is empty. */
struct partition_store {
    struct partition_node *spare;
    size_t spare_count;
    struct records records;
};

/* Where a cell lies, until its partition is next cut or joined. A null leaf means no cell. */
struct cell {
    struct partition_node *leaf;
    size_t index;
};

/* What a reader saw at one moment. */
struct cell_sighting {
    uintptr_t address;
    uint64_t word;
    uintptr_t bookmark;
};

/* Sets aside the nodes for one partition_open and one partition_cut. */
bool partition_reserve(struct partition_store *store);

/* Every partition must have been closed, and no reader may be left. */
void partition_store_finish(struct partition_store *store);

/* Opens a partition of one cell, and returns that cell's bookmark. */
uintptr_t partition_open(struct partition *partition, struct partition_store *store, uintptr_t base,
                         size_t size, uint64_t word);

/* The partition must be one cell again. */
void partition_close(struct partition *partition, struct partition_store *store);

/* Finds the cell that holds `address`, if any does. Only the owner may call it. */
struct cell partition_find(const struct partition *partition, uintptr_t address);

/* Copies out the cell that holds `address`, if any does. Any thread may call it. */
bool partition_read(struct partition *partition, uintptr_t address, struct cell_sighting *sighting);

/* Splits `cell` at `address`. The upper part gets `word`, and its bookmark is returned. */
uintptr_t partition_cut(struct partition *partition, struct partition_store *store,
                        struct cell cell, uintptr_t address, uint64_t word);

/* Extends `cell` over the `count` cells that follow it. */
void partition_join(struct partition *partition, struct partition_store *store, struct cell cell,
                    size_t count);

/* For partition_next: the first cell of the next leaf. */
struct cell partition_next_leaf(const struct partition *partition, struct cell cell);

static inline size_t partition_size(const struct partition *partition)
{
    return GET(partition->size);
}

static inline bool partition_can_cut(const struct partition *partition, uintptr_t address)
{
    return address - GET(partition->base) < PARTITION_CUT_LIMIT;
}

static inline bool cell_is_used(struct cell cell)
{
    return GET(cell.leaf->starts[cell.index]) != PARTITION_UNUSED;
}

static inline uint64_t cell_word(struct cell cell)
{
    return GET(cell.leaf->words[cell.index]);
}

/* This is a single store, which cannot mislead a reader, so the seqlock's version stays. */
static inline void cell_set_word(struct cell cell, uint64_t word)
{
    PUT(cell.leaf->words[cell.index], word);
}

static inline uintptr_t cell_address(const struct partition *partition, struct cell cell)
{
    return GET(partition->base) + (size_t)GET(cell.leaf->starts[cell.index]) * PARTITION_GRANULE;
}

static inline struct cell partition_previous(const struct partition *partition, struct cell cell)
{
    if (LIKELY(cell.index > 0))
        return (struct cell){cell.leaf, cell.index - 1};
    return GET(cell.leaf->starts[0]) == 0
               ? (struct cell){0}
               : partition_find(partition, cell_address(partition, cell) - 1);
}

static inline struct cell partition_next(const struct partition *partition, struct cell cell)
{
    struct cell next = {cell.leaf, cell.index + 1};
    if (LIKELY(cell_is_used(next)))
        return next;
    return GET(partition->height) == 0 ? (struct cell){0} : partition_next_leaf(partition, cell);
}

static inline size_t cell_size(const struct partition *partition, struct cell cell)
{
    struct cell next = partition_next(partition, cell);
    uintptr_t end =
        next.leaf ? cell_address(partition, next) : GET(partition->base) + GET(partition->size);
    return end - cell_address(partition, cell);
}

/* A bookmark says where a cell was. It is safe to revisit for as long as the store exists. */
static inline uintptr_t cell_bookmark(struct cell cell)
{
    return (uintptr_t)cell.leaf + cell.index;
}

/* Finds the cell that starts at `address`, with no search if it is still at its bookmark and has
 * `word`. No cell of another partition in the store may have both that word and that offset. */
static inline struct cell partition_revisit(const struct partition *partition, uintptr_t address,
                                            uintptr_t bookmark, uint64_t word)
{
    /* If the slot has become unused, its address matches that of no cell. */
    size_t index = bookmark % PARTITION_SLOTS;
    struct cell cell = {(struct partition_node *)(bookmark - index), index};
    return LIKELY(cell_word(cell) == word && cell_address(partition, cell) == address)
               ? cell
               : partition_find(partition, address);
}

#endif
