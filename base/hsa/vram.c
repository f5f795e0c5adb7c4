#include "base/hsa/vram.h"

#include "base/log.h"

#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static bool find_render_minor(const struct agent *agent, uint64_t *minor)
{
    char line[128];
    text_append(&TEXT_BUFFER(line), "/sys/devices/virtual/kfd/kfd/topology/nodes/%u/properties",
                agent_number(agent, HSA_AMD_AGENT_INFO_DRIVER_NODE_ID));
    FILE *file = fopen(line, "re");
    if (!file)
        return false;
    bool found = false;
    while (!found && fgets(line, sizeof(line), file)) {
        struct text text = text_of(line);
        found = text_take_prefix(&text, "drm_render_minor ") &&
                text_to_number(text_take_field(&text, "\n"), minor);
    }
    (void)fclose(file);
    return found;
}

static bool query(int descriptor, uint32_t what, void *answer, uint32_t size)
{
    uint32_t major = 0;
    uint32_t minor = 0;
    amdgpu_device_handle device = NULL;
    if (amdgpu_device_initialize(descriptor, &major, &minor, &device) != 0)
        return false;
    bool answered = amdgpu_query_info(device, what, size, answer) == 0;
    amdgpu_device_deinitialize(device);
    return answered;
}

static bool ask_drm(const struct agent *agent, uint32_t what, void *answer, uint32_t size)
{
    uint64_t minor = 0;
    if (!find_render_minor(agent, &minor))
        return false;
    char path[32];
    text_append(&TEXT_BUFFER(path), "/dev/dri/renderD%u", (uint32_t)minor);
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool answered = query(descriptor, what, answer, size);
    close(descriptor);
    return answered;
}

static bool ask_drm_for_free_bytes(const struct agent *agent, uint64_t *bytes)
{
    struct drm_amdgpu_memory_info heaps = {0};
    bool answered = ask_drm(agent, AMDGPU_INFO_MEMORY, &heaps, sizeof(heaps));
    *bytes =
        heaps.vram.usable_heap_size - min_u64(heaps.vram.heap_usage, heaps.vram.usable_heap_size);
    return answered;
}

/* ROCr's answer comes first: it knows partitions, APUs and the limit that KFD will enforce. */
hipError_t vram_available(const struct agent *agent, size_t *bytes)
{
    uint64_t available = 0;
    if (rocr.agent_get_info(agent->gpu, (hsa_agent_info_t)ROCR_AGENT_MEMORY_AVAILABLE,
                            &available) != HSA_STATUS_SUCCESS &&
        !ask_drm_for_free_bytes(agent, &available))
        return fail_loudly(
            hipErrorOperatingSystem,
            "neither ROCr nor the render node tells how much memory device %u has free",
            agent->ordinal);
    *bytes = available;
    return hipSuccess;
}

bool vram_loss_count(const struct agent *agent, uint32_t *count)
{
    return ask_drm(agent, AMDGPU_INFO_VRAM_LOST_COUNTER, count, sizeof(*count));
}
