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

void spans_finish(struct spans *spans)
{
    free(spans->items);
    *spans = (struct spans){0};
}
