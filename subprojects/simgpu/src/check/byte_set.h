/* A set of the bytes of one page. It is a plain interval for as long as it can be. */
#ifndef SIMGPU_BYTE_SET_H
#define SIMGPU_BYTE_SET_H

#include <stdbool.h>
#include <stdint.h>

/* A zeroed set is empty. Offsets are within the page, and `end` is exclusive. */
struct byte_set {
    uint16_t start;
    uint16_t end;
    uint64_t *bits; /* NULL if the set is [start, end); otherwise those span the page */
};

static inline bool byte_set_is_empty(const struct byte_set *set)
{
    return set->start == set->end;
}

void byte_set_add_any(struct byte_set *set, unsigned start, unsigned end);

/* The bits of [start, end) in their word, which must be one word. */
static inline uint64_t byte_set_mask(unsigned start, unsigned end)
{
    return UINT64_MAX >> (64 - (end - start)) << start % 64;
}

static inline void byte_set_add(struct byte_set *set, unsigned start, unsigned end)
{
    if (set->bits && start / 64 == (end - 1) / 64)
        set->bits[start / 64] |= byte_set_mask(start, end);
    else
        byte_set_add_any(set, start, end);
}

void byte_set_subtract(struct byte_set *set, const struct byte_set *other);
void byte_set_clear(struct byte_set *set);

/* The first offset in [start, end) that is, or is not, in the set. Returns `end` if none is. */
unsigned byte_set_find(const struct byte_set *set, unsigned start, unsigned end, bool member);

#endif
