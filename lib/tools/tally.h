/* Totals by name, for the summary. They also keep the names. The caller serialises all calls. */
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

/* Zero is empty. */
struct tallies {
    size_t count;
    struct tally others;
    struct tally slots[2 * TALLY_LIMIT];
};

/* The entry lasts for good. */
struct tally *tally_of(struct tallies *tallies, const char *name);

/* Prints the few that took longest. */
void tallies_print(const struct tallies *tallies, const char *title);

#endif
