#include "check/kept_lines.h"

#include <stdlib.h>
#include <string.h>

#include "base/model.h"
#include "base/page_map.h"
#include "base/util.h"

/* Beyond this much the cache evicts, as a real one would. */
#define CAPACITY_PAGES (32 * MIB / PAGE_BYTES)

struct page {
    uint32_t lines; /* a bit for each that is kept */
    unsigned char bytes[PAGE_BYTES];
};

static struct page_map caches[MAX_GPUS];

static uint32_t line_bit(uintptr_t address)
{
    return UINT32_C(1) << address % PAGE_BYTES / L2_LINE_BYTES;
}

static const unsigned char *keep_line(unsigned gpu, uintptr_t line)
{
    struct page *page = page_map_get(&caches[gpu], page_floor(line));
    if (!page) {
        if (caches[gpu].count >= CAPACITY_PAGES)
            kept_invalidate(gpu);
        page = must_calloc(1, sizeof(*page));
        page_map_add(&caches[gpu], page_floor(line), page);
    }
    unsigned char *copy = page->bytes + line % PAGE_BYTES;
    if (!(page->lines & line_bit(line)))
        memcpy(copy, (const void *)line, L2_LINE_BYTES);
    page->lines |= line_bit(line);
    return copy;
}

uint64_t kept_read(unsigned gpu, const unsigned char *host, uint64_t size)
{
    const unsigned char *copy = NULL;
    for (uint64_t i = 0; i < size; i++) {
        uintptr_t offset = (uintptr_t)&host[i] % L2_LINE_BYTES;
        if (!copy || offset == 0)
            copy = keep_line(gpu, (uintptr_t)&host[i] - offset);
        if (copy[offset] != host[i])
            return i;
    }
    return size;
}

void kept_drop(unsigned gpu, const unsigned char *host, uint64_t size)
{
    uintptr_t start = (uintptr_t)host;
    for (uintptr_t line = start - start % L2_LINE_BYTES; line < start + size;
         line += L2_LINE_BYTES) {
        struct page *page = page_map_get(&caches[gpu], page_floor(line));
        if (page)
            page->lines &= ~line_bit(line);
    }
}

void kept_invalidate(unsigned gpu)
{
    if (caches[gpu].count > 0)
        page_map_remove_range(&caches[gpu], 0, UINT64_MAX, free);
}
