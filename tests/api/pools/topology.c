/* How the runtime finds NUMA nodes, render nodes and the owners of imported memory. It is linked to
 * the runtime's insides, and changes ROCr's answers to get machines that simgpu does not offer. */
#include "base/hsa/vram.h"
#include "lib/api.h"
#include "lib/memory/allocate.h"
#include "lib/runtime.h"
#include "tests/channel.h"

#include <linux/mempolicy.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum {
    CANNOT_RUN = 77
};

static struct rocr real;

/* A second CPU agent, which claims to be node 0 and has only the real CPU's kernarg pool. The real
 * CPU claims to be node 1, and is the nearest to the GPUs because it is listed earlier. */
static const hsa_agent_t far_cpu = {1};
static hsa_agent_t near_cpu;
static hsa_amd_memory_pool_t far_pool;
static hsa_amd_memory_pool_t latest_pool;

static hsa_status_t note_far_pool(hsa_amd_memory_pool_t pool, void *unused)
{
    (void)unused;
    uint32_t flags = 0;
    real.amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
    far_pool = flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT ? pool : far_pool;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t note_near_cpu(hsa_agent_t agent, void *unused)
{
    near_cpu = agent;
    real.amd_agent_iterate_memory_pools(agent, note_far_pool, unused);
    return HSA_STATUS_INFO_BREAK;
}

static hsa_status_t iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void *), void *data)
{
    real.iterate_agents(note_near_cpu, NULL);
    hsa_status_t status = real.iterate_agents(visit, data);
    return status ? status : visit(far_cpu, data);
}

static hsa_status_t describe_two_nodes(hsa_agent_t agent, hsa_agent_info_t attribute, void *value)
{
    bool is_far = agent.handle == far_cpu.handle;
    if (attribute != HSA_AGENT_INFO_NODE || (!is_far && agent.handle != near_cpu.handle))
        return real.agent_get_info(is_far ? near_cpu : agent, attribute, value);
    *(uint32_t *)value = is_far ? 0 : 1;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t iterate_pools(hsa_agent_t agent,
                                  hsa_status_t (*visit)(hsa_amd_memory_pool_t, void *), void *data)
{
    return agent.handle == far_cpu.handle ? visit(far_pool, data)
                                          : real.amd_agent_iterate_memory_pools(agent, visit, data);
}

static hsa_status_t allocate(hsa_amd_memory_pool_t pool, size_t size, uint32_t flags, void **base)
{
    latest_pool = pool;
    return real.amd_memory_pool_allocate(pool, size, flags, base);
}

/* Returns whether the block came from node 0. */
static int allocate_under_policy(uint32_t mode)
{
    const unsigned long node_0 = 1;
    if (mode != MPOL_DEFAULT && syscall(SYS_set_mempolicy, mode, &node_0, 64) != 0)
        return CANNOT_RUN;
    real = rocr;
    rocr.iterate_agents = iterate_agents;
    rocr.agent_get_info = describe_two_nodes;
    rocr.amd_agent_iterate_memory_pools = iterate_pools;
    rocr.amd_memory_pool_allocate = allocate;
    void *block = NULL;
    require(!runtime_enter() && !api_hipHostMalloc(&block, 100, hipHostMallocDefault));
    require(latest_pool.handle != far_pool.handle);
    require(!api_hipHostMalloc(&block, 100, hipHostMallocNumaUser));
    return latest_pool.handle == far_pool.handle;
}

TEST(numa_user_memory_follows_a_policy_that_names_a_node)
{
    assert_int_equal(in_a_child(allocate_under_policy, MPOL_DEFAULT), 0);
    if (in_a_child(allocate_under_policy, MPOL_BIND) == CANNOT_RUN)
        skip();
    assert_int_equal(in_a_child(allocate_under_policy, MPOL_BIND), 1);
    assert_int_equal(in_a_child(allocate_under_policy, MPOL_PREFERRED | MPOL_F_STATIC_NODES), 1);
    assert_int_equal(in_a_child(allocate_under_policy, MPOL_INTERLEAVE), 0);
}

static hsa_status_t renumber_nodes(hsa_agent_t agent, hsa_agent_info_t attribute, void *value)
{
    if (attribute != (hsa_agent_info_t)HSA_AMD_AGENT_INFO_DRIVER_NODE_ID)
        return real.agent_get_info(agent, attribute, value);
    *(uint32_t *)value = 40;
    return HSA_STATUS_SUCCESS;
}

/* Returns whether the driver answered, and then did so again although no file could be opened. */
static int ask_the_render_node(uint32_t is_renumbered)
{
    uint32_t losses = 0;
    real = rocr;
    rocr.agent_get_info = is_renumbered ? renumber_nodes : real.agent_get_info;
    require(!runtime_enter());
    if (is_renumbered && !agent_number(&agents[1], ROCR_AGENT_DRIVER_UID))
        return CANNOT_RUN;
    return vram_loss_count(&agents[1], &losses) &&
           setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0 &&
           vram_loss_count(&agents[1], &losses);
}

TEST(a_render_node_is_opened_once)
{
    assert_int_equal(in_a_child(ask_the_render_node, false), 1);
}

TEST(a_render_node_is_found_although_rocr_has_renumbered_the_nodes)
{
    int result = in_a_child(ask_the_render_node, true);
    if (result == CANNOT_RUN)
        skip();
    assert_int_equal(result, 1);
}

static void export_from_device_1(struct channel importer)
{
    void *block = NULL;
    hipIpcMemHandle_t handle;
    require(!runtime_enter() && !api_hipSetDevice(1) && !api_hipMalloc(&block, 100) &&
            !api_hipIpcGetMemHandle(&handle, block));
    channel_send(importer, &handle, sizeof(handle));
    channel_receive(importer, &handle, 1);
}

enum {
    OWNER_UNKNOWN = 99
};

/* Returns the owner that the block has in a process which opens it on its device 0. */
static int find_owner_of_import(uint32_t visible)
{
    struct channel exporter = channel_open(export_from_device_1);
    hipIpcMemHandle_t handle;
    hipPointerAttribute_t attributes;
    struct allocation block;
    void *pointer = NULL;
    setenv("HIP_VISIBLE_DEVICES", (const char *[]){"0,1", "1,0", "0"}[visible], 1);
    channel_receive(exporter, &handle, sizeof(handle));
    require(!runtime_enter() &&
            !api_hipIpcOpenMemHandle(&pointer, handle, hipIpcMemLazyEnablePeerAccess) &&
            memory_find(pointer, &block) && block.origin == ORIGIN_IMPORTED);
    require(!api_hipPointerGetAttributes(&attributes, pointer) && attributes.device == 0);
    require(!api_hipMemset(pointer, 1, 100, NULL) && !api_hipIpcCloseMemHandle(pointer));
    channel_send(exporter, "", 1);
    channel_await_exit(exporter);
    return block.traits & TRAIT_OWNER_UNKNOWN ? OWNER_UNKNOWN : block.device;
}

TEST(imported_memory_knows_its_owner_and_reports_its_importer)
{
    assert_int_equal(in_a_child(find_owner_of_import, 0), 1);
    assert_int_equal(in_a_child(find_owner_of_import, 1), 0);
    assert_int_equal(in_a_child(find_owner_of_import, 2), OWNER_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numa_user_memory_follows_a_policy_that_names_a_node),
        cmocka_unit_test(a_render_node_is_opened_once),
        cmocka_unit_test(a_render_node_is_found_although_rocr_has_renumbered_the_nodes),
        cmocka_unit_test(imported_memory_knows_its_owner_and_reports_its_importer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
