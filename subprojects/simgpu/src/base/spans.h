/* A map from disjoint address ranges to values, kept as a sorted array. */
#ifndef SIMGPU_SPANS_H
#define SIMGPU_SPANS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct span {
    uint64_t start;
    uint64_t end;
    void *value;
};

struct spans {
    struct span *items;
    size_t count;
    size_t capacity;
};

/* The index of the first span that ends after `address`, or `count`. */
size_t spans_lower_bound(const struct spans *spans, uint64_t address);

/* The span that holds `address`, or NULL. Valid until the map changes. */
struct span *spans_find(const struct spans *spans, uint64_t address);

/* Fails if the span would overlap another. */
bool spans_insert(struct spans *spans, struct span span);

void spans_remove(struct spans *spans, size_t index);

/* Inserts a copy of the `size` bytes at `value`, for the map to own. Fails as spans_insert does. */
bool spans_insert_copy(struct spans *spans, uint64_t start, uint64_t end, const void *value,
                       size_t size);

/* Takes [start, end) out of a map that owns values of `size` bytes. It may split a span. */
void spans_cut(struct spans *spans, uint64_t start, uint64_t end, size_t size);

/* Frees the array and the values. */
void spans_free_all(struct spans *spans);

#endif
