#include "pool/map/records.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define FIRST_CHUNK (4 * KIB)
#define LARGEST_CHUNK_OF_SMALL_PAGES (256 * KIB)
#define LARGE_PAGE (2 * MIB)

struct record_chunk {
    _Alignas(CACHE_LINE) struct record_chunk *previous;
    size_t size;
};

static bool add_chunk(struct records *records)
{
    size_t size = records->newest ? 4 * records->newest->size : FIRST_CHUNK;
    bool is_large = size > LARGEST_CHUNK_OF_SMALL_PAGES;
    size = is_large ? LARGE_PAGE : size;
    struct record_chunk *chunk = aligned_alloc(is_large ? LARGE_PAGE : CACHE_LINE, size);
    if (!chunk)
        return false;
    if (is_large)
        (void)madvise(chunk, size, MADV_HUGEPAGE);
    *chunk = (struct record_chunk){records->newest, size};
    *records = (struct records){chunk, (char *)(chunk + 1), size - sizeof(*chunk)};
    return true;
}

void *records_take(struct records *records, size_t size)
{
    const size_t largest = FIRST_CHUNK - sizeof(struct record_chunk);
    INVARIANT(size <= largest);
    if (records->left < size && !add_chunk(records))
        return NULL;
    void *record = memset(records->next, 0, size);
    records->next += size;
    records->left -= size;
    return record;
}

void records_finish(struct records *records)
{
    for (struct record_chunk *chunk = records->newest, *previous = NULL; chunk; chunk = previous) {
        previous = chunk->previous;
        free(chunk);
    }
    *records = (struct records){0};
}
