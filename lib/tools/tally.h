/* Totals by name, for the summary. A tally owns a copy of its name. The caller serialises all
 * calls. */
#ifndef LIB_TOOLS_TALLY_H
#define LIB_TOOLS_TALLY_H

#include "base/compiler.h"

/* Names beyond this many share one entry, so that memory stays bounded. */
#define TALLY_LIMIT 8192

struct tally {
    const char *name;
    uint64_t count;
    uint64_t nanoseconds;
};

/* A hash table of tallies, which is empty when all zero. */
struct tallies {
    size_t count;
    struct tally others;
    struct tally slots[2 * TALLY_LIMIT];
};

/* Finds or adds the tally of that name. Tallies are never freed or moved. */
struct tally *tally_of(struct tallies *tallies, const char *name);

/* Prints the five tallies with the most time. */
void tallies_print(const struct tallies *tallies, const char *title);

#endif
