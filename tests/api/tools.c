/* The calls for profilers and debuggers. This program stands in for the profiler. */
#include "lib/revision.h"
#include "support.h"

#include <dlfcn.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

const char *hipGetCmdName(unsigned int kind);
const char *amd_dbgapi_get_build_name(void);
const char *amd_dbgapi_get_git_hash(void);
size_t amd_dbgapi_get_build_id(void);
int roctxProfilerPause(uint64_t thread);
int roctxProfilerResume(uint64_t thread);

static bool is_recording;
static int answer;

int roctxProfilerPause(uint64_t thread)
{
    is_recording = thread != 0;
    return answer;
}

int roctxProfilerResume(uint64_t thread)
{
    is_recording = thread == 0;
    return answer;
}

TEST(a_program_starts_and_stops_its_profiler)
{
    only_on_aquila();
    OK(hipProfilerStart());
    assert_true(is_recording);
    OK(hipProfilerStop());
    assert_false(is_recording);
    answer = -1;
    EXPECT(hipErrorNotSupported, hipProfilerStart());
    assert_contains(last_message(), "roctxProfilerResume");
}

TEST(the_numbers_of_calls_and_commands_have_names)
{
    assert_string_equal(hipApiName(1), "__hipPopCallConfiguration");
    assert_string_equal(hipApiName(8), "hipCtxCreate");
    assert_string_equal(hipApiName(0), "unknown");
    assert_string_equal(hipApiName(UINT32_MAX), "unknown");
    assert_string_equal(hipGetCmdName(0x11f0), "KernelExecution");
    assert_string_equal(hipGetCmdName(0x1202), "CopyHostToDevice2D");
    assert_string_equal(hipGetCmdName(1), "Unknown command kind");
}

TEST(a_debugger_is_told_which_runtime_this_is)
{
    only_on_aquila();
    const char *(*version)(void) = (const char *(*)(void))dlsym(RTLD_DEFAULT, "aquila_version");
    assert_string_equal(version(), AQUILA_VERSION);
    assert_string_equal(amd_dbgapi_get_build_name(), "Aquila " AQUILA_VERSION);
    assert_string_equal(amd_dbgapi_get_git_hash(), AQUILA_REVISION);
    assert_int_equal(amd_dbgapi_get_build_id(), strtoull(AQUILA_REVISION, NULL, 16));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_starts_and_stops_its_profiler),
        cmocka_unit_test(the_numbers_of_calls_and_commands_have_names),
        cmocka_unit_test(a_debugger_is_told_which_runtime_this_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
