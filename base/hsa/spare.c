#include "base/hsa/spare.h"

#include "base/hsa/memory.h"
#include "base/hsa/vram.h"
#include "base/lock.h"

#define SPARE_SIZE_LIMIT (64 * MIB)
#define SPARE_BYTES_LIMIT (128 * MIB)

enum {
    SPARE_COUNT_LIMIT = 8,
    /* ROCr needs room for queues and scratch memory at times that we cannot foresee, and may abort
     * without it. So there are spares only while this part of the GPU's memory is free. */
    ROOM_DIVISOR = 8,
    /* A look at the free memory is a call of the driver, so it holds until we have allocated this
     * part of the GPU's memory. Several processes that fill one GPU still look in time. */
    LEEWAY_DIVISOR = 64,
};

struct spares {
    struct spare list[SPARE_COUNT_LIMIT]; /* oldest first */
    size_t count;
    size_t bytes;
    size_t leeway; /* the bytes that may be allocated before the next look; zero if one is due */
};

static struct lock lock = LOCK_INITIALIZER(LOCK_SPARES);
static struct spares spares_of[AGENT_LIMIT];

static void add(struct spares *spares, struct spare spare)
{
    spares->list[spares->count++] = spare;
    spares->bytes += spare.size;
}

static struct spare remove_at(struct spares *spares, size_t index)
{
    struct spare spare = spares->list[index];
    spares->bytes -= spare.size;
    spares->count--;
    memmove(&spares->list[index], &spares->list[index + 1],
            (spares->count - index) * sizeof(spare));
    return spare;
}

static void free_all(const struct spares *spares)
{
    for (size_t i = 0; i < spares->count; i++)
        raw_free(spares->list[i].base);
}

static void look_for_room(const struct agent *agent)
{
    size_t available = 0;
    size_t total = agent_pool_size(agent, MEMORY_DEVICE);
    if (vram_available(agent, &available) || available < total / ROOM_DIVISOR) {
        (void)spares_release(agent);
        return;
    }
    lock_acquire(&lock);
    spares_of[agent->ordinal].leeway =
        min_u64(available - total / ROOM_DIVISOR, total / LEEWAY_DIVISOR);
    lock_release(&lock);
}

void spare_keep(const struct agent *agent, struct spare spare)
{
    if (spare.size > SPARE_SIZE_LIMIT) {
        raw_free(spare.base);
        return;
    }
    struct spares *spares = &spares_of[agent->ordinal];
    struct spares leaving = {0};
    lock_acquire(&lock);
    while (spares->count == SPARE_COUNT_LIMIT || spares->bytes + spare.size > SPARE_BYTES_LIMIT)
        add(&leaving, remove_at(spares, 0));
    add(spares, spare);
    bool must_look = spares->leeway == 0;
    lock_release(&lock);
    free_all(&leaving);
    if (must_look)
        look_for_room(agent);
}

void spares_note_allocation(const struct agent *agent, size_t size)
{
    struct spares *spares = &spares_of[agent->ordinal];
    lock_acquire(&lock);
    spares->leeway -= min_u64(spares->leeway, size);
    bool must_look = spares->count > 0 && spares->leeway == 0;
    lock_release(&lock);
    if (must_look)
        look_for_room(agent);
}

bool spare_take(const struct agent *agent, size_t size, struct spare *spare)
{
    struct spares *spares = &spares_of[agent->ordinal];
    lock_acquire(&lock);
    size_t after = spares->count;
    while (after > 0 && spares->list[after - 1].size != size)
        after--;
    if (after > 0)
        *spare = remove_at(spares, after - 1);
    lock_release(&lock);
    return after > 0;
}

bool spares_release(const struct agent *agent)
{
    lock_acquire(&lock);
    struct spares leaving = spares_of[agent->ordinal];
    spares_of[agent->ordinal] = (struct spares){0};
    lock_release(&lock);
    free_all(&leaving);
    return leaving.count > 0;
}
