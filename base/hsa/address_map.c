/* A radix tree over base addresses, four bits a level, without the levels that do not branch. Its
 * depth does not depend on how many allocations there are.
 *
 * Readers check a version instead of locking. One that races with a writer may follow a stale
 * link, so nodes are recycled but never freed, and all that a reader touches is atomic. */
#include "base/hsa/address_map.h"

#include "base/lock.h"
#include "base/log.h"
#include "base/records.h"

enum {
    DIGIT_BITS = 4,
    FANOUT = 1 << DIGIT_BITS,
    DEPTH_LIMIT = 64 / DIGIT_BITS,
    ALLOCATION_WORDS = sizeof(struct allocation) / sizeof(uint64_t),
    SERIAL_WORD = offsetof(struct allocation, serial) / sizeof(uint64_t),
    REMEMBERED_REMOVALS = 256,
    /* After this many collisions with writers, a reader takes their lock. */
    OPTIMISTIC_ATTEMPTS = 4,
    /* The low bits of a link hold this for a leaf. For a branch they hold the shift of the digit
     * that picks its child, so that going down a level costs one cache miss. */
    LEAF_TAG = 1,
};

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

static struct {
    struct lock lock;
    _Atomic uint64_t version; /* odd while a writer is at work */
    _Atomic uintptr_t root;
    struct leaf *free_leaves;
    struct branch *free_branches;
    struct records records;
    uint64_t removals;
    struct allocation removed[REMEMBERED_REMOVALS];
} map = {.lock = LOCK_INITIALIZER(LOCK_ADDRESS_MAP)};

/* Every PUT is a release that pairs with the acquire of a GET. So a reader that sees any store of a
 * writer also sees the odd version before it, and tries again. On x86-64 both are plain moves. */
#define GET(field) atomic_load_explicit(&(field), memory_order_acquire)
#define PUT(field, value) atomic_store_explicit(&(field), value, memory_order_release)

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

/* Follows the address's own digits. That finds every base, and most other addresses. */
static struct leaf *leaf_holding(uint64_t address)
{
    uintptr_t link = GET(map.root);
    for (uint32_t depth = 0; link && !as_leaf(link) && depth < DEPTH_LIMIT; depth++)
        link = GET(*child_towards(link, address));
    struct leaf *leaf = as_leaf(link);
    return leaf && address - GET(leaf->words[0]) < GET(leaf->words[1]) ? leaf : NULL;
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
static struct leaf *leaf_at_or_below(uint64_t address)
{
    uintptr_t link = GET(map.root);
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

static void read_leaf(struct leaf *leaf, struct allocation *allocation)
{
    for (size_t i = 0; i < ALLOCATION_WORDS; i++) {
        uint64_t word = GET(leaf->words[i]);
        memcpy((char *)allocation + i * sizeof(word), &word, sizeof(word));
    }
}

static bool read_allocation(uintptr_t address, struct allocation *allocation)
{
    struct leaf *leaf = leaf_holding(address);
    if (!leaf)
        leaf = leaf_at_or_below(address);
    if (leaf)
        read_leaf(leaf, allocation);
    return leaf != NULL;
}

bool address_map_find_below(uintptr_t address, struct allocation *allocation)
{
    for (uint32_t attempt = 0; attempt < OPTIMISTIC_ATTEMPTS; attempt++) {
        uint64_t version = GET(map.version);
        bool found = read_allocation(address, allocation);
        if (LIKELY(version % 2 == 0 && GET(map.version) == version))
            return found;
    }
    lock_acquire(&map.lock);
    bool found = read_allocation(address, allocation);
    lock_release(&map.lock);
    return found;
}

bool address_map_find(uintptr_t address, struct allocation *allocation)
{
    return address_map_find_below(address, allocation) &&
           address - allocation->base < allocation->size;
}

/* Only a fault's message needs this, so it bisects with the search that the tree is made for. */
bool address_map_find_above(uintptr_t address, struct allocation *allocation)
{
    bool found = false;
    for (uintptr_t low = address, high = UINTPTR_MAX; low < high;) {
        struct allocation candidate;
        uintptr_t middle = high - (high - low) / 2;
        if (address_map_find_below(middle, &candidate) && candidate.base > low) {
            *allocation = candidate;
            found = true;
            high = candidate.base - 1;
        } else {
            low = middle;
        }
    }
    return found;
}

bool address_map_find_freed(uintptr_t address, struct allocation *allocation)
{
    bool found = false;
    lock_acquire(&map.lock);
    for (uint64_t age = 1; age <= min_u64(map.removals, REMEMBERED_REMOVALS) && !found; age++) {
        const struct allocation *removed = &map.removed[(map.removals - age) % REMEMBERED_REMOVALS];
        found = address - removed->base < removed->size;
        if (found)
            *allocation = *removed;
    }
    lock_release(&map.lock);
    return found;
}

uint64_t allocation_take_serials(uint64_t count)
{
    static _Atomic uint64_t taken;
    return atomic_fetch_add_explicit(&taken, count, memory_order_relaxed) + 1;
}

static void write_leaf(struct leaf *leaf, const struct allocation *allocation)
{
    uint64_t words[ALLOCATION_WORDS];
    memcpy(words, allocation, sizeof(words));
    for (size_t i = 0; i < ALLOCATION_WORDS; i++)
        PUT(leaf->words[i], words[i]);
}

static void advance_version(void)
{
    PUT(map.version, GET(map.version) + 1);
}

static void set_child(struct branch *branch, uint32_t digit, uintptr_t link)
{
    uint32_t others = GET(branch->occupied) & ~(1U << digit);
    PUT(branch->children[digit], link);
    PUT(branch->occupied, link ? others | 1U << digit : others);
}

/* A new branch above `link`, whose keys resemble `other_key`, and a new leaf. */
static uintptr_t fork_paths(uintptr_t link, uint64_t other_key, uintptr_t leaf, uint64_t key)
{
    struct branch *branch = map.free_branches;
    map.free_branches = branch->next_free;
    uint32_t shift = highest_bit(key ^ other_key) / DIGIT_BITS * DIGIT_BITS;
    PUT(branch->sample, key);
    set_child(branch, digit_at(other_key, shift), link);
    set_child(branch, digit_at(key, shift), leaf);
    return (uintptr_t)branch + shift;
}

static void link_leaf(uintptr_t leaf, uint64_t key)
{
    _Atomic uintptr_t *slot = &map.root;
    for (uintptr_t link = GET(*slot); link; link = GET(*slot)) {
        struct branch *branch = as_branch(link);
        bool is_leaf = link & LEAF_TAG;
        uint64_t other_key =
            is_leaf ? GET(((struct leaf *)(link - LEAF_TAG))->words[0]) : GET(branch->sample);
        if (is_leaf || differ_above_digit(other_key, key, shift_of(link))) {
            INVARIANT(other_key != key);
            PUT(*slot, fork_paths(link, other_key, leaf, key));
            return;
        }
        uint32_t digit = digit_at(key, shift_of(link));
        slot = &branch->children[digit];
        if (!GET(*slot)) {
            set_child(branch, digit, leaf);
            return;
        }
    }
    PUT(map.root, leaf);
}

hipError_t address_map_insert(const struct allocation *allocation)
{
    lock_acquire(&map.lock);
    if (!map.free_leaves)
        map.free_leaves = records_take(&map.records, sizeof(struct leaf));
    if (!map.free_branches)
        map.free_branches = records_take(&map.records, sizeof(struct branch));
    struct leaf *leaf = map.free_branches ? map.free_leaves : NULL;
    if (leaf) {
        map.free_leaves = leaf->next_free;
        advance_version();
        write_leaf(leaf, allocation);
        link_leaf((uintptr_t)leaf + LEAF_TAG, allocation->base);
        advance_version();
    }
    lock_release(&map.lock);
    return leaf ? hipSuccess : fail_no_host_memory();
}

bool address_map_set_trait(uintptr_t address, enum allocation_trait trait, bool value)
{
    struct allocation allocation;
    lock_acquire(&map.lock);
    bool found =
        read_allocation(address, &allocation) && address - allocation.base < allocation.size;
    if (found) {
        allocation.traits =
            (uint8_t)(value ? allocation.traits | trait : allocation.traits & ~trait);
        advance_version();
        write_leaf(leaf_at_or_below(address), &allocation);
        advance_version();
    }
    lock_release(&map.lock);
    return found;
}

/* Removes a child of the branch at `slot`, and the branch too if that leaves it only one. */
static void unlink_child(_Atomic uintptr_t *slot, uint64_t key)
{
    struct branch *branch = as_branch(GET(*slot));
    set_child(branch, digit_at(key, shift_of(GET(*slot))), 0);
    uint32_t occupied = GET(branch->occupied);
    if (occupied & (occupied - 1))
        return;
    PUT(*slot, GET(branch->children[lowest_bit(occupied)]));
    set_child(branch, lowest_bit(occupied), 0);
    branch->next_free = map.free_branches;
    map.free_branches = branch;
}

/* A serial of zero stands for any. */
static bool remove_leaf(uintptr_t base, uint64_t serial)
{
    lock_acquire(&map.lock);
    _Atomic uintptr_t *parent = NULL;
    _Atomic uintptr_t *slot = &map.root;
    while (GET(*slot) && !as_leaf(GET(*slot))) {
        parent = slot;
        slot = child_towards(GET(*slot), base);
    }
    struct leaf *leaf = as_leaf(GET(*slot));
    bool found = leaf && GET(leaf->words[0]) == base &&
                 (serial == 0 || GET(leaf->words[SERIAL_WORD]) == serial);
    if (found) {
        advance_version();
        if (parent)
            unlink_child(parent, base);
        else
            PUT(map.root, 0);
        advance_version();
        read_leaf(leaf, &map.removed[map.removals++ % REMEMBERED_REMOVALS]);
        leaf->next_free = map.free_leaves;
        map.free_leaves = leaf;
    }
    lock_release(&map.lock);
    return found;
}

bool address_map_remove(uintptr_t base)
{
    return remove_leaf(base, 0);
}

bool address_map_remove_same(const struct allocation *allocation)
{
    return remove_leaf(allocation->base, allocation->serial);
}
