/* Bounded views of input that we do not trust. */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include "base/compiler.h"

#include <string.h>

/* The size of an image that came as a bare pointer. Such a view ends where readable memory ends. */
#define BYTES_UNSIZED SIZE_MAX

struct bytes {
    const uint8_t *data;
    size_t size;
};

/* False if the range does not lie wholly within `whole`. */
bool bytes_slice(struct bytes whole, uint64_t offset, uint64_t size, struct bytes *slice);

/* Copies a range out, since the fields of these formats are not aligned. */
bool bytes_read(struct bytes whole, uint64_t offset, void *out, size_t size);

static inline bool bytes_start_with(struct bytes whole, const char *magic)
{
    struct bytes start;
    return bytes_slice(whole, 0, strlen(magic), &start) &&
           memcmp(start.data, magic, start.size) == 0;
}

#endif
