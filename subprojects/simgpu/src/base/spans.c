#include "base/spans.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"

size_t spans_lower_bound(const struct spans *spans, uint64_t address)
{
    size_t low = 0;
    size_t high = spans->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct span *spans_find(const struct spans *spans, uint64_t address)
{
    size_t index = spans_lower_bound(spans, address);
    if (index == spans->count || spans->items[index].start > address)
        return NULL;
    return &spans->items[index];
}

bool spans_insert(struct spans *spans, struct span span)
{
    size_t index = spans_lower_bound(spans, span.start);
    if (index < spans->count && spans->items[index].start < span.end)
        return false;
    if (spans->count == spans->capacity) {
        spans->capacity = 2 * spans->capacity + 16;
        spans->items = must_realloc(spans->items, spans->capacity, sizeof(span));
    }
    memmove(&spans->items[index + 1], &spans->items[index], (spans->count - index) * sizeof(span));
    spans->items[index] = span;
    spans->count++;
    return true;
}

void spans_remove(struct spans *spans, size_t index)
{
    spans->count--;
    memmove(&spans->items[index], &spans->items[index + 1],
            (spans->count - index) * sizeof(*spans->items));
}

bool spans_insert_copy(struct spans *spans, uint64_t start, uint64_t end, const void *value,
                       size_t size)
{
    void *copy = memcpy(must_calloc(1, size), value, size);
    if (spans_insert(spans, (struct span){start, end, copy}))
        return true;
    free(copy);
    return false;
}

void spans_cut(struct spans *spans, uint64_t start, uint64_t end, size_t size)
{
    for (;;) {
        size_t index = spans_lower_bound(spans, start);
        if (index == spans->count || spans->items[index].start >= end)
            return;
        struct span old = spans->items[index];
        spans_remove(spans, index);
        if (old.start < start)
            spans_insert_copy(spans, old.start, start, old.value, size);
        if (old.end > end)
            spans_insert_copy(spans, end, old.end, old.value, size);
        free(old.value);
    }
}

void spans_free_all(struct spans *spans)
{
    for (size_t i = 0; i < spans->count; i++)
        free(spans->items[i].value);
    free(spans->items);
    *spans = (struct spans){0};
}
