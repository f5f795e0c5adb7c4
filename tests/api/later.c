/* Small calls that came after ROCm 7.2, so that no stock release in any lane has them. */
#include "counting.h"
#include "support.h"

#include <sys/mman.h>
#include <unistd.h>

TEST(a_device_gets_its_flags_without_becoming_current)
{
    const int device = last_device();
    unsigned int flags = 0;
    int is_active = 0;
    int current = -1;
    OK(hipInitDevice(device, hipDeviceScheduleYield, hipInitDeviceFlagsAreValid));
    OK(hipInitDevice(device, UINT32_MAX, 0));
    OK(hipDevicePrimaryCtxGetState(device, &flags, &is_active));
    OK(hipGetDevice(&current));
    assert_int_equal(flags, hipDeviceScheduleYield);
    assert_true(is_active);
    assert_int_equal(current, 0);
}

TEST(a_flush_of_remote_writes_reaches_its_register)
{
    const hipFlushGPUDirectRDMAWritesTarget target = hipFlushGPUDirectRDMAWritesTargetCurrentDevice;
    hipDeviceProp_tR0600 properties;
    OK(hipGetDevicePropertiesR0600(&properties, 0));
    const hipError_t expected = properties.hdpMemFlushCntl ? hipSuccess : hipErrorNotSupported;
    EXPECT(expected, hipDeviceFlushGPUDirectRDMAWrites(target, hipFlushGPUDirectRDMAWritesToOwner));
    if (!has_counters() || expected)
        return;
    /* In simgpu the register keeps what is written. */
    *properties.hdpMemFlushCntl = 0;
    OK(hipDeviceFlushGPUDirectRDMAWrites(target, hipFlushGPUDirectRDMAWritesToAllDevices));
    assert_int_equal(*properties.hdpMemFlushCntl, 1);
}

static void expect_ids(hipGraphNode_t node, hipGraph_t graph, uint32_t expected)
{
    uint32_t graph_id = 0;
    uint32_t local_id = 0;
    unsigned long long tools_id = 0;
    OK(hipGraphGetId(graph, &graph_id));
    OK(hipGraphNodeGetLocalId(node, &local_id));
    OK(hipGraphNodeGetToolsId(node, &tools_id));
    assert_int_equal(local_id, expected);
    assert_int_equal(tools_id, (uint64_t)graph_id << 32 | expected);
}

TEST(ids_are_never_reused_and_a_clone_keeps_those_of_its_nodes)
{
    hipGraph_t graphs[2];
    hipGraphNode_t nodes[3];
    hipGraphExec_t executable = NULL;
    OK(hipGraphCreate(&graphs[0], 0));
    for (uint32_t i = 0; i < LENGTH(nodes); i++) {
        OK(hipGraphAddEmptyNode(&nodes[i], graphs[0], NULL, 0));
        expect_ids(nodes[i], graphs[0], i);
    }
    OK(hipGraphDestroyNode(nodes[0]));
    OK(hipGraphDestroyNode(nodes[2]));
    OK(hipGraphClone(&graphs[1], graphs[0]));
    OK(hipGraphNodeFindInClone(&nodes[2], nodes[1], graphs[1]));
    expect_ids(nodes[2], graphs[1], 1);
    uint32_t ids[3];
    for (size_t i = 0; i < LENGTH(graphs); i++) {
        OK(hipGraphAddEmptyNode(&nodes[2], graphs[i], NULL, 0));
        expect_ids(nodes[2], graphs[i], 3);
        OK(hipGraphGetId(graphs[i], &ids[i]));
    }
    OK(hipGraphInstantiate(&executable, graphs[0], NULL, NULL, 0));
    OK(hipGraphExecGetId(executable, &ids[2]));
    assert_true(0 < ids[0] && ids[0] < ids[1] && ids[1] < ids[2]);

    EXPECT(hipErrorInvalidValue, hipGraphGetId(graphs[0], NULL));
    EXPECT(hipErrorInvalidValue, hipGraphExecGetId(executable, NULL));
    EXPECT(hipErrorInvalidValue, hipGraphNodeGetLocalId(nodes[1], NULL));
    EXPECT(hipErrorInvalidValue, hipGraphNodeGetToolsId(nodes[1], NULL));
    OK(hipGraphExecDestroy(executable));
    for (size_t i = 0; i < LENGTH(graphs); i++)
        OK(hipGraphDestroy(graphs[i]));
    EXPECT(hipErrorInvalidValue, hipGraphGetId(graphs[0], ids));
    EXPECT(hipErrorInvalidValue, hipGraphExecGetId(executable, ids));
    EXPECT(hipErrorInvalidValue, hipGraphNodeGetLocalId(nodes[1], ids));
    EXPECT(hipErrorInvalidValue, hipGraphNodeGetToolsId(nodes[1], &(unsigned long long){0}));
}

static bool prints_a_failure(void)
{
    char printed[256] = "";
    int file = memfd_create("stderr", MFD_CLOEXEC);
    int saved = dup(STDERR_FILENO);
    require(file >= 0 && saved >= 0 && dup2(file, STDERR_FILENO) >= 0);
    hipError_t result = hipSetDevice(-1);
    require(dup2(saved, STDERR_FILENO) >= 0 && pread(file, printed, sizeof(printed) - 1, 0) >= 0);
    close(file);
    close(saved);
    EXPECT(hipErrorInvalidDevice, result);
    return strstr(printed, "hipSetDevice returned hipErrorInvalidDevice");
}

TEST(logging_lasts_from_one_call_to_the_other)
{
    if (getenv("AQUILA_LOG") || getenv("AMD_LOG_LEVEL"))
        skip();
    OK(hipExtSetLoggingParams(1, 0, SIZE_MAX));
    assert_false(prints_a_failure());
    OK(hipExtEnableLogging());
    assert_true(prints_a_failure());
    OK(hipExtDisableLogging());
    assert_false(prints_a_failure());
    OK(hipExtSetLoggingParams(SIZE_MAX, 0, 0));
    OK(hipExtEnableLogging());
    assert_false(prints_a_failure());
}

/* The layout that rocgdb reads. */
static struct {
    uint32_t version;
    uint32_t code;
    const char *name;
    const char *description;
} latest_error;
static uint32_t error_count;

void __hipOnError(const void *record);

__attribute__((visibility("default"))) void __hipOnError(const void *record)
{
    memcpy(&latest_error, record, sizeof(latest_error));
    error_count++;
}

TEST(a_debugger_is_told_once_of_each_failure_and_of_nothing_else)
{
    struct latch *latch = latch_create();
    error_count = 0;
    latch_hold(latch, NULL);
    EXPECT(hipErrorNotReady, hipStreamQuery(NULL));
    latch_open(latch);
    latch_destroy(latch);
    EXPECT(hipErrorInvalidValue, hipStreamCreate(NULL));
    assert_int_equal(error_count, 1);
    assert_int_equal(latest_error.version, 1);
    assert_int_equal(latest_error.code, hipErrorInvalidValue);
    assert_string_equal(latest_error.name, "hipErrorInvalidValue");
    assert_string_equal(latest_error.description, hipGetErrorString(hipErrorInvalidValue));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_device_gets_its_flags_without_becoming_current),
        cmocka_unit_test(a_flush_of_remote_writes_reaches_its_register),
        cmocka_unit_test(ids_are_never_reused_and_a_clone_keeps_those_of_its_nodes),
        cmocka_unit_test(logging_lasts_from_one_call_to_the_other),
        cmocka_unit_test(a_debugger_is_told_once_of_each_failure_and_of_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
