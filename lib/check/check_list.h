/* The list that AQUILA_CHECK and aquila-run's --check take. */
#ifndef LIB_CHECK_CHECK_LIST_H
#define LIB_CHECK_CHECK_LIST_H

#include "base/text.h"

enum check {
    CHECK_MEMORY = 1,
    CHECK_INIT = 2,
    CHECK_RACE = 4,
    CHECK_LEAKS = 8,
    CHECK_ALL = 15,
};

#define CHECK_NAMES "memory, init, race and leaks"

/* Gives a set of enum check. A name after "-" is taken out, of all four if it comes first. Returns
 * false with the word that is not understood. */
bool checks_parse(const char *list, uint32_t *checks, struct text *mistake);

#endif
