/* ROCr exports the tests' dma-bufs, in the place of a graphics API. An old ROCr cannot. */
#ifndef TESTS_API_DMABUF_H
#define TESTS_API_DMABUF_H

#include "support.h"

#include <dlfcn.h>

typedef int dmabuf_export(const void *memory, size_t size, int *descriptor, uint64_t *offset);

/* Returns NULL if this ROCr lacks the call. */
static inline dmabuf_export *find_dmabuf_export(void)
{
    dmabuf_export *call = (dmabuf_export *)dlsym(RTLD_DEFAULT, "hsa_amd_portable_export_dmabuf");
    (void)dlerror();
    return call;
}

static inline void require_dmabufs(void)
{
    if (!find_dmabuf_export())
        skip();
}

/* Describes a new dma-buf, in which `memory` starts at `*offset`. */
static inline hipExternalMemoryHandleDesc export_dmabuf(const void *memory, size_t size,
                                                        uint64_t *offset)
{
    hipExternalMemoryHandleDesc description = {hipExternalMemoryHandleTypeOpaqueFd};
    dmabuf_export *call = find_dmabuf_export();
    require(call && call(memory, size, &description.handle.fd, offset) == 0);
    description.size = *offset + size;
    return description;
}

#endif
