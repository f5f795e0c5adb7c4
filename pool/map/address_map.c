#include "pool/map/address_map.h"

#include "pool/map/address_tree.h"

enum {
    REMEMBERED_REMOVALS = 256,
    /* This many shortcuts cover 64 GiB. Only the pages of those in use cost memory. */
    OWN_SHORTCUTS = 1 << 15,
};

/* A program may unmap memory that it has registered, and the addresses may then become ours. So
 * registrations lie apart, and our own memory comes first. */
static struct address_tree own = ADDRESS_TREE_INITIALIZER(OWN_SHORTCUTS);
static struct address_tree registered = ADDRESS_TREE_INITIALIZER(1);

static struct {
    struct lock lock;
    uint64_t count;
    struct allocation newest[REMEMBERED_REMOVALS];
} removals = {.lock = LOCK_INITIALIZER(LOCK_ADDRESS_MAP)};

uint64_t allocation_take_serials(uint64_t count)
{
    static _Atomic uint64_t taken;
    return atomic_fetch_add_explicit(&taken, count, memory_order_relaxed) + 1;
}

static struct address_tree *tree_for(const struct allocation *allocation)
{
    return allocation->origin == ORIGIN_REGISTERED ? &registered : &own;
}

hipError_t address_map_insert(const struct allocation *allocation)
{
    return address_tree_insert(tree_for(allocation), allocation) ? hipSuccess
                                                                 : fail_no_host_memory();
}

/* Turns a slab's entry into the allocation that one of its cells stands for, if there is one. */
static bool apply_label(const struct cell_sighting *cell, struct allocation *entry)
{
    size_t size = address_map_label_size(cell->word);
    if (size == 0)
        return false;
    entry->base = cell->address;
    entry->size = size;
    entry->bookmark = cell->bookmark;
    entry->serial = cell->word >> LABEL_SERIAL_SHIFT;
    if (cell->word & LABEL_SYNCHRONOUS)
        entry->traits |= TRAIT_SYNCHRONOUS;
    return true;
}

static ALWAYS_INLINE bool find_own(uintptr_t address, struct allocation *allocation)
{
    struct cell_sighting cell;
    return address_tree_find_below(&own, address, allocation) &&
           (!(allocation->traits & TRAIT_LABELLED) ||
            (partition_read(allocation->partition, address, &cell) &&
             apply_label(&cell, allocation))) &&
           allocation_holds(allocation, address);
}

bool address_map_find_registered(uintptr_t address, struct allocation *allocation)
{
    return address_tree_find_below(&registered, address, allocation) &&
           allocation_holds(allocation, address);
}

bool address_map_find(uintptr_t address, struct allocation *allocation)
{
    return find_own(address, allocation) || address_map_find_registered(address, allocation);
}

static bool find_label_below(uintptr_t address, struct allocation *entry)
{
    struct cell_sighting cell;
    for (address = min_u64(address, entry->base + entry->size - 1);
         allocation_holds(entry, address) && partition_read(entry->partition, address, &cell);
         address = cell.address - 1) {
        if (apply_label(&cell, entry))
            return true;
    }
    return false;
}

static bool find_own_below(uintptr_t address, struct allocation *allocation)
{
    for (; address_tree_find_below(&own, address, allocation); address = allocation->base - 1) {
        if (!(allocation->traits & TRAIT_LABELLED) || find_label_below(address, allocation))
            return true;
    }
    return false;
}

bool address_map_find_below(uintptr_t address, struct allocation *allocation)
{
    struct allocation registration;
    bool found = find_own_below(address, allocation);
    if (!address_tree_find_below(&registered, address, &registration))
        return found;
    if (!found || registration.base > allocation->base)
        *allocation = registration;
    return true;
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

static bool ends_above(const struct allocation *allocation, uintptr_t address)
{
    return allocation->base + allocation->size > address;
}

bool address_map_find_claim(uintptr_t base, size_t size, struct allocation *claim)
{
    uintptr_t last = base + size - 1;
    return (find_own_below(last, claim) && ends_above(claim, base)) ||
           (address_tree_find_below(&own, last, claim) && ends_above(claim, base)) ||
           (address_tree_find_below(&registered, last, claim) && ends_above(claim, base));
}

/* The caller holds the lock of the block's pool. Its copy of the block may be stale. */
static ALWAYS_INLINE struct cell find_labelled_cell(const struct allocation *block)
{
    uint64_t label = address_map_label(block->size, block->serial);
    struct cell cell = partition_revisit(block->partition, block->base, block->bookmark, label);
    return cell.leaf && (cell_word(cell) & ~(uint64_t)LABEL_SYNCHRONOUS) == label
               ? cell
               : (struct cell){0};
}

bool address_map_set_synchronous(struct allocation allocation, bool value)
{
    if (!(allocation.traits & TRAIT_LABELLED)) {
        allocation.traits =
            (uint8_t)((allocation.traits & ~TRAIT_SYNCHRONOUS) | (value ? TRAIT_SYNCHRONOUS : 0));
        return address_tree_replace(tree_for(&allocation), &allocation);
    }
    struct cell cell = find_labelled_cell(&allocation);
    if (cell.leaf)
        cell_set_word(cell, address_map_label(allocation.size, allocation.serial) |
                                (value ? LABEL_SYNCHRONOUS : 0));
    return cell.leaf != NULL;
}

void address_map_remember_freed(const struct allocation *allocation)
{
    lock_acquire(&removals.lock);
    removals.newest[removals.count++ % REMEMBERED_REMOVALS] = *allocation;
    lock_release(&removals.lock);
}

static bool remove_entry(struct address_tree *tree, uintptr_t base, uint64_t serial)
{
    struct allocation removed;
    bool found = address_tree_remove(tree, base, serial, &removed);
    /* A remembered slab would hide the remembered blocks that lay in it. */
    if (found && !(removed.traits & TRAIT_LABELLED))
        address_map_remember_freed(&removed);
    return found;
}

bool address_map_remove(uintptr_t base)
{
    return remove_entry(&own, base, 0);
}

bool address_map_remove_same(const struct allocation *allocation)
{
    INVARIANT(!(allocation->traits & TRAIT_LABELLED));
    return remove_entry(tree_for(allocation), allocation->base, allocation->serial);
}

struct cell address_map_remove_block(const struct allocation *block)
{
    if (!(block->traits & TRAIT_LABELLED))
        return address_map_remove_same(block) ? partition_find(block->partition, block->base)
                                              : (struct cell){0};
    struct cell cell = find_labelled_cell(block);
    if (LIKELY(cell.leaf))
        cell_set_word(cell, address_map_label(0, 0));
    return cell;
}

bool address_map_find_freed(uintptr_t address, struct allocation *allocation)
{
    bool found = false;
    lock_acquire(&removals.lock);
    for (uint64_t age = 1; age <= min_u64(removals.count, REMEMBERED_REMOVALS) && !found; age++) {
        const struct allocation *removed =
            &removals.newest[(removals.count - age) % REMEMBERED_REMOVALS];
        found = allocation_holds(removed, address);
        if (found)
            *allocation = *removed;
    }
    lock_release(&removals.lock);
    return found;
}
