#include "base/hsa/memory.h"

#include "base/cancellation.h"
#include "base/hsa/spare.h"
#include "base/log.h"
#include "base/recorder.h"
#include "base/symbol.h"

#include <linux/mempolicy.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux's greatest MAX_NUMNODES. get_mempolicy refuses a mask with fewer bits than it has nodes. */
#define NUMA_NODE_LIMIT 1024

/* HSA_EXT_POINTER_TYPE_HSA_VMEM, which ROCr reports from ROCm 7 on. */
#define POINTER_TYPE_MAPPED ((hsa_amd_pointer_type_t)6)

/* ROCr keeps this address with each allocation of ours. A pointer to a block that the program has
 * freed is thus not taken for another library's memory. */
static char own_mark;

bool (*device_memory_make_room)(const struct agent *agent, uint32_t *rounds);

static void mark_as_own(void *base)
{
    rocr.amd_pointer_info_set_userdata(base, &own_mark);
}

/* As in stock HIP, only a policy that binds or prefers counts, and only its lowest node. */
static hsa_amd_memory_pool_t pool_by_policy(const struct agent *agent, enum memory_kind kind)
{
    int mode = MPOL_DEFAULT;
    uint64_t nodes[NUMA_NODE_LIMIT / 64] = {0};
    (void)syscall(SYS_get_mempolicy, &mode, nodes, NUMA_NODE_LIMIT, NULL, 0);
    mode &= ~MPOL_MODE_FLAGS;
    for (uint32_t node = 0; (mode == MPOL_BIND || mode == MPOL_PREFERRED) && node < NUMA_NODE_LIMIT;
         node++) {
        if (nodes[node / 64] >> node % 64 & 1) {
            hsa_amd_memory_pool_t pool = agents_host_pool(node, kind);
            return pool.handle ? pool : agent->pools[kind];
        }
    }
    return agent->pools[kind];
}

hipError_t raw_allocate_placed(const struct agent *agent, enum memory_kind kind, size_t size,
                               enum placement placement, void **base)
{
    NO_CANCELLATION;
    hsa_amd_memory_pool_t pool =
        placement == PLACE_NUMA_POLICY ? pool_by_policy(agent, kind) : agent->pools[kind];
    if (!pool.handle)
        return fail_loudly(hipErrorNotSupported, "ROCr offers no such kind of memory on device %u",
                           agent->ordinal);

    void *memory = NULL;
    uint32_t flags = placement == PLACE_CONTIGUOUS ? ROCR_ALLOCATE_CONTIGUOUS : 0;
    /* ROCr 5 refuses a flag that it does not know. */
    if (placement == PLACE_KERNARGS && rocr_is_recent())
        flags = ROCR_ALLOCATE_EXECUTABLE;
    hsa_status_t status = rocr.amd_memory_pool_allocate(pool, size, flags, &memory);
    if (status != HSA_STATUS_SUCCESS && spares_release(agent))
        status = rocr.amd_memory_pool_allocate(pool, size, flags, &memory);
    if (status != HSA_STATUS_SUCCESS)
        return fail(hipErrorOutOfMemory, "cannot allocate %zu bytes of %s memory for device %u",
                    size, memory_is_host(kind) ? "pinned host" : "device", agent->ordinal);
    if (memory_is_host(kind)) {
        hipError_t error = raw_set_access(memory, UINT64_MAX);
        if (error) {
            raw_free(memory);
            return error;
        }
    } else {
        spares_note_allocation(agent, size);
    }
    mark_as_own(memory);
    *base = memory;
    return hipSuccess;
}

hipError_t raw_allocate(const struct agent *agent, enum memory_kind kind, size_t size, void **base)
{
    return raw_allocate_placed(agent, kind, size, PLACE_ANYWHERE, base);
}

/* Before ROCm 6.2, ROCr ignores the flag that asks for contiguous memory. */
bool raw_can_be_contiguous(void)
{
    return rocr_is_recent();
}

void raw_free(void *base)
{
    NO_CANCELLATION;
    if (!base)
        return;
    rocr.amd_memory_pool_free(base);
    /* ROCr keeps a freed 2 MiB for later. An old one still describes that memory, but without the
     * freed allocation's mark. */
    if (!rocr_is_recent())
        mark_as_own(base);
}

static uint32_t list_gpus(uint64_t gpus, hsa_agent_t list[AGENT_LIMIT])
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < agent_count; i++) {
        if (gpus & agent_bit(&agents[i]))
            list[count++] = agents[i].gpu;
    }
    return count;
}

hipError_t raw_set_access(void *base, uint64_t gpus)
{
    NO_CANCELLATION;
    hsa_agent_t list[AGENT_LIMIT];
    return rocr_check(rocr.amd_agents_allow_access(list_gpus(gpus, list), list, NULL, base),
                      "map memory for a GPU");
}

hipError_t raw_open_to_cpu(const struct agent *agent, void *base)
{
    NO_CANCELLATION;
    hsa_agent_t both[] = {agent->gpu, agent->nearest_cpu};
    return rocr_check(rocr.amd_agents_allow_access(2, both, NULL, base),
                      "map device memory for the CPU");
}

hipError_t raw_pin(const struct agent *agent, enum memory_kind kind, void *host, size_t size,
                   uint64_t gpus, void **for_gpus)
{
    NO_CANCELLATION;
    hsa_agent_t list[AGENT_LIMIT];
    uint32_t count = list_gpus(gpus, list);
    hsa_status_t status =
        rocr.amd_memory_lock_to_pool(host, size, list, (int)count, agent->pools[kind], 0, for_gpus);
    return status == HSA_STATUS_SUCCESS
               ? hipSuccess
               : fail(hipErrorInvalidValue,
                      "cannot pin %zu bytes at %p: they are not all mapped and writable, or the "
                      "driver's limit is reached",
                      size, host);
}

void raw_unpin(void *host)
{
    NO_CANCELLATION;
    /* If the program has unmapped the range, its address may belong to an allocation by now.
     * Unlocking would then unmap that allocation from the GPUs. */
    hsa_amd_pointer_info_t info = {.size = sizeof(info)};
    if (rocr.amd_pointer_info(host, &info, NULL, NULL, NULL) != HSA_STATUS_SUCCESS ||
        info.type != HSA_EXT_POINTER_TYPE_HSA)
        rocr.amd_memory_unlock(host);
}

hipError_t raw_export(void *base, struct raw_export *exported)
{
    /* ROCr wants the size as it has recorded it, which some versions round up. */
    hsa_amd_pointer_info_t info = {.size = sizeof(info)};
    hsa_status_t status = rocr.amd_pointer_info(base, &info, NULL, NULL, NULL);
    if (status == HSA_STATUS_SUCCESS)
        status = rocr.amd_ipc_memory_create(base, info.sizeInBytes, &exported->handle);
    exported->size = info.sizeInBytes;
    return status == HSA_STATUS_SUCCESS
               ? hipSuccess
               : fail_loudly(hipErrorInvalidValue,
                             "the driver cannot share memory between processes (%s); with Linux's "
                             "own amdgpu, set HSA_ENABLE_IPC_MODE_LEGACY=0",
                             rocr_status_text(status));
}

hipError_t raw_import(const struct raw_export *exported, uint64_t gpus, void **base)
{
    hsa_agent_t list[AGENT_LIMIT];
    hsa_status_t status = rocr.amd_ipc_memory_attach(&exported->handle, exported->size,
                                                     list_gpus(gpus, list), list, base);
    if (status == HSA_STATUS_SUCCESS)
        mark_as_own(*base);
    return status == HSA_STATUS_SUCCESS ? hipSuccess
                                        : fail(hipErrorInvalidDevicePointer,
                                               "cannot open the other process's memory: it has "
                                               "been freed, or this GPU cannot reach it (%s)",
                                               rocr_status_text(status));
}

void raw_close_import(void *base)
{
    NO_CANCELLATION;
    rocr.amd_ipc_memory_detach(base);
}

hipError_t raw_export_dmabuf(const void *address, size_t size, int *descriptor, uint64_t *offset)
{
    typedef hsa_status_t export_call(const void *, size_t, int *, uint64_t *);
    export_call *call = (export_call *)symbol_find("hsa_amd_portable_export_dmabuf");
    recorder_note_sharing();
    return call ? rocr_check(call(address, size, descriptor, offset), "export memory as a dma-buf")
                : fail_loudly(hipErrorNotSupported, "this ROCr cannot export memory as a dma-buf");
}

hipError_t raw_import_dmabuf(int descriptor, uint64_t gpus, void **base, size_t *size)
{
    hsa_agent_t list[AGENT_LIMIT];
    hsa_status_t status = rocr.amd_interop_map_buffer(list_gpus(gpus, list), list, descriptor, 0,
                                                      size, base, NULL, NULL);
    /* Stock HIP gives this error whatever the cause. */
    return status == HSA_STATUS_SUCCESS
               ? hipSuccess
               : fail(hipErrorOutOfMemory,
                      "cannot map descriptor %d: it is no dma-buf of a visible AMD GPU, or memory "
                      "is short (%s)",
                      descriptor, rocr_status_text(status));
}

void raw_close_dmabuf(void *base)
{
    NO_CANCELLATION;
    rocr.amd_interop_unmap_buffer(base);
}

const struct agent *raw_owner(const void *address)
{
    hsa_amd_pointer_info_t info = {.size = sizeof(info)};
    return rocr.amd_pointer_info((void *)(uintptr_t)address, &info, NULL, NULL, NULL) ==
                   HSA_STATUS_SUCCESS
               ? agent_of(info.agentOwner)
               : NULL;
}

static bool is_foreign(const hsa_amd_pointer_info_t *info)
{
    return (info->type == HSA_EXT_POINTER_TYPE_HSA || info->type == HSA_EXT_POINTER_TYPE_IPC ||
            info->type == HSA_EXT_POINTER_TYPE_GRAPHICS || info->type == POINTER_TYPE_MAPPED) &&
           info->userData != &own_mark;
}

static enum memory_kind kind_of(const hsa_amd_pointer_info_t *info)
{
    hsa_device_type_t type = HSA_DEVICE_TYPE_GPU;
    if (info->agentOwner.handle)
        rocr.agent_get_info(info->agentOwner, HSA_AGENT_INFO_DEVICE, &type);
    bool is_fine = info->global_flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED;
    if (type == HSA_DEVICE_TYPE_CPU)
        return is_fine ? MEMORY_HOST : MEMORY_HOST_COARSE;
    return is_fine ? MEMORY_DEVICE_FINE : MEMORY_DEVICE;
}

bool raw_describe_foreign(uintptr_t address, struct raw_description *description)
{
    hsa_amd_pointer_info_t info = {.size = sizeof(info)};
    hsa_agent_t *users = NULL;
    uint32_t count = 0;
    /* ROCr allocates the list only for memory that it knows. */
    bool is_found = rocr.amd_pointer_info((void *)address, &info, malloc, &count, &users) ==
                        HSA_STATUS_SUCCESS &&
                    is_foreign(&info);
    if (is_found)
        *description = (struct raw_description){(uintptr_t)info.agentBaseAddress, info.sizeInBytes,
                                                kind_of(&info), agent_of(info.agentOwner)};
    for (uint32_t i = 0; is_found && i < count; i++)
        description->gpus |= agent_of(users[i]) ? agent_bit(agent_of(users[i])) : 0;
    free(users);
    return is_found;
}
