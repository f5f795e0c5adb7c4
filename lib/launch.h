/* Checks a launch and lowers it to a dispatch. Every launch call ends here. */
#ifndef LIB_LAUNCH_H
#define LIB_LAUNCH_H

#include "graph/event.h"
#include "lib/device.h"
#include "lib/kernel.h"

struct launch {
    uint64_t items[3]; /* work-items, not blocks */
    uint32_t block[3];
    size_t shared_bytes;
    /* The arguments: a pointer to each, or HIP's `extra` list with a packed block. */
    void *const *pointers;
    void *const *extra;
    /* Recorded around the kernel, if set. */
    struct event *start;
    struct event *stop;
};

static inline struct launch launch_of_grid(dim3 grid, dim3 block, size_t shared_bytes)
{
    return (struct launch){
        .items = {(uint64_t)grid.x * block.x, (uint64_t)grid.y * block.y,
                  (uint64_t)grid.z * block.z},
        .block = {block.x, block.y, block.z},
        .shared_bytes = shared_bytes,
    };
}

/* Reads the settings that serialise launches. */
void launch_configure(void);

hipError_t launch_submit(struct stream *stream, const struct kernel *kernel,
                         const struct launch *launch);

#endif
