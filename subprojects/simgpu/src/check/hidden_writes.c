#include "check/hidden_writes.h"

#include <stdlib.h>
#include <string.h>

#include "base/model.h"
#include "base/page_map.h"
#include "check/byte_set.h"

/* Beyond this much the cache evicts, as a real one would. */
#define CAPACITY_PAGES (64 * MIB / PAGE_BYTES)

struct copy {
    struct byte_set written;
    struct byte_set cached; /* accessed since the invalidation of that number */
    uint64_t invalidations;
    struct copy *next_hiding;
    unsigned char *host;
    _Alignas(16) unsigned char bytes[PAGE_BYTES];
};

struct cache {
    struct page_map copies;
    struct copy *hiding; /* those that have been written */
    uint64_t invalidations;
};

static struct cache caches[MAX_GPUS];

static struct copy *find_copy(struct cache *cache, unsigned char *host_page)
{
    struct copy *copy = page_map_get(&cache->copies, (uintptr_t)host_page);
    if (!copy) {
        copy = must_calloc(1, sizeof(*copy));
        copy->host = host_page;
        page_map_add(&cache->copies, (uintptr_t)host_page, copy);
    }
    return copy;
}

void *hidden_page(unsigned gpu, void *host_page)
{
    return find_copy(&caches[gpu], host_page)->bytes;
}

/* Exact to the byte, because the rest of the page is the host's to use meanwhile. */
static void copy_runs(unsigned char *to, const unsigned char *from, const struct byte_set *set,
                      bool member, unsigned start, unsigned end)
{
    while (start < end) {
        unsigned first = byte_set_find(set, start, end, member);
        if (first == end)
            return;
        start = byte_set_find(set, first, end, !member);
        memcpy(to + first, from + first, start - first);
    }
}

/* The first byte in [start, end) that is cached, clean and out of date, or `end`. */
static unsigned find_stale(const struct copy *copy, unsigned start, unsigned end)
{
    unsigned first = byte_set_find(&copy->cached, start, end, true);
    if (first == end || memcmp(copy->bytes + first, copy->host + first, end - first) == 0)
        return end;
    for (unsigned i = first; i < end; i++) {
        if (copy->bytes[i] != copy->host[i] && byte_set_find(&copy->cached, i, i + 1, true) == i &&
            byte_set_find(&copy->written, i, i + 1, false) == i)
            return i;
    }
    return end;
}

unsigned hidden_prepare(unsigned gpu, void *host, unsigned size, bool writes)
{
    struct cache *cache = &caches[gpu];
    unsigned start = (unsigned)((uintptr_t)host % PAGE_BYTES);
    unsigned end = start + size;
    struct copy *copy = find_copy(cache, (unsigned char *)host - start);
    if (copy->invalidations != cache->invalidations) {
        copy->invalidations = cache->invalidations;
        byte_set_clear(&copy->cached);
    }
    unsigned first_clean = byte_set_find(&copy->written, start, end, false);
    unsigned stale = writes ? end : find_stale(copy, first_clean, end);
    copy_runs(copy->bytes, copy->host, &copy->written, false, first_clean, end);
    byte_set_add(&copy->cached, start, end);

    if (writes) {
        if (byte_set_is_empty(&copy->written)) {
            copy->next_hiding = cache->hiding;
            cache->hiding = copy;
        }
        byte_set_add(&copy->written, start, end);
    }
    return stale - start;
}

void hidden_invalidate(unsigned gpu)
{
    caches[gpu].invalidations++;
}

void hidden_reveal(unsigned gpu, const void *host, uint64_t size)
{
    for (struct copy **link = &caches[gpu].hiding; *link;) {
        struct copy *copy = *link;
        if ((uintptr_t)copy->host - (uintptr_t)host >= size) {
            link = &copy->next_hiding;
            continue;
        }
        struct byte_set *written = &copy->written;
        copy_runs(copy->host, copy->bytes, written, true, written->start, written->end);
        byte_set_clear(written);
        *link = copy->next_hiding;
    }
}

void hidden_reveal_all(unsigned gpu)
{
    hidden_reveal(gpu, NULL, UINT64_MAX);
}

static void destroy_copy(void *value)
{
    struct copy *copy = value;
    byte_set_clear(&copy->written);
    byte_set_clear(&copy->cached);
    free(copy);
}

static void drop_copies(struct cache *cache)
{
    page_map_remove_range(&cache->copies, 0, UINT64_MAX, destroy_copy);
    cache->hiding = NULL;
}

void hidden_evict_if_full(unsigned gpu)
{
    if (caches[gpu].copies.count <= CAPACITY_PAGES)
        return;
    hidden_reveal_all(gpu);
    drop_copies(&caches[gpu]);
}

void hidden_forget(void)
{
    for (unsigned gpu = 0; gpu < MAX_GPUS; gpu++)
        drop_copies(&caches[gpu]);
}
