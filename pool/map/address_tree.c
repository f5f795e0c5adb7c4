/* A radix tree over base addresses, four bits a level, without the levels that do not branch. Its
 * depth does not depend on how many entries there are. */
#include "pool/map/address_tree.h"

#include <string.h>

enum {
    DIGIT_BITS = 4,
    FANOUT = 1 << DIGIT_BITS,
    DEPTH_LIMIT = 64 / DIGIT_BITS,
    ALLOCATION_WORDS = sizeof(struct allocation) / sizeof(uint64_t),
    SERIAL_WORD = offsetof(struct allocation, serial) / sizeof(uint64_t),
    /* The low bits of a link hold this for a leaf. For a branch they hold the shift of the digit
     * that picks its child, so that going down a level costs one cache miss. */
    LEAF_TAG = 1,
    SHORTCUTS_PER_ENTRY = 32,
};

#define SHORTCUT_SPAN (2 * MIB)

struct leaf {
    _Alignas(CACHE_LINE) _Atomic uint64_t words[ALLOCATION_WORDS]; /* base and size come first */
    struct leaf *next_free;
};

struct branch {
    _Alignas(CACHE_LINE) _Atomic uintptr_t children[FANOUT];
    _Atomic uint64_t sample;   /* a key that agrees with all below on the bits above the digit */
    _Atomic uint32_t occupied; /* a bit for each child */
    struct branch *next_free;
};

static struct leaf *as_leaf(uintptr_t link)
{
    return link & LEAF_TAG ? (struct leaf *)(link - LEAF_TAG) : NULL;
}

static uint32_t shift_of(uintptr_t link)
{
    return link % CACHE_LINE;
}

static struct branch *as_branch(uintptr_t link)
{
    return (struct branch *)(link - shift_of(link));
}

static uint32_t digit_at(uint64_t key, uint32_t shift)
{
    return (uint32_t)(key >> shift) % FANOUT;
}

static bool differ_above_digit(uint64_t a, uint64_t b, uint32_t shift)
{
    return (a ^ b) >> shift >= FANOUT;
}

static _Atomic uintptr_t *child_towards(uintptr_t branch, uint64_t key)
{
    return &as_branch(branch)->children[digit_at(key, shift_of(branch))];
}

static struct leaf *if_holding(struct leaf *leaf, uint64_t address)
{
    return leaf && address - GET(leaf->words[0]) < GET(leaf->words[1]) ? leaf : NULL;
}

static struct leaf *_Atomic *shortcut_for(struct address_tree *tree, uint64_t address)
{
    return &tree->shortcuts[address / SHORTCUT_SPAN & tree->shortcut_mask];
}

/* Descends by the address's digits alone. That finds the leaf for every base, and for most other
 * addresses. */
static ALWAYS_INLINE struct leaf *leaf_holding(struct address_tree *tree, uint64_t address)
{
    uintptr_t link = GET(tree->root);
    for (uint32_t depth = 0; link && !as_leaf(link) && depth < DEPTH_LIMIT; depth++)
        link = GET(*child_towards(link, address));
    return if_holding(as_leaf(link), address);
}

static struct leaf *last_leaf(uintptr_t link)
{
    for (uint32_t depth = 0; link && !as_leaf(link) && depth < DEPTH_LIMIT; depth++) {
        struct branch *branch = as_branch(link);
        link = GET(branch->children[highest_bit(GET(branch->occupied) | 1)]);
    }
    return as_leaf(link);
}

/* The leaf with the greatest base that is not above `address`. */
static struct leaf *leaf_at_or_below(struct address_tree *tree, uint64_t address)
{
    uintptr_t link = GET(tree->root);
    uintptr_t lower = 0; /* the nearest subtree that lies wholly below the address */
    for (uint32_t depth = 0; link && depth <= DEPTH_LIMIT; depth++) {
        struct leaf *leaf = as_leaf(link);
        if (leaf)
            return GET(leaf->words[0]) <= address ? leaf : last_leaf(lower);

        struct branch *branch = as_branch(link);
        uint64_t sample = GET(branch->sample);
        uint32_t shift = shift_of(link);
        if (differ_above_digit(sample, address, shift))
            return last_leaf(sample < address ? link : lower);

        uint32_t digit = digit_at(address, shift);
        uint32_t below = GET(branch->occupied) & ((1U << digit) - 1);
        if (below)
            lower = GET(branch->children[highest_bit(below)]);
        link = GET(branch->children[digit]);
    }
    return last_leaf(lower);
}

static ALWAYS_INLINE void read_leaf(struct leaf *leaf, struct allocation *allocation)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < ALLOCATION_WORDS; i++) {
        uint64_t word = GET(leaf->words[i]);
        memcpy((char *)allocation + i * sizeof(word), &word, sizeof(word));
    }
}

static ALWAYS_INLINE bool read_allocation(struct address_tree *tree, uintptr_t address,
                                          struct allocation *allocation)
{
    struct leaf *leaf = if_holding(GET(*shortcut_for(tree, address)), address);
    if (!leaf)
        leaf = leaf_holding(tree, address);
    if (!leaf)
        leaf = leaf_at_or_below(tree, address);
    if (leaf)
        read_leaf(leaf, allocation);
    return leaf != NULL;
}

bool address_tree_find_below(struct address_tree *tree, uintptr_t address,
                             struct allocation *allocation)
{
    for (uint32_t attempt = 0; attempt < OPTIMISTIC_ATTEMPTS; attempt++) {
        uint64_t version = seqlock_begin_read(&tree->changes);
        bool found = read_allocation(tree, address, allocation);
        if (LIKELY(seqlock_is_unchanged(&tree->changes, version)))
            return found;
    }
    lock_acquire(&tree->changes.lock);
    bool found = read_allocation(tree, address, allocation);
    lock_release(&tree->changes.lock);
    return found;
}

static void write_leaf(struct leaf *leaf, const struct allocation *allocation)
{
    uint64_t words[ALLOCATION_WORDS];
    memcpy(words, allocation, sizeof(words));
    for (size_t i = 0; i < ALLOCATION_WORDS; i++)
        PUT(leaf->words[i], words[i]);
}

static void set_child(struct branch *branch, uint32_t digit, uintptr_t link)
{
    uint32_t others = GET(branch->occupied) & ~(1U << digit);
    PUT(branch->children[digit], link);
    PUT(branch->occupied, link ? others | 1U << digit : others);
}

/* Makes a branch whose children are a new leaf and `link`. `other_key` is a sample of `link`. */
static uintptr_t fork_paths(struct address_tree *tree, uintptr_t link, uint64_t other_key,
                            uintptr_t leaf, uint64_t key)
{
    struct branch *branch = tree->free_branches;
    tree->free_branches = branch->next_free;
    uint32_t shift = highest_bit(key ^ other_key) / DIGIT_BITS * DIGIT_BITS;
    PUT(branch->sample, key);
    set_child(branch, digit_at(other_key, shift), link);
    set_child(branch, digit_at(key, shift), leaf);
    return (uintptr_t)branch + shift;
}

static void link_leaf(struct address_tree *tree, uintptr_t leaf, uint64_t key)
{
    _Atomic uintptr_t *slot = &tree->root;
    for (uintptr_t link = GET(*slot); link; link = GET(*slot)) {
        struct branch *branch = as_branch(link);
        bool is_leaf = link & LEAF_TAG;
        uint64_t other_key =
            is_leaf ? GET(((struct leaf *)(link - LEAF_TAG))->words[0]) : GET(branch->sample);
        if (is_leaf || differ_above_digit(other_key, key, shift_of(link))) {
            INVARIANT(other_key != key);
            PUT(*slot, fork_paths(tree, link, other_key, leaf, key));
            return;
        }
        uint32_t digit = digit_at(key, shift_of(link));
        slot = &branch->children[digit];
        if (!GET(*slot)) {
            set_child(branch, digit, leaf);
            return;
        }
    }
    PUT(tree->root, leaf);
}

bool address_tree_insert(struct address_tree *tree, const struct allocation *allocation)
{
    seqlock_begin_write(&tree->changes);
    if (!tree->free_leaves)
        tree->free_leaves = records_take(&tree->records, sizeof(struct leaf));
    if (!tree->free_branches)
        tree->free_branches = records_take(&tree->records, sizeof(struct branch));
    struct leaf *leaf = tree->free_branches ? tree->free_leaves : NULL;
    if (leaf) {
        tree->free_leaves = leaf->next_free;
        write_leaf(leaf, allocation);
        link_leaf(tree, (uintptr_t)leaf + LEAF_TAG, allocation->base);
        for (size_t i = 0; i < min_u64(allocation->size / SHORTCUT_SPAN, SHORTCUTS_PER_ENTRY); i++)
            PUT(*shortcut_for(tree, allocation->base + i * SHORTCUT_SPAN), leaf);
    }
    seqlock_end_write(&tree->changes);
    return leaf != NULL;
}

bool address_tree_replace(struct address_tree *tree, const struct allocation *allocation)
{
    seqlock_begin_write(&tree->changes);
    struct leaf *leaf = leaf_holding(tree, allocation->base);
    bool found = leaf && GET(leaf->words[SERIAL_WORD]) == allocation->serial;
    if (found)
        write_leaf(leaf, allocation);
    seqlock_end_write(&tree->changes);
    return found;
}

/* Removes a child of the branch at `slot`, and the branch too if that leaves it only one. */
static void unlink_child(struct address_tree *tree, _Atomic uintptr_t *slot, uint64_t key)
{
    struct branch *branch = as_branch(GET(*slot));
    set_child(branch, digit_at(key, shift_of(GET(*slot))), 0);
    uint32_t occupied = GET(branch->occupied);
    if (occupied & (occupied - 1))
        return;
    PUT(*slot, GET(branch->children[lowest_bit(occupied)]));
    set_child(branch, lowest_bit(occupied), 0);
    branch->next_free = tree->free_branches;
    tree->free_branches = branch;
}

bool address_tree_remove(struct address_tree *tree, uintptr_t base, uint64_t serial,
                         struct allocation *removed)
{
    seqlock_begin_write(&tree->changes);
    _Atomic uintptr_t *parent = NULL;
    _Atomic uintptr_t *slot = &tree->root;
    while (GET(*slot) && !as_leaf(GET(*slot))) {
        parent = slot;
        slot = child_towards(GET(*slot), base);
    }
    struct leaf *leaf = as_leaf(GET(*slot));
    bool found = leaf && GET(leaf->words[0]) == base &&
                 (serial == 0 || GET(leaf->words[SERIAL_WORD]) == serial);
    if (found) {
        if (slot == &tree->root)
            PUT(tree->root, 0);
        else
            unlink_child(tree, parent, base);
        read_leaf(leaf, removed);
        PUT(leaf->words[1], 0);
        leaf->next_free = tree->free_leaves;
        tree->free_leaves = leaf;
    }
    seqlock_end_write(&tree->changes);
    return found;
}
