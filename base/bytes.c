#include "base/bytes.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    PAGES_PER_PROBE = 64
};

/* Has the kernel read one byte of each page, which fails where our own read would crash. Where a
 * sandbox forbids that, the pointer is trusted, as stock HIP always trusts it. */
static bool is_readable(uintptr_t start, uintptr_t end)
{
    for (uintptr_t at = start; at < end;) {
        struct iovec pages[PAGES_PER_PROBE];
        uint8_t sink[PAGES_PER_PROBE];
        size_t count = 0;
        for (; count < PAGES_PER_PROBE && at < end; at = align_up(at + 1, HOST_PAGE))
            pages[count++] = (struct iovec){(void *)at, 1};

        ssize_t read = process_vm_readv(gettid(), &(struct iovec){sink, count}, 1, pages, count, 0);
        if (read < 0 && errno != EFAULT)
            return true;
        if (read != (ssize_t)count)
            return false;
    }
    return true;
}

bool bytes_slice(struct bytes whole, uint64_t offset, uint64_t size, struct bytes *slice)
{
    uintptr_t base = (uintptr_t)whole.data;
    uint64_t limit =
        whole.size == BYTES_UNSIZED ? (uint64_t)INTPTR_MAX - min_u64(base, INTPTR_MAX) : whole.size;
    if (offset > limit || size > limit - offset)
        return false;
    if (whole.size == BYTES_UNSIZED && !is_readable(base + offset, base + offset + size))
        return false;
    *slice = (struct bytes){(const uint8_t *)(base + offset), size};
    return true;
}

bool bytes_read(struct bytes whole, uint64_t offset, void *out, size_t size)
{
    struct bytes slice;
    if (!bytes_slice(whole, offset, size, &slice))
        return false;
    memcpy(out, slice.data, size);
    return true;
}
