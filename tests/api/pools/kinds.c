/* Which of ROCr's pools each flag chooses, and how blocks are aligned. The program interposes on
 * ROCr's calls to see the pool, so that the tables are also checked against stock HIP. */
#include "pools.h"
#include "tests/api/interpose.h"

#include <hsa/hsa_ext_amd.h>
#include <pthread.h>

enum {
    FINE = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED,
    COARSE = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED,
    EXTENDED = 8,
    UNCACHED = 3, /* hipDeviceMallocUncached, which ROCm 5 lacks */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct source {
    uintptr_t base;
    size_t size;
    hsa_amd_memory_pool_t pool;
} sources[1024];
static size_t source_count;

static hsa_status_t note(hsa_status_t status, const void *base, size_t size,
                         hsa_amd_memory_pool_t pool)
{
    pthread_mutex_lock(&mutex);
    if (status == HSA_STATUS_SUCCESS && source_count < LENGTH(sources))
        sources[source_count++] = (struct source){(uintptr_t)base, size, pool};
    pthread_mutex_unlock(&mutex);
    return status;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXPORTED hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t pool, size_t size,
                                                   uint32_t flags, void **base)
{
    hsa_status_t status = NEXT(hsa_amd_memory_pool_allocate)(pool, size, flags, base);
    return note(status, *base, size, pool);
}

EXPORTED hsa_status_t hsa_amd_memory_lock_to_pool(void *host, size_t size, hsa_agent_t *agents,
                                                  int count, hsa_amd_memory_pool_t pool,
                                                  uint32_t flags, void **for_gpus)
{
    return note(NEXT(hsa_amd_memory_lock_to_pool)(host, size, agents, count, pool, flags, for_gpus),
                host, size, pool);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static uint32_t grain_of(const void *pointer)
{
    uint32_t flags = 0;
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < source_count; i++) {
        if ((uintptr_t)pointer - sources[i].base < sources[i].size)
            NEXT(hsa_amd_memory_pool_get_info)(sources[i].pool,
                                               HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
    }
    pthread_mutex_unlock(&mutex);
    return flags & EXTENDED ? EXTENDED : flags & (FINE | COARSE);
}

TEST(host_flags_choose_stocks_pools)
{
    const uint32_t unless_set = getenv("HIP_HOST_COHERENT") ? FINE : COARSE;
    const uint32_t table[][2] = {
        {hipHostMallocDefault, FINE},
        {hipHostMallocMapped, FINE},
        {hipHostMallocCoherent, FINE},
        {hipHostMallocNumaUser, FINE},
        {hipHostMallocPortable, unless_set},
        {hipHostMallocWriteCombined, unless_set},
        {hipHostMallocPortable | hipHostMallocMapped, FINE},
        {hipHostMallocNonCoherent, COARSE},
        {hipHostMallocNonCoherent | hipHostMallocMapped, COARSE},
        {hipHostMallocNonCoherent | hipHostMallocNumaUser, COARSE},
#if TEST_ABI >= 7
        {hipHostMallocUncached, EXTENDED},
        {hipHostMallocUncached | hipHostMallocPortable, EXTENDED},
#endif
    };
    for (size_t i = 0; i < LENGTH(table); i++) {
        void *block = NULL;
        OK(hipHostMalloc(&block, 100, table[i][0]));
        if (grain_of(block) != table[i][1])
            fail_msg("flags 0x%x gave grain %u", table[i][0], grain_of(block));
        OK(hipHostFree(block));
    }
}

TEST(device_flags_choose_stocks_pools)
{
    const uint32_t table[][2] = {
        {hipDeviceMallocDefault, COARSE},
        {hipDeviceMallocFinegrained, FINE},
#if TEST_ABI >= 6
        {hipDeviceMallocUncached, EXTENDED},
        {hipDeviceMallocContiguous, EXTENDED},
#endif
    };
    for (size_t i = 0; i < LENGTH(table); i++) {
        void *block = NULL;
        OK(hipExtMallocWithFlags(&block, 100, table[i][0]));
        if (grain_of(block) != table[i][1])
            fail_msg("flags 0x%x gave grain %u", table[i][0], grain_of(block));
        OK(hipFree(block));
    }
}

TEST(registration_flags_choose_stocks_pools)
{
    const uint32_t table[][2] = {
        {hipHostRegisterDefault, FINE},
#if TEST_ABI >= 7
        {hipExtHostRegisterUncached, EXTENDED},
#endif
    };
    void *host = heap_alloc(64 * KIB);
    for (size_t i = 0; i < LENGTH(table); i++) {
        OK(hipHostRegister(host, 64 * KIB, table[i][0]));
        assert_int_equal(grain_of(host), table[i][1]);
        OK(hipHostUnregister(host));
    }
    free(host);
}

/* Linux registers a dma-buf with a NIC only if the pointer and the offset agree within a page, and
 * RCCL passes the offset of the pointer's page. */
TEST(blocks_that_are_not_from_a_pool_start_on_a_page)
{
    const size_t sizes[] = {4, 4, 100, 64 * KIB, 4097, 4 * KIB, MIB + 1, MIB + 1};
    void *blocks[LENGTH(sizes)][4];
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        OK(hipMalloc(&blocks[i][0], sizes[i]));
        OK(hipExtMallocWithFlags(&blocks[i][1], sizes[i], hipDeviceMallocFinegrained));
        OK(hipExtMallocWithFlags(&blocks[i][2], sizes[i], TEST_ABI >= 6 ? UNCACHED : 0));
        OK(hipHostMalloc(&blocks[i][3], sizes[i], 0));
    }
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        for (size_t kind = 0; kind < LENGTH(blocks[i]); kind++) {
            assert_int_equal((uintptr_t)blocks[i][kind] % 4096, 0);
            OK(hipFree(blocks[i][kind]));
        }
    }
}

TEST(uncached_host_memory_takes_no_other_coherence)
{
#if TEST_ABI >= 7
    void *block = NULL;
    EXPECT(hipErrorInvalidValue,
           hipHostMalloc(&block, 100, hipHostMallocUncached | hipHostMallocNonCoherent));
#else
    skip();
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(host_flags_choose_stocks_pools),
        cmocka_unit_test(device_flags_choose_stocks_pools),
        cmocka_unit_test(registration_flags_choose_stocks_pools),
        cmocka_unit_test(blocks_that_are_not_from_a_pool_start_on_a_page),
        cmocka_unit_test(uncached_host_memory_takes_no_other_coherence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
