/* Compiling at run time: hiprtc as rocFFT uses it. Until ROCm 7, HIP's library exports it. */
#include "compiled.h"

#include <dlfcn.h>
#include <hip/hiprtc.h>

#define RTC(call) assert_int_equal(call, HIPRTC_SUCCESS)

static bool has_compiler(void)
{
    char name[32];
    (void)snprintf(name, sizeof(name), "libhiprtc.so.%d", HIP_VERSION_MAJOR);
    return dlopen(name, RTLD_LAZY) != NULL;
}

static hiprtcProgram new_program(const char *source)
{
    if (!has_compiler())
        skip();
    hiprtcProgram program = NULL;
    RTC(hiprtcCreateProgram(&program, source, "test.hip", 0, NULL, NULL));
    return program;
}

TEST(without_the_library_the_failure_says_so)
{
    int major = 0;
    int minor = 0;
    hiprtcResult result = hiprtcVersion(&major, &minor);
    assert_int_equal(result, has_compiler() ? HIPRTC_SUCCESS : HIPRTC_ERROR_INTERNAL_ERROR);
    assert_contains(hiprtcGetErrorString(result), has_compiler() ? "SUCCESS" : "libhiprtc");
}

/* With no target given, the compiler asks HIP for the device's. */
TEST(a_template_is_compiled_and_runs)
{
    hiprtcProgram program =
        new_program("#warning noted\n"
                    "template <int N> __global__ void put(int *out) { *out = N; }");
    const char *name = NULL;
    size_t size = 0;
    RTC(hiprtcAddNameExpression(program, "put<41>"));
    RTC(hiprtcCompileProgram(program, 0, NULL));
    RTC(hiprtcGetLoweredName(program, "put<41>", &name));
    RTC(hiprtcGetProgramLogSize(program, &size));
    char *log = heap_alloc(size + 1);
    RTC(hiprtcGetProgramLog(program, log));
    assert_contains(log, "noted");
    RTC(hiprtcGetCodeSize(program, &size));
    char *code = heap_alloc(size);
    RTC(hiprtcGetCode(program, code));
    expect_it_to_store(code, name, 41);
    RTC(hiprtcDestroyProgram(&program));
    free(log);
    free(code);
}

#if HIP_VERSION_MAJOR >= 6
static char *compile_to_bitcode(const char *source, size_t *size)
{
    hiprtcProgram program = new_program(source);
    RTC(hiprtcCompileProgram(program, 1, (const char *[]){"-fgpu-rdc"}));
    RTC(hiprtcGetBitcodeSize(program, size));
    char *bitcode = heap_alloc(*size);
    RTC(hiprtcGetBitcode(program, bitcode));
    RTC(hiprtcDestroyProgram(&program));
    return bitcode;
}
#endif

TEST(bitcode_is_linked_and_runs)
{
#if HIP_VERSION_MAJOR < 6
    skip();
#else
    size_t size = 0;
    char *bitcode =
        compile_to_bitcode("extern \"C\" __global__ void put(int *out) { *out = 42; }", &size);
    hiprtcLinkState link = NULL;
    void *code = NULL;
    RTC(hiprtcLinkCreate(0, NULL, NULL, &link));
    assert_int_not_equal(hiprtcLinkAddFile(link, HIPRTC_JIT_INPUT_LLVM_BITCODE, "", 0, NULL, NULL),
                         HIPRTC_SUCCESS);
    RTC(hiprtcLinkAddData(link, HIPRTC_JIT_INPUT_LLVM_BITCODE, bitcode, size, "put", 0, NULL,
                          NULL));
    RTC(hiprtcLinkComplete(link, &code, &size));
    expect_it_to_store(code, "put", 42);
    RTC(hiprtcLinkDestroy(link));
    free(bitcode);
#endif
}

#if HIP_VERSION >= 60400000
TEST(hip_links_bitcode_from_memory_and_from_a_file)
{
    size_t sizes[2] = {0};
    char *caller =
        compile_to_bitcode("extern __device__ int answer();"
                           "extern \"C\" __global__ void put(int *out) { *out = answer(); }",
                           &sizes[0]);
    char *callee = compile_to_bitcode("__device__ int answer() { return 43; }", &sizes[1]);
    char path[32];
    int file = file_with(callee, sizes[1], path);

    hipLinkState_t link = NULL;
    void *code = NULL;
    OK(hipLinkCreate(0, NULL, NULL, &link));
    EXPECT(hipErrorInvalidValue,
           hipLinkAddData(link, hipJitInputPtx, caller, 1, "", 0, NULL, NULL));
    EXPECT(hipErrorInvalidConfiguration,
           hipLinkAddFile(link, hipJitInputLLVMBitcode, "no such file", 0, NULL, NULL));
    OK(hipLinkAddData(link, hipJitInputLLVMBitcode, caller, sizes[0], NULL, 0, NULL, NULL));
    OK(hipLinkAddFile(link, hipJitInputLLVMBitcode, path, 0, NULL, NULL));
    OK(hipLinkComplete(link, &code, NULL));
    expect_it_to_store(code, "put", 43);
    OK(hipLinkDestroy(link));
    EXPECT(hipErrorInvalidValue, hipLinkComplete(link, &code, NULL));

    OK(hipLinkCreate(0, NULL, NULL, &link));
    EXPECT(hipErrorNotSupported,
           hipLinkAddData(link, hipJitInputSpirv, path, 4, "", 0, NULL, NULL));
    OK(hipLinkAddData(link, hipJitInputLLVMBitcode, path, 4, "text", 0, NULL, NULL));
    EXPECT(hipErrorInvalidConfiguration, hipLinkComplete(link, &code, NULL));
    OK(hipLinkDestroy(link));
    close(file);
    free(caller);
    free(callee);
}
#endif

int main(void)
{
    /* A trace begins when the runtime starts, and the test of coverage looks for hiprtc in one. */
    OK(hipInit(0));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_the_library_the_failure_says_so),
        cmocka_unit_test(a_template_is_compiled_and_runs),
        cmocka_unit_test(bitcode_is_linked_and_runs),
#if HIP_VERSION >= 60400000
        cmocka_unit_test(hip_links_bitcode_from_memory_and_from_a_file),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
