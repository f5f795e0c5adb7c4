/* What the files of graph memory share.
 *
 * A *space* is all that one graph allocates on one device. An allocation gets offsets in it when
 * its node is added (layout.h), and so an address, since *windows* show the space at fixed
 * addresses. The memory behind the offsets is a list of *chunks*, which a launch chooses and maps
 * (backing.c). Spaces that cannot be in use together have the same chunks mapped.
 *
 * Without virtual memory, a window is a block of the heap, and there are no chunks. */
#ifndef GRAPH_MEMORY_SPACE_H
#define GRAPH_MEMORY_SPACE_H

#include "graph/memory/graph_alloc.h"
#include "graph/memory/layout.h"

/* ROCr maps a chunk only whole. Large chunks save mappings, and those of one SPACE_PAGE fill the
 * gaps. The last chunk of a space may be a smaller power of two. */
#define LARGE_CHUNK_SHIFT 25
#define LARGE_CHUNK ((size_t)1 << LARGE_CHUNK_SHIFT)

/* A device's graph memory. Its lock guards all its spaces, with their windows and allocations. */
struct graph_memory {
    _Alignas(CACHE_LINE) struct lock lock;
    struct heap *heap;
    uint64_t peers;             /* other GPUs for which every new space is mapped */
    struct pointer_map windows; /* by base */
    struct list spaces;
    struct list abandoned; /* spaces without references, whose last launch may be pending */
    _Atomic bool has_abandoned;
    struct list allocated;
    struct list chunks[LARGE_CHUNK_SHIFT + 1]; /* those without pins, by their size's logarithm */
    uint64_t search;                           /* counts the searches among the chunks */
    uint64_t bytes_in_heap;
    uint64_t statistics[hipGraphMemAttrReservedMemHigh + 1];
};

extern struct graph_memory graph_memories[AGENT_LIMIT];

struct window {
    struct space *space;
    struct window *older;
    uintptr_t base;
    size_t size;
    struct vmem_range range;
    struct graph_alloc *newest_alloc;
    size_t piece_count;
    struct piece pieces[]; /* what it shows, one after another */
};

/* A part of a space that one chunk backs. */
struct chunk_slot {
    struct piece piece;
    struct chunk *chunk;  /* for the latest launch */
    struct chunk *mapped; /* differs from `chunk` while a remap is pending */
    uintptr_t *addresses; /* in each window that shows the slot */
    size_t address_count;
};

struct backing {
    struct chunk_slot *slots; /* in order of offset */
    size_t count;
    uintptr_t *addresses;
    uint64_t version; /* the space's, when the slots were planned */
    bool is_whole;    /* each slot has a chunk, which is mapped or will be in time */
    bool is_own;      /* and no other space has used any of them since */
};

struct space {
    struct graph_memory *memory;
    struct list link;
    struct list among_abandoned;
    uint32_t references; /* one for each task, and for each allocation that is allocated */
    uint32_t graph_id;
    struct space *next_in_graph;
    uint64_t version; /* counts its nodes */
    struct layout layout;
    struct window *newest_window;
    struct window *main_window; /* the latest that shows the space from its start */
    struct pointer_map by_base; /* the newest allocation at each address */
    uint64_t gpus;              /* for which it is mapped */
    struct backing backing;
    /* All work that uses the space precedes `last_launch`, or a point of one of the `freed`. */
    struct point last_launch;
    struct list freed;
    bool is_launching;
    uint64_t search; /* the one that found `is_followed` */
    bool is_followed;
};

struct graph_alloc {
    struct window *window;
    struct graph_alloc *older;         /* in its window */
    struct graph_alloc *older_at_base; /* in its space */
    uintptr_t base;
    size_t size;
    struct piece piece; /* unless its window has several */
    uint64_t serial;
    bool has_free_node;
    bool is_kept; /* its own graph does not free it */
    bool is_allocated;
    bool pins_chunks;
    struct list among_allocated;
    struct list among_freed;
    struct point freed_at;
};

static inline struct space *space_of(const struct graph_alloc *alloc)
{
    return alloc->window->space;
}

static inline bool space_is_virtual(const struct space *space)
{
    return space->layout.style == LAYOUT_VIRTUAL;
}

static inline const struct piece *pieces_of(const struct graph_alloc *alloc, size_t *count)
{
    *count = alloc->window->piece_count;
    return *count > 1 ? alloc->window->pieces : &alloc->piece;
}

/* Each current figure is followed by its high mark. `change` may be negative. */
static inline void graph_memory_count(struct graph_memory *memory, hipGraphMemAttributeType current,
                                      uint64_t change)
{
    uint64_t *figure = &memory->statistics[current];
    figure[0] += change;
    figure[1] = max_u64(figure[0], figure[1]);
}

/* Callers of the functions below hold the lock of the device's graph memory. */

hipError_t space_create(struct graph_memory *memory, uint32_t graph_id, struct space **space);

/* Without references, a space is destroyed as soon as its work is seen to be complete. */
void space_release(struct space *space);

/* Maps the space for `gpus` too, now and from now on. */
hipError_t space_share(struct space *space, uint64_t gpus);

/* Whether all work that uses the space is complete, or precedes what `follower` is given next.
 * `follower` may be NULL. If the answer is no, markers are sent so that it can change. */
bool space_is_followed(const struct space *space, struct timeline *follower);

/* Marks the allocation, and counts it. Call backing_update_pins afterwards. */
void graph_alloc_set_allocated(struct graph_alloc *alloc, bool is_allocated);

/* Ends an allocation outside its own graph. Its memory may be in use until `last_use`. */
void graph_alloc_end(struct graph_alloc *alloc, struct point last_use);

/* The error for a free of what no launch has left allocated. */
hipError_t graph_alloc_fail_unallocated(const void *address);

/* Finds or makes the window for a fit of a virtual space, and gives the allocation's address. */
hipError_t window_show(struct space *space, const struct fit *fit, struct window **window,
                       uintptr_t *address);

/* Adds a block of the heap to a space that is not virtual. */
hipError_t window_take_from_heap(struct space *space, size_t size);
hipError_t window_share_block(const struct window *window, uint64_t gpus);
void window_destroy(struct window *window);

/* Plans the slots for the space as it is now. Its work is complete, and nothing is pinned. */
hipError_t backing_plan(struct space *space);
void backing_finish(struct space *space);

/* The index of the first slot that ends above `offset`. */
size_t backing_slot_at(const struct backing *backing, uint64_t offset);

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument names a new variable. */
#define for_each_slot_of(slot, backing, part)                                                  \
    for (struct chunk_slot *slot = &(backing)->slots[backing_slot_at(backing, (part).offset)]; \
         slot < &(backing)->slots[(backing)->count] &&                                         \
         slot->piece.offset < (part).offset + (part).size;                                     \
         slot++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Gives each slot a chunk that the next work of `taker` may use. The space `is_launching`, and
 * `taker` follows its work. If that work is complete, the chunks are mapped at once. Otherwise
 * `remap`, unless it receives NULL, is for a call of backing_remap in the taker's order. */
struct remap;
hipError_t backing_claim(struct space *space, struct timeline *taker, struct remap **remap);

/* A host call, which takes the lock itself, and frees `remap`. */
void backing_remap(void *remap, hipError_t status);

hipError_t backing_share(const struct space *space, uint64_t gpus);

/* While an allocation is allocated between launches, no other space may take its chunks. */
void backing_update_pins(struct graph_alloc *alloc);

/* Unmaps and frees the chunks that nothing is using, and says whether there were any. */
bool backing_trim(struct graph_memory *memory);

#endif
