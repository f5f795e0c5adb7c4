/* The hooks through which lib/check/ sees memory come and go, and how it wants blocks laid out. */
#ifndef BASE_CHECKER_H
#define BASE_CHECKER_H

#include "base/compiler.h"

#include <aquila/hip/error.h>

struct allocation;
struct module;
struct point;
struct stream;

/* What stands between blocks. With either kind, freed blocks also go into quarantine. */
enum margins {
    MARGINS_NONE,
    MARGINS_RED_ZONES,   /* RED_ZONE bytes follow each block, and a page surrounds each slab */
    MARGINS_GUARD_PAGES, /* each block has a slab to itself, which ends at an unmapped page */
};

#define RED_ZONE 1024
#define QUARANTINE_BYTES (256 * MIB)

/* All that the driver has mapped for a slab. */
struct pages {
    uintptr_t start;
    size_t size;
};

/* What a free comes after: the points, of which a stream gives its own. With none, nothing. */
struct free_order {
    struct stream *stream;
    const struct point *points;
    size_t count;
};

struct checker {
    /* These three run only with margins, and under the locks of heaps and pools. */
    void (*obtained)(struct pages pages);
    void (*leaving)(struct pages pages);
    void (*left)(struct pages pages);

    /* `stream` is the one that the block is ordered in, or NULL. */
    void (*allocated)(const struct allocation *block, struct stream *stream);
    /* Returns whether it has taken the free over, and then gives the result. It takes over only
     * blocks of heaps and pools, and managed memory. */
    bool (*frees)(const struct allocation *block, struct free_order order, hipError_t *error);
    /* A graph allocates `size` bytes at the start of a heap's block, or with zero frees them. It
     * does so at the stream's present end, or with NULL now. */
    hipError_t (*graph_changes)(uintptr_t base, size_t size, struct stream *stream);
    /* The program has named a range that lies in no one block. Returns whether it is in or near a
     * block, and has been reported. `verb` is such as "reads". */
    bool (*misuses)(uintptr_t address, size_t size, const char *verb);
    /* Empties the quarantine, and says whether a failed allocation is worth another try. */
    bool (*make_room)(bool waits_for_gpus);

    void (*loaded)(const struct module *module);
    void (*unloading)(const struct module *module);
};

/* These are set before the runtime counts as started. `memory_is_watched` stands for the checker
 * or the recorder, so that the quickest calls test one word for both. */
extern const struct checker *checker;
extern enum margins margins;
extern bool memory_is_watched;

static inline void checker_note_block(const struct allocation *block)
{
    if (UNLIKELY(checker))
        checker->allocated(block, NULL);
}

/* For the calls by which a program asks for its memory back. */
static inline void checker_trim(void)
{
    if (margins)
        (void)checker->make_room(false);
}

/* For memory that is about to go, and whose free the checker never takes over. */
static inline void checker_note_removal(const struct allocation *block)
{
    if (UNLIKELY(checker))
        (void)checker->frees(block, (struct free_order){0}, NULL);
}

#endif
