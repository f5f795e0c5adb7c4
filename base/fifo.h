/* A growable first-in, first-out array. Space is reserved first, so that a push cannot fail. */
#ifndef BASE_FIFO_H
#define BASE_FIFO_H

#include "base/compiler.h"

struct fifo {
    char *items;
    size_t item_size;
    size_t capacity; /* zero or a power of two */
    size_t first;
    size_t count;
};

static inline void fifo_init(struct fifo *fifo, size_t item_size)
{
    *fifo = (struct fifo){.item_size = item_size};
}

void fifo_finish(struct fifo *fifo);
bool fifo_grow(struct fifo *fifo, size_t extra);

static inline bool fifo_reserve(struct fifo *fifo, size_t extra)
{
    return LIKELY(fifo->capacity - fifo->count >= extra) || fifo_grow(fifo, extra);
}

/* Index 0 is the oldest item. */
static inline void *fifo_at(const struct fifo *fifo, size_t index)
{
    INVARIANT(index < fifo->count);
    return fifo->items + ((fifo->first + index) & (fifo->capacity - 1)) * fifo->item_size;
}

static inline void *fifo_oldest(const struct fifo *fifo)
{
    return fifo->count ? fifo_at(fifo, 0) : NULL;
}

static inline void *fifo_newest(const struct fifo *fifo)
{
    return fifo->count ? fifo_at(fifo, fifo->count - 1) : NULL;
}

/* Returns the new item, for the caller to fill. */
static inline void *fifo_push(struct fifo *fifo)
{
    INVARIANT(fifo->count < fifo->capacity);
    fifo->count++;
    return fifo_at(fifo, fifo->count - 1);
}

static inline void fifo_pop(struct fifo *fifo)
{
    INVARIANT(fifo->count > 0);
    fifo->first++;
    fifo->count--;
}

/* The items must begin with a uint64_t, in ascending order. Returns the index of the first item
 * whose number is at least `key`, or the count if there is none. */
size_t fifo_lower_bound(const struct fifo *fifo, uint64_t key);

#endif
