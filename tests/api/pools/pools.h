/* What the tests of pools share. */
#ifndef TESTS_API_POOLS_POOLS_H
#define TESTS_API_POOLS_POOLS_H

#include "tests/api/support.h"

/* HIP 7's hipMemLocationTypeHost, hipMemLocationTypeHostNuma and hipMemLocationTypeHostNumaCurrent.
 */
#define LOCATION_HOST ((hipMemLocationType)2)
#define LOCATION_HOST_NUMA ((hipMemLocationType)3)
#define LOCATION_HOST_NUMA_CURRENT ((hipMemLocationType)4)

static inline hipMemPoolProps pool_properties(int device, size_t size_limit)
{
    hipMemPoolProps properties = {.allocType = hipMemAllocationTypePinned,
                                  .location = {hipMemLocationTypeDevice, device}};
    /* ROCm 5's headers have no name for the limit. */
    memcpy(&properties.win32SecurityAttributes + 1, &size_limit, sizeof(size_limit));
    return properties;
}

static inline void set_threshold(hipMemPool_t pool, uint64_t bytes)
{
    OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &bytes));
}

static inline void set_policy(hipMemPool_t pool, hipMemPoolAttr policy, int allowed)
{
    OK(hipMemPoolSetAttribute(pool, policy, &allowed));
}

static inline hipMemPool_t new_pool(size_t size_limit)
{
    hipMemPoolProps properties = pool_properties(0, size_limit);
    hipMemPool_t pool = NULL;
    OK(hipMemPoolCreate(&pool, &properties));
    return pool;
}

static inline uint64_t statistic(hipMemPool_t pool, hipMemPoolAttr attribute)
{
    uint64_t value = UINT64_MAX;
    OK(hipMemPoolGetAttribute(pool, attribute, &value));
    return value;
}

static inline uint64_t reserved(hipMemPool_t pool)
{
    return statistic(pool, hipMemPoolAttrReservedMemCurrent);
}

static inline uint32_t *pool_alloc(hipMemPool_t pool, size_t size, hipStream_t stream)
{
    void *block = NULL;
    OK(hipMallocFromPoolAsync(&block, size, pool, stream));
    require(block);
    return block;
}

/* Leaves a free that cannot complete until the latch opens, and returns the block. */
static inline uint32_t *free_behind(struct latch *latch, hipMemPool_t pool, size_t size,
                                    hipStream_t stream)
{
    uint32_t *block = pool_alloc(pool, size, stream);
    latch_hold(latch, stream);
    launch_store(stream, block, UINT32_MAX);
    OK(hipFreeAsync(block, stream));
    return block;
}

#endif
