#include "check/hidden_writes.h"

#include <stdlib.h>
#include <string.h>

#include "base/model.h"
#include "base/page_map.h"

/* Beyond this much the cache evicts, as a real one would. */
#define CAPACITY_PAGES (64 * MIB / PAGE_BYTES)

/*
 * Copies lie in blocks that mirror the host's addresses, so that one window serves a wave whose
 * lanes are far apart. Only the pages in use take memory.
 */
#define BLOCK_BYTES (32 * MIB)

enum {
    PAGE_LINES = PAGE_BYTES / MARKED_BYTES,
};

struct entry {
    struct page_copy copy;
    uint64_t invalidations; /* how many its marks take into account */
    struct entry *next_hiding;
    struct line_marks lines[PAGE_LINES];
};

struct cache {
    struct page_map blocks;
    struct page_map entries;
    struct entry *hiding; /* those that have been written */
    uint64_t invalidations;
};

static struct cache caches[MAX_GPUS];

static unsigned char *mirror_of(struct cache *cache, const void *host)
{
    uint64_t offset = (uintptr_t)host % BLOCK_BYTES;
    unsigned char *block = page_map_get(&cache->blocks, (uintptr_t)host - offset);
    if (!block) {
        block = must_calloc(BLOCK_BYTES + PAGE_BYTES, 1);
        page_map_add(&cache->blocks, (uintptr_t)host - offset, block);
    }
    return block + (page_ceil((uintptr_t)block) - (uintptr_t)block) + offset;
}

static struct entry *find_entry(struct cache *cache, void *host_page)
{
    struct entry *entry = page_map_get(&cache->entries, (uintptr_t)host_page);
    if (!entry) {
        entry = must_calloc(1, sizeof(*entry));
        entry->copy =
            (struct page_copy){host_page, mirror_of(cache, host_page), entry->lines, false};
        page_map_add(&cache->entries, (uintptr_t)host_page, entry);
    }
    return entry;
}

struct page_copy hidden_page(unsigned gpu, void *host_page, bool writes)
{
    struct cache *cache = &caches[gpu];
    struct entry *entry = find_entry(cache, host_page);
    if (entry->invalidations != cache->invalidations) {
        entry->invalidations = cache->invalidations;
        for (unsigned i = 0; i < PAGE_LINES; i++)
            entry->lines[i].cached = 0;
    }
    if (writes && !entry->copy.is_hiding) {
        entry->copy.is_hiding = true;
        entry->next_hiding = cache->hiding;
        cache->hiding = entry;
    }
    return entry->copy;
}

struct isa_window hidden_window(unsigned gpu, const struct region *region, uint64_t address)
{
    uint64_t offset = (uintptr_t)region_at(region, address) % BLOCK_BYTES;
    uint64_t start = address - min_u64(offset, address - region->start);
    uint64_t end = min_u64(address + (BLOCK_BYTES - offset), region->end);
    return (struct isa_window){start, end - start,
                               mirror_of(&caches[gpu], region_at(region, start))};
}

/* Exact to the byte, because the rest of the line is the host's to use meanwhile. */
static void copy_marked(unsigned char *to, const unsigned char *from, uint64_t marks)
{
    while (marks) {
        uint64_t rest = marks & (marks + (marks & -marks)); /* without the first run of bits */
        int first = __builtin_ctzll(marks);
        int end = MARKED_BYTES - __builtin_clzll(marks ^ rest);
        memcpy(to + first, from + first, (size_t)(end - first));
        marks = rest;
    }
}

/* The first marked byte in which two lines differ, or MARKED_BYTES. */
static unsigned find_difference(const unsigned char *a, const unsigned char *b, uint64_t marks)
{
    if (!marks || memcmp(a, b, MARKED_BYTES) == 0)
        return MARKED_BYTES;
    for (; marks; marks &= marks - 1) {
        unsigned i = (unsigned)__builtin_ctzll(marks);
        if (a[i] != b[i])
            return i;
    }
    return MARKED_BYTES;
}

/* A read that misses brings in all of its line. */
static void fill_line(const struct page_copy *copy, unsigned inside)
{
    unsigned start = inside - inside % L2_LINE_BYTES;
    for (unsigned at = start; at < start + L2_LINE_BYTES; at += MARKED_BYTES) {
        struct line_marks *line = &copy->lines[at / MARKED_BYTES];
        copy_marked(copy->bytes + at, copy->host + at, ~(line->cached | line->written));
        line->cached = UINT64_MAX;
    }
}

unsigned hidden_prepare_any(const struct page_copy *copy, unsigned start, unsigned end, bool writes)
{
    unsigned stale = end;
    for (unsigned at = start - start % MARKED_BYTES; at < end; at += MARKED_BYTES) {
        struct line_marks *line = &copy->lines[at / MARKED_BYTES];
        uint64_t mask =
            byte_set_mask((unsigned)max_u64(start, at), (unsigned)min_u64(end, at + MARKED_BYTES));
        uint64_t clean = mask & ~line->written;
        if (!writes && stale == end) {
            unsigned first =
                find_difference(copy->bytes + at, copy->host + at, clean & line->cached);
            stale = first < MARKED_BYTES ? at + first : end;
        }
        if (!writes && (clean & ~line->cached))
            fill_line(copy, at);
        copy_marked(copy->bytes + at, copy->host + at, clean);
        line->cached |= mask;
        if (writes)
            line->written |= mask;
    }
    return stale;
}

void hidden_invalidate(unsigned gpu)
{
    caches[gpu].invalidations++;
}

static void write_back(const struct page_copy *copy)
{
    for (size_t i = 0; i < PAGE_LINES; i++) {
        copy_marked(copy->host + i * MARKED_BYTES, copy->bytes + i * MARKED_BYTES,
                    copy->lines[i].written);
        copy->lines[i].written = 0;
    }
}

void hidden_reveal(unsigned gpu, const void *host, uint64_t size)
{
    for (struct entry **link = &caches[gpu].hiding; *link;) {
        struct entry *entry = *link;
        if ((uintptr_t)entry->copy.host - (uintptr_t)host >= size) {
            link = &entry->next_hiding;
            continue;
        }
        write_back(&entry->copy);
        entry->copy.is_hiding = false;
        *link = entry->next_hiding;
    }
}

void hidden_reveal_all(unsigned gpu)
{
    hidden_reveal(gpu, NULL, UINT64_MAX);
}

static void drop_copies(struct cache *cache)
{
    page_map_remove_range(&cache->entries, 0, UINT64_MAX, free);
    page_map_remove_range(&cache->blocks, 0, UINT64_MAX, free);
    cache->hiding = NULL;
}

bool hidden_evict_if_full(unsigned gpu)
{
    if (caches[gpu].entries.count <= CAPACITY_PAGES)
        return false;
    hidden_reveal_all(gpu);
    drop_copies(&caches[gpu]);
    return true;
}

void hidden_forget(void)
{
    for (unsigned gpu = 0; gpu < MAX_GPUS; gpu++)
        drop_copies(&caches[gpu]);
}
