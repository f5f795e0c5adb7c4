/* The entries of the address map, in order. Readers take no lock. */
#ifndef BASE_HSA_ADDRESS_TREE_H
#define BASE_HSA_ADDRESS_TREE_H

#include "base/hsa/allocation.h"

/* The range must not overlap another. False for lack of memory. */
bool address_tree_insert(const struct allocation *allocation);

/* A serial of zero stands for any. */
bool address_tree_remove(uintptr_t base, uint64_t serial, struct allocation *removed);

/* Copies out the entry with the greatest base that is not above `address`. */
bool address_tree_find_below(uintptr_t address, struct allocation *allocation);

/* Overwrites the entry that has the same range and serial, if there still is one. */
bool address_tree_replace(const struct allocation *allocation);

#endif
