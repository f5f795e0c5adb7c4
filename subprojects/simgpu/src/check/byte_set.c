#include "check/byte_set.h"

#include <stdlib.h>

#include "base/util.h"

enum {
    WORD_BITS = 64,
    WORDS = PAGE_BYTES / WORD_BITS,
};

/* The bits of word `index` that lie in [start, end), which must reach into it. */
static uint64_t word_mask(unsigned index, unsigned start, unsigned end)
{
    uint64_t mask = UINT64_MAX;
    if (start / WORD_BITS == index)
        mask <<= start % WORD_BITS;
    if (end / WORD_BITS == index)
        mask &= (UINT64_C(1) << (end % WORD_BITS)) - 1;
    return mask;
}

static void set_bits(uint64_t *bits, unsigned start, unsigned end)
{
    for (unsigned i = start / WORD_BITS; i * WORD_BITS < end; i++)
        bits[i] |= word_mask(i, start, end);
}

static void spell_out(struct byte_set *set)
{
    if (set->bits)
        return;
    set->bits = must_calloc(WORDS, sizeof(uint64_t));
    set_bits(set->bits, set->start, set->end);
    set->start = 0;
    set->end = PAGE_BYTES;
}

void byte_set_add_any(struct byte_set *set, unsigned start, unsigned end)
{
    if (byte_set_is_empty(set)) {
        *set = (struct byte_set){.start = (uint16_t)start, .end = (uint16_t)end};
        return;
    }
    if (start > set->end || end < set->start)
        spell_out(set);
    if (set->bits)
        set_bits(set->bits, start, end);
    set->start = (uint16_t)min_u64(set->start, start);
    set->end = (uint16_t)max_u64(set->end, end);
}

void byte_set_clear(struct byte_set *set)
{
    free(set->bits);
    *set = (struct byte_set){0};
}

void byte_set_subtract(struct byte_set *set, const struct byte_set *other)
{
    unsigned start = (unsigned)max_u64(set->start, other->start);
    unsigned end = (unsigned)min_u64(set->end, other->end);
    if (start >= end)
        return;
    if (!other->bits && start == set->start && end == set->end) {
        byte_set_clear(set);
        return;
    }
    spell_out(set);
    for (unsigned i = start / WORD_BITS; i * WORD_BITS < end; i++)
        set->bits[i] &= ~(other->bits ? other->bits[i] : word_mask(i, start, end));
    if (byte_set_find(set, set->start, set->end, true) == set->end)
        byte_set_clear(set);
}

unsigned byte_set_find(const struct byte_set *set, unsigned start, unsigned end, bool member)
{
    if (!set->bits) {
        bool inside = start >= set->start && start < set->end;
        if (inside == member)
            return start;
        if (inside)
            return (unsigned)min_u64(set->end, end);
        return start < set->start ? (unsigned)min_u64(set->start, end) : end;
    }
    for (unsigned i = start / WORD_BITS; i * WORD_BITS < end; i++) {
        uint64_t found = (member ? set->bits[i] : ~set->bits[i]) & word_mask(i, start, end);
        if (found)
            return i * WORD_BITS + (unsigned)__builtin_ctzll(found);
    }
    return end;
}
