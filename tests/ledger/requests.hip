// A tool of ROCr's sees every call, however the runtime found the function. The header of ROCr's
// table is C++.
#include "requests.h"

#define AMD_INTERNAL_BUILD
#include <hsa/hsa_api_trace.h>

#include <map>
#include <mutex>

namespace
{

struct range {
    size_t size;
    request asked;
};

struct live_ranges {
    std::mutex mutex;
    std::map<uintptr_t, range> by_start;
};

// ROCr is still called after static objects have been destroyed.
live_ranges &live()
{
    static auto *ranges = new live_ranges;
    return *ranges;
}

AmdExtTable *rocr;

void remember(const void *start, size_t size, hsa_amd_memory_pool_t pool, uint32_t flags)
{
    request asked{false, 0, flags};
    hsa_amd_memory_pool_location_t location{};
    rocr->hsa_amd_memory_pool_get_info_fn(pool, HSA_AMD_MEMORY_POOL_INFO_LOCATION, &location);
    rocr->hsa_amd_memory_pool_get_info_fn(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS,
                                          &asked.pool_flags);
    asked.is_on_gpu = location == HSA_AMD_MEMORY_POOL_LOCATION_GPU;
    std::lock_guard lock(live().mutex);
    live().by_start[reinterpret_cast<uintptr_t>(start)] = {size, asked};
}

void forget(const void *start)
{
    std::lock_guard lock(live().mutex);
    live().by_start.erase(reinterpret_cast<uintptr_t>(start));
}

hsa_status_t allocate(hsa_amd_memory_pool_t pool, size_t size, uint32_t flags, void **start)
{
    hsa_status_t status = rocr->hsa_amd_memory_pool_allocate_fn(pool, size, flags, start);
    if (status == HSA_STATUS_SUCCESS)
        remember(*start, size, pool, flags);
    return status;
}

hsa_status_t release(void *start)
{
    forget(start);
    return rocr->hsa_amd_memory_pool_free_fn(start);
}

hsa_status_t lock_to_pool(void *start, size_t size, hsa_agent_t *agents, int agent_count,
                          hsa_amd_memory_pool_t pool, uint32_t flags, void **for_agents)
{
    hsa_status_t status = rocr->hsa_amd_memory_lock_to_pool_fn(start, size, agents, agent_count,
                                                               pool, flags, for_agents);
    if (status == HSA_STATUS_SUCCESS)
        remember(start, size, pool, flags);
    return status;
}

hsa_status_t unlock(void *start)
{
    forget(start);
    return rocr->hsa_amd_memory_unlock_fn(start);
}

} // namespace

extern "C" bool OnLoad(HsaApiTable *table, uint64_t, uint64_t, const char *const *)
{
    rocr = new AmdExtTable(*table->amd_ext_);
    table->amd_ext_->hsa_amd_memory_pool_allocate_fn = allocate;
    table->amd_ext_->hsa_amd_memory_pool_free_fn = release;
    table->amd_ext_->hsa_amd_memory_lock_to_pool_fn = lock_to_pool;
    table->amd_ext_->hsa_amd_memory_unlock_fn = unlock;
    return true;
}

bool request_find(const void *address, request *found)
{
    auto place = reinterpret_cast<uintptr_t>(address);
    std::lock_guard lock(live().mutex);
    auto next = live().by_start.upper_bound(place);
    if (next == live().by_start.begin())
        return false;
    const auto &[start, holder] = *std::prev(next);
    *found = holder.asked;
    return place - start < holder.size;
}
