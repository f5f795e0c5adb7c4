#include "base/fifo.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 8
};

void fifo_finish(struct fifo *fifo)
{
    free(fifo->items);
    fifo_init(fifo, fifo->item_size);
}

bool fifo_grow(struct fifo *fifo, size_t extra)
{
    size_t capacity = FIRST_CAPACITY;
    while (capacity < fifo->count + extra)
        capacity *= 2;

    /* Whole cache lines, since the FIFOs of different threads are written at every launch. */
    char *items = aligned_alloc(CACHE_LINE, align_up(capacity * fifo->item_size, CACHE_LINE));
    if (!items)
        return false;
    for (size_t i = 0; i < fifo->count; i++)
        memcpy(items + i * fifo->item_size, fifo_at(fifo, i), fifo->item_size);
    free(fifo->items);
    fifo->items = items;
    fifo->capacity = capacity;
    fifo->first = 0;
    return true;
}

size_t fifo_lower_bound(const struct fifo *fifo, uint64_t key)
{
    size_t low = 0;
    size_t high = fifo->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint64_t *)fifo_at(fifo, middle) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
