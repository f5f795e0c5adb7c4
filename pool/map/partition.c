#include "pool/map/partition.h"

enum {
    /* A node is split when it gets this many entries. */
    FULL = PARTITION_SLOTS - 1,
    /* A node below the root has at least SPARSE entries. Two nodes merge if they have at most
     * MERGE_LIMIT. */
    SPARSE = 8,
    MERGE_LIMIT = 24,
    /* With SPARSE entries in each node, one more level would take more than 2^32 cells. */
    LEVEL_LIMIT = 11,
    /* A cut may split a node at each level, and an opening takes one. */
    RESERVED_NODES = LEVEL_LIMIT + 1,
    SEARCH_STRIDE = 4,
};

/* One level of the way to a cell. Index 0 of a path is its leaf. */
struct path_step {
    struct partition_node *node;
    size_t index;
};

static struct partition_node *child_at(const struct partition_node *node, size_t index)
{
    return (struct partition_node *)GET(node->words[index]);
}

static bool has_at_least(const struct partition_node *node, size_t count)
{
    return GET(node->starts[count - 1]) != PARTITION_UNUSED;
}

static void return_node(struct partition_store *store, struct partition_node *node)
{
    PUT(node->words[0], (uintptr_t)store->spare);
    store->spare = node;
    store->spare_count++;
}

static struct partition_node *take_node(struct partition_store *store)
{
    struct partition_node *node = store->spare;
    store->spare = child_at(node, 0);
    store->spare_count--;
    for (uint32_t i = 0; i < PARTITION_SLOTS; i++)
        PUT(node->starts[i], PARTITION_UNUSED);
    return node;
}

bool partition_reserve(struct partition_store *store)
{
    while (UNLIKELY(store->spare_count < RESERVED_NODES)) {
        struct partition_node *node = records_take(&store->records, sizeof(*node));
        if (!node)
            return false;
        return_node(store, node);
    }
    return true;
}

void partition_store_finish(struct partition_store *store)
{
    records_finish(&store->records);
    *store = (struct partition_store){0};
}

/* The last entry that starts at or below `start`. Counting has no branch to mispredict. Whatever a
 * racing reader sees, the result is a slot. */
static ALWAYS_INLINE size_t index_of(const struct partition_node *node, uint32_t start)
{
    size_t strides = 0;
#pragma GCC unroll 8
    for (uint32_t i = SEARCH_STRIDE; i < PARTITION_SLOTS; i += SEARCH_STRIDE)
        strides += GET(node->starts[i]) <= start;
    size_t first = strides * SEARCH_STRIDE;
    size_t index = first;
#pragma GCC unroll 4
    for (uint32_t i = 1; i < SEARCH_STRIDE; i++)
        index += GET(node->starts[first + i]) <= start;
    return index;
}

static uint32_t start_of(const struct partition *partition, uintptr_t address)
{
    return (uint32_t)min_u64((address - GET(partition->base)) / PARTITION_GRANULE,
                             PARTITION_UNUSED - 1);
}

/* A reader passes the seqlock's version, which is checked before each child is followed: after a
 * change, the word that was read may be no pointer at all. */
static ALWAYS_INLINE struct cell search(const struct partition *partition, uintptr_t address,
                                        const uint64_t *version)
{
    if (address - GET(partition->base) >= GET(partition->size))
        return (struct cell){0};
    uint32_t start = start_of(partition, address);
    struct partition_node *node = GET(partition->root);
    for (uint32_t level = GET(partition->height); level > 0; level--) {
        node = child_at(node, index_of(node, start));
        if (version && UNLIKELY(!seqlock_is_unchanged(&partition->changes, *version)))
            return (struct cell){0};
        /* Prefetching the words lets their cache miss overlap with that of the starts. */
        for (size_t i = 0; i < MERGE_LIMIT; i += CACHE_LINE / sizeof(uint64_t))
            __builtin_prefetch((const void *)&node->words[i]);
    }
    return (struct cell){node, index_of(node, start)};
}

struct cell partition_find(const struct partition *partition, uintptr_t address)
{
    return search(partition, address, NULL);
}

static ALWAYS_INLINE bool sight(const struct partition *partition, struct cell cell,
                                struct cell_sighting *sighting)
{
    if (cell.leaf)
        *sighting = (struct cell_sighting){cell_address(partition, cell), cell_word(cell),
                                           cell_bookmark(cell)};
    return cell.leaf != NULL;
}

bool partition_read(struct partition *partition, uintptr_t address, struct cell_sighting *sighting)
{
    for (uint32_t attempt = 0; attempt < OPTIMISTIC_ATTEMPTS; attempt++) {
        uint64_t version = seqlock_begin_read(&partition->changes);
        bool found = sight(partition, search(partition, address, &version), sighting);
        if (LIKELY(seqlock_is_unchanged(&partition->changes, version)))
            return found;
    }
    lock_acquire(&partition->changes.lock);
    bool found = sight(partition, partition_find(partition, address), sighting);
    lock_release(&partition->changes.lock);
    return found;
}

struct cell partition_next_leaf(const struct partition *partition, struct cell cell)
{
    uint32_t start = GET(cell.leaf->starts[cell.index]);
    struct partition_node *node = GET(partition->root);
    struct partition_node *next = NULL; /* the node after it, on the same level */
    for (uint32_t level = GET(partition->height); level > 0; level--) {
        size_t index = index_of(node, start);
        if (has_at_least(node, index + 2))
            next = child_at(node, index + 1);
        else if (next)
            next = child_at(next, 0);
        node = child_at(node, index);
    }
    return (struct cell){next, 0};
}

/* Returns the level of the root. */
static uint32_t trace_path(const struct partition *partition, uint32_t start,
                           struct path_step *path)
{
    struct partition_node *node = GET(partition->root);
    uint32_t height = GET(partition->height);
    for (uint32_t level = height; level > 0; level--) {
        path[level] = (struct path_step){node, index_of(node, start)};
        node = child_at(node, path[level].index);
    }
    path[0] = (struct path_step){node, index_of(node, start)};
    return height;
}

static void put_entry(struct partition_node *node, size_t index, uint32_t start, uint64_t word)
{
    PUT(node->starts[index], start);
    PUT(node->words[index], word);
}

static ALWAYS_INLINE void insert_entry(struct partition_node *node, size_t index, uint32_t start,
                                       uint64_t word)
{
    for (uint32_t displaced = GET(node->starts[index]); displaced != PARTITION_UNUSED;
         displaced = GET(node->starts[++index])) {
        uint64_t displaced_word = GET(node->words[index]);
        put_entry(node, index, start, word);
        start = displaced;
        word = displaced_word;
    }
    put_entry(node, index, start, word);
}

static ALWAYS_INLINE void remove_entry(struct partition_node *node, size_t index)
{
    for (; GET(node->starts[index + 1]) != PARTITION_UNUSED; index++)
        put_entry(node, index, GET(node->starts[index + 1]), GET(node->words[index + 1]));
    PUT(node->starts[index], PARTITION_UNUSED);
}

/* Two neighbours get half of their entries each, or `left` gets all if they are few. If `right` is
 * expected to grow, it gets the least that it may. */
static void share_entries(struct partition_node *left, struct partition_node *right,
                          bool will_right_grow)
{
    struct partition_node *nodes[] = {left, right};
    uint32_t starts[2 * PARTITION_SLOTS];
    uint64_t words[2 * PARTITION_SLOTS];
    uint32_t count = 0;
    for (size_t side = 0; side < ARRAY_LENGTH(nodes); side++) {
        for (uint32_t i = 0; has_at_least(nodes[side], i + 1); i++, count++) {
            starts[count] = GET(nodes[side]->starts[i]);
            words[count] = GET(nodes[side]->words[i]);
            PUT(nodes[side]->starts[i], PARTITION_UNUSED);
        }
    }
    uint32_t kept = count <= MERGE_LIMIT ? count
                    : will_right_grow    ? count - SPARSE
                                         : (count + 1) / 2;
    for (uint32_t i = 0; i < count; i++)
        put_entry(i < kept ? left : right, i < kept ? i : i - kept, starts[i], words[i]);
}

static void set_root(struct partition *partition, struct partition_node *root, uint32_t height)
{
    PUT(partition->root, root);
    PUT(partition->height, height);
}

static struct partition_node *make_root(struct partition_store *store, uint64_t first_word)
{
    struct partition_node *root = take_node(store);
    put_entry(root, 0, 0, first_word);
    return root;
}

/* Splits the full leaf that holds `start`, and each node above that this fills. */
static COLD void split_nodes(struct partition *partition, struct partition_store *store,
                             uint32_t start)
{
    struct path_step path[LEVEL_LIMIT];
    uint32_t height = trace_path(partition, start, path);
    for (uint32_t level = 0; level <= height && has_at_least(path[level].node, FULL); level++) {
        if (level == height) {
            path[level + 1] = (struct path_step){make_root(store, (uintptr_t)path[level].node), 0};
            set_root(partition, path[level + 1].node, level + 1);
        }
        struct partition_node *right = take_node(store);
        /* A range is mostly cut from its start on, which would leave every node half empty. */
        share_entries(path[level].node, right, path[level].index >= FULL - 2);
        insert_entry(path[level + 1].node, path[level + 1].index + 1, GET(right->starts[0]),
                     (uintptr_t)right);
    }
}

uintptr_t partition_cut(struct partition *partition, struct partition_store *store,
                        struct cell cell, uintptr_t address, uint64_t word)
{
    INVARIANT(partition_can_cut(partition, address));
    INVARIANT(address - cell_address(partition, cell) - 1 < cell_size(partition, cell) - 1);
    uint32_t start = start_of(partition, address);
    seqlock_begin_write(&partition->changes);
    insert_entry(cell.leaf, cell.index + 1, start, word);
    if (UNLIKELY(has_at_least(cell.leaf, FULL)))
        split_nodes(partition, store, start);
    seqlock_end_write(&partition->changes);
    return cell_bookmark(cell) + 1;
}

static COLD void refill_child(struct path_step parent, struct partition_store *store)
{
    size_t second = parent.index > 0 ? parent.index : 1;
    struct partition_node *right = child_at(parent.node, second);
    share_entries(child_at(parent.node, second - 1), right, false);
    if (has_at_least(right, 1)) {
        PUT(parent.node->starts[second], GET(right->starts[0]));
    } else {
        remove_entry(parent.node, second);
        return_node(store, right);
    }
}

/* Removes the cell after the one that holds `address`. */
static COLD void remove_next(struct partition *partition, struct partition_store *store,
                             uintptr_t address)
{
    struct path_step path[LEVEL_LIMIT];
    struct cell next = partition_next(partition, partition_find(partition, address));
    uint32_t height = trace_path(partition, GET(next.leaf->starts[next.index]), path);
    remove_entry(path[0].node, path[0].index);
    for (uint32_t level = 1; level <= height; level++) {
        const struct partition_node *child = path[level - 1].node;
        PUT(path[level].node->starts[path[level].index], GET(child->starts[0]));
        if (UNLIKELY(!has_at_least(child, SPARSE)))
            refill_child(path[level], store);
    }
    struct partition_node *root = GET(partition->root);
    if (UNLIKELY(height > 0 && !has_at_least(root, 2))) {
        set_root(partition, child_at(root, 0), height - 1);
        return_node(store, root);
    }
}

void partition_join(struct partition *partition, struct partition_store *store, struct cell cell,
                    size_t count)
{
    uintptr_t address = cell_address(partition, cell);
    /* A leaf with more entries than this holds the next cell, and can lose it without merging. */
    size_t least = max_u64(GET(partition->height) > 0 ? SPARSE : 0, cell.index + 1);
    seqlock_begin_write(&partition->changes);
    for (; count > 0 && has_at_least(cell.leaf, least + 1); count--)
        remove_entry(cell.leaf, cell.index + 1);
    for (; count > 0; count--)
        remove_next(partition, store, address);
    seqlock_end_write(&partition->changes);
}

uintptr_t partition_open(struct partition *partition, struct partition_store *store, uintptr_t base,
                         size_t size, uint64_t word)
{
    /* A recycled partition keeps its lock, since a late reader may be using it. */
    if (!GET(partition->root))
        lock_init(&partition->changes.lock, LOCK_PARTITION);
    seqlock_begin_write(&partition->changes);
    set_root(partition, make_root(store, word), 0);
    PUT(partition->base, base);
    PUT(partition->size, size);
    seqlock_end_write(&partition->changes);
    return cell_bookmark((struct cell){GET(partition->root), 0});
}

void partition_close(struct partition *partition, struct partition_store *store)
{
    INVARIANT(!has_at_least(GET(partition->root), 2));
    seqlock_begin_write(&partition->changes);
    PUT(partition->size, 0);
    return_node(store, GET(partition->root));
    seqlock_end_write(&partition->changes);
}
