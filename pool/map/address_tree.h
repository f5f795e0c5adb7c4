/* Entries of the address map that do not overlap, in order. Readers take no lock. */
#ifndef POOL_MAP_ADDRESS_TREE_H
#define POOL_MAP_ADDRESS_TREE_H

#include "pool/map/allocation.h"
#include "pool/map/records.h"
#include "pool/map/seqlock.h"

struct address_tree {
    struct seqlock changes;
    _Atomic uintptr_t root;
    struct leaf *free_leaves;
    struct branch *free_branches;
    struct records records;
    /* The tree finds a base quickly, but an address deep inside a large entry takes a search whose
     * branches are hard to predict. So each 2 MiB of addresses has a shortcut to a likely leaf. A
     * stale shortcut is harmless, since a removed leaf has no size. */
    struct leaf *_Atomic *shortcuts;
    size_t shortcut_mask;
};

/* Initialises a static tree. `shortcut_count` is a power of two. */
#define ADDRESS_TREE_INITIALIZER(shortcut_count)              \
    {.changes.lock = LOCK_INITIALIZER(LOCK_ADDRESS_MAP),      \
     .shortcuts = (struct leaf * _Atomic[shortcut_count]){0}, \
     .shortcut_mask = (shortcut_count) - 1}

/* False for lack of memory. */
bool address_tree_insert(struct address_tree *tree, const struct allocation *allocation);

/* Removes the entry at `base` if it has this serial, or whatever its serial if `serial` is zero. */
bool address_tree_remove(struct address_tree *tree, uintptr_t base, uint64_t serial,
                         struct allocation *removed);

/* Copies out the entry with the greatest base that is not above `address`. */
bool address_tree_find_below(struct address_tree *tree, uintptr_t address,
                             struct allocation *allocation);

/* Overwrites the entry that has the same range and serial, if there still is one. */
bool address_tree_replace(struct address_tree *tree, const struct allocation *allocation);

#endif
