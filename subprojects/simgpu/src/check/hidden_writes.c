#include "check/hidden_writes.h"

#include <stdlib.h>
#include <string.h>

#include "base/model.h"
#include "base/page_map.h"
#include "check/byte_set.h"

/* Beyond this much the cache evicts, as a real one would. */
#define CAPACITY_PAGES (64 * MIB / PAGE_BYTES)

struct copy {
    _Alignas(16) unsigned char bytes[PAGE_BYTES];
    struct copy *next;
    unsigned char *host;
    struct byte_set written;
};

struct cache {
    struct page_map copies;
    struct copy *hiding; /* each had hidden writes when it was last tidied */
    struct copy *untidy;
};

static struct cache caches[MAX_GPUS];

static struct copy *find_copy(struct cache *cache, unsigned char *host_page)
{
    struct copy *copy = page_map_get(&cache->copies, (uintptr_t)host_page);
    if (!copy) {
        copy = must_calloc(1, sizeof(*copy));
        copy->host = host_page;
        copy->next = cache->untidy;
        cache->untidy = copy;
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

void hidden_prepare(unsigned gpu, void *host, unsigned size, bool writes)
{
    unsigned start = (unsigned)((uintptr_t)host % PAGE_BYTES);
    struct copy *copy = find_copy(&caches[gpu], (unsigned char *)host - start);
    copy_runs(copy->bytes, copy->host, &copy->written, false, start, start + size);
    if (writes)
        byte_set_add(&copy->written, start, start + size);
}

static void reveal_between(struct cache *cache, uintptr_t start, uintptr_t end)
{
    while (cache->hiding) {
        struct copy *copy = cache->hiding;
        cache->hiding = copy->next;
        copy->next = cache->untidy;
        cache->untidy = copy;
    }
    for (struct copy *copy = cache->untidy; copy; copy = copy->next) {
        if ((uintptr_t)copy->host < start || (uintptr_t)copy->host >= end)
            continue;
        struct byte_set *written = &copy->written;
        copy_runs(copy->host, copy->bytes, written, true, written->start, written->end);
        byte_set_clear(written);
    }
}

void hidden_reveal(unsigned gpu, const void *host, uint64_t size)
{
    reveal_between(&caches[gpu], (uintptr_t)host, (uintptr_t)host + size);
}

void hidden_reveal_all(unsigned gpu)
{
    reveal_between(&caches[gpu], 0, UINTPTR_MAX);
}

void hidden_tidy(unsigned gpu)
{
    struct cache *cache = &caches[gpu];
    if (cache->copies.count > CAPACITY_PAGES)
        hidden_reveal_all(gpu);
    while (cache->untidy) {
        struct copy *copy = cache->untidy;
        cache->untidy = copy->next;
        if (byte_set_is_empty(&copy->written)) {
            page_map_remove(&cache->copies, (uintptr_t)copy->host);
            free(copy);
        } else {
            copy->next = cache->hiding;
            cache->hiding = copy;
        }
    }
}

static void destroy_copy(void *value)
{
    byte_set_clear(&((struct copy *)value)->written);
    free(value);
}

void hidden_forget(void)
{
    for (unsigned gpu = 0; gpu < MAX_GPUS; gpu++) {
        page_map_remove_range(&caches[gpu].copies, 0, UINT64_MAX, destroy_copy);
        caches[gpu].hiding = NULL;
        caches[gpu].untidy = NULL;
    }
}
