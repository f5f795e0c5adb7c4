/* The arguments of the copy and fill kernels. Both the host and the GPU compile this. */
#ifndef AQL_KERNELS_ARGUMENTS_H
#define AQL_KERNELS_ARGUMENTS_H

#include <stdint.h>

/* What one work-item moves at a time. */
#define BLIT_PIECE_BYTES 16

struct blit_arguments {
    /* First, where a dispatch's payload puts its address. For a fill, the pattern. */
    uint64_t source;
    uint64_t destination;
    uint64_t size[3]; /* bytes, rows, slices */
    uint64_t source_pitch[2];
    uint64_t destination_pitch[2];
    /* The launch's shape, which spares the kernels any hidden argument. */
    uint32_t group[2];
    uint32_t items[3];
    uint32_t padding;
};

#endif
