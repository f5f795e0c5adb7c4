#include "base/hsa/vmem.h"

#include "base/cancellation.h"
#include "base/hsa/spare.h"
#include "base/log.h"
#include "base/recorder.h"
#include "base/symbol.h"

#include <pthread.h>
#include <unistd.h>

enum {
    SYSTEM_INFO_VIRTUAL_MEMORY = 0x205,
    MEMORY_PINNED = 1,
    PERMIT_READ = 1,
    PERMIT_WRITE = 2,
};

struct grant {
    uint32_t permissions;
    hsa_agent_t agent;
};

static struct {
    hsa_status_t (*address_reserve)(void **base, size_t size, uint64_t hint, uint64_t flags);
    hsa_status_t (*address_reserve_align)(void **base, size_t size, uint64_t hint,
                                          uint64_t alignment, uint64_t flags);
    hsa_status_t (*address_free)(void *base, size_t size);
    hsa_status_t (*handle_create)(hsa_amd_memory_pool_t pool, size_t size, uint32_t type,
                                  uint64_t flags, vmem_handle *memory);
    hsa_status_t (*handle_release)(vmem_handle memory);
    hsa_status_t (*map)(void *address, size_t size, size_t offset, vmem_handle memory,
                        uint64_t flags);
    hsa_status_t (*unmap)(void *address, size_t size);
    hsa_status_t (*set_access)(void *address, size_t size, const struct grant *list, size_t count);
    hsa_status_t (*export_shareable_handle)(int *descriptor, vmem_handle memory, uint64_t flags);
    hsa_status_t (*import_shareable_handle)(int descriptor, vmem_handle *memory);
    hsa_status_t (*get_alloc_properties_from_handle)(vmem_handle memory,
                                                     hsa_amd_memory_pool_t *pool, uint32_t *type);
} calls;

static bool is_supported;

/* ROCr's calls for import and export use its table of handles without its own lock. So they take
 * this one for writing, and the other calls that use the table take it for reading. */
static pthread_rwlock_t handle_table = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static hsa_status_t unlock_table(hsa_status_t status)
{
    pthread_rwlock_unlock(&handle_table);
    return status;
}

#define BESIDE_OTHERS(call) (pthread_rwlock_rdlock(&handle_table), unlock_table(call))
#define ALONE(call) (pthread_rwlock_wrlock(&handle_table), unlock_table(call))

#define FIND(name) \
    ((calls.name = (__typeof__(calls.name))symbol_find("hsa_amd_vmem_" #name)) != NULL)

void vmem_discover(void)
{
    rocr.system_get_info((hsa_system_info_t)SYSTEM_INFO_VIRTUAL_MEMORY, &is_supported);
    is_supported = is_supported && FIND(address_reserve) && FIND(address_free) &&
                   FIND(handle_create) && FIND(handle_release) && FIND(map) && FIND(unmap) &&
                   FIND(set_access) && FIND(export_shareable_handle) &&
                   FIND(import_shareable_handle) && FIND(get_alloc_properties_from_handle);
    (void)FIND(address_reserve_align);
}

bool vmem_is_supported(void)
{
    return is_supported;
}

/* Before ROCm 6.2 only a larger range is sure to hold an aligned one. */
static hsa_status_t reserve_unaligned(size_t alignment, uintptr_t hint, struct vmem_range *range)
{
    hsa_status_t status = calls.address_reserve(&range->base, range->size, hint, 0);
    if (status != HSA_STATUS_SUCCESS || (uintptr_t)range->base % alignment == 0)
        return status;
    vmem_unreserve(*range);
    range->size += alignment;
    return calls.address_reserve(&range->base, range->size, 0, 0);
}

hipError_t vmem_reserve(size_t size, size_t alignment, uintptr_t hint, struct vmem_range *range)
{
    NO_CANCELLATION;
    range->size = size;
    hsa_status_t status = calls.address_reserve_align
                              ? calls.address_reserve_align(&range->base, size, hint, alignment, 0)
                              : reserve_unaligned(alignment, hint, range);
    return status == HSA_STATUS_SUCCESS
               ? hipSuccess
               : fail(hipErrorOutOfMemory, "cannot reserve %zu bytes of addresses", size);
}

void vmem_unreserve(struct vmem_range range)
{
    NO_CANCELLATION;
    calls.address_free(range.base, range.size);
}

static bool try_create(hsa_amd_memory_pool_t pool, size_t size, vmem_handle *memory)
{
    hsa_status_t status = BESIDE_OTHERS(calls.handle_create(pool, size, MEMORY_PINNED, 0, memory));
    /* When the driver has no memory, ROCr 6.1 reports success and gives a null handle. */
    return status == HSA_STATUS_SUCCESS && memory->handle != 0;
}

hipError_t vmem_create(const struct agent *agent, enum memory_kind kind, size_t size,
                       vmem_handle *memory)
{
    NO_CANCELLATION;
    bool is_made = try_create(agent->pools[kind], size, memory);
    while (!is_made && spares_release(agent))
        is_made = try_create(agent->pools[kind], size, memory);
    spares_note_allocation(agent, size);
    return is_made ? hipSuccess
                   : fail(hipErrorOutOfMemory, "cannot allocate %zu bytes of memory on device %u",
                          size, agent->ordinal);
}

void vmem_release(vmem_handle memory)
{
    NO_CANCELLATION;
    BESIDE_OTHERS(calls.handle_release(memory));
}

hipError_t vmem_export(vmem_handle memory, int *descriptor)
{
    int exported = -1;
    hipError_t error = rocr_check(ALONE(calls.export_shareable_handle(&exported, memory, 0)),
                                  "export memory as a file descriptor");
    if (error)
        return error;
    *descriptor = exported;
    recorder_note_sharing();
    return hipSuccess;
}

static void find_owner(vmem_handle memory, const struct agent **owner)
{
    hsa_amd_memory_pool_t pool = {0};
    uint32_t type = 0;
    if (ALONE(calls.get_alloc_properties_from_handle(memory, &pool, &type)) != HSA_STATUS_SUCCESS)
        return;
    for (uint32_t i = 0; i < agent_count; i++) {
        for (uint32_t kind = 0; kind < MEMORY_KIND_COUNT; kind++) {
            if (!memory_is_host((enum memory_kind)kind) &&
                agents[i].pools[kind].handle == pool.handle)
                *owner = &agents[i];
        }
    }
}

hipError_t vmem_import(int descriptor, vmem_handle *memory, size_t *size,
                       const struct agent **owner)
{
    if (ALONE(calls.import_shareable_handle(descriptor, memory)) != HSA_STATUS_SUCCESS)
        return fail(hipErrorInvalidValue,
                    "descriptor %d is not open, or is not memory that this process's GPUs can use",
                    descriptor);
    /* ROCr does not tell the size. Seeking to the end of a dma-buf does, and moves nothing. */
    off_t end = lseek(descriptor, 0, SEEK_END);
    *size = end > 0 ? (size_t)end : SIZE_MAX;
    find_owner(*memory, owner);
    return hipSuccess;
}

hipError_t vmem_map(uintptr_t address, size_t size, vmem_handle memory)
{
    NO_CANCELLATION;
    return rocr_check(BESIDE_OTHERS(calls.map((void *)address, size, 0, memory, 0)),
                      "map physical memory");
}

hipError_t vmem_unmap(uintptr_t address, size_t size)
{
    NO_CANCELLATION;
    return rocr_check(BESIDE_OTHERS(calls.unmap((void *)address, size)), "unmap physical memory");
}

hipError_t vmem_set_access(uintptr_t address, size_t size, hsa_agent_t agent, bool reads,
                           bool writes)
{
    NO_CANCELLATION;
    struct grant grant = {(reads ? PERMIT_READ : 0U) | (writes ? PERMIT_WRITE : 0U), agent};
    return rocr_check(calls.set_access((void *)address, size, &grant, 1),
                      "change the access to mapped memory");
}
