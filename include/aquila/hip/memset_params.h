/* A fill, as a graph node describes it. */
#ifndef AQUILA_HIP_MEMSET_PARAMS_H
#define AQUILA_HIP_MEMSET_PARAMS_H

#include <stddef.h>

typedef struct hipMemsetParams {
    void *dst;
    unsigned int elementSize;
    size_t height;
    size_t pitch;
    unsigned int value;
    size_t width;
} hipMemsetParams;

#endif
