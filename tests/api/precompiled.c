/* The precompiled header. usage: precompiled HIPCC */
#include "compiled.h"
#include "tests/channel.h"

#include <spawn.h>
#include <sys/wait.h>

/* NOLINTNEXTLINE(readability-redundant-declaration): later ROCms' headers lack it */
void __hipGetPCH(const char **header, unsigned int *size);

static char *hipcc;

static int gets_a_header_without_hipcc(uint32_t unused)
{
    (void)unused;
    const char *header = "";
    unsigned int size = 1;
    setenv("PATH", "/nowhere", 1);
    setenv("ROCM_PATH", "/nowhere", 1);
    __hipGetPCH(&header, &size);
    return header != NULL || size != 0;
}

TEST(without_hipcc_there_is_no_precompiled_header)
{
    assert_int_equal(in_a_child(gets_a_header_without_hipcc, 0), 0);
}

TEST(a_kernel_is_compiled_with_the_precompiled_header_alone)
{
    static const char source[] = "extern \"C\" __global__ void store(unsigned *out)"
                                 "{ *out = __half2uint_rn(__float2half(42.f + threadIdx.x)); }";
    const char *header = NULL;
    unsigned int size = 0;
    hipDeviceProp_t properties;
    OK(hipGetDeviceProperties(&properties, 0));
    __hipGetPCH(&header, &size);
    char target[300];
    (void)snprintf(target, sizeof(target), "--offload-arch=%s", properties.gcnArchName);
    char paths[3][32];
    int files[] = {file_with(header, size, paths[0]), file_with(source, strlen(source), paths[1]),
                   file_with("", 0, paths[2])};

    /* clang-format off */
    char *words[] = {hipcc, "-O3", "-std=c++17", "-w", target, "--genco", "-nogpuinc",
                     "-Xclang", "-include-pch", "-Xclang", paths[0], "-Xclang", "-fno-validate-pch",
                     "-x", "hip", paths[1], "-o", paths[2], NULL};
    /* clang-format on */
    pid_t child = 0;
    int status = -1;
    assert_int_equal(posix_spawn(&child, hipcc, NULL, NULL, words, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    size_t code_size = (size_t)lseek(files[2], 0, SEEK_END);
    void *code = mmap(NULL, code_size, PROT_READ, MAP_PRIVATE, files[2], 0);
    expect_it_to_store(code, "store", 42);
    munmap(code, code_size);
    for (size_t i = 0; i < 3; i++)
        close(files[i]);
}

int main(int count, char **arguments)
{
    require(count == 2);
    hipcc = arguments[1];
    /* LLVM's linker does not survive the runtime that a sanitized build preloads. */
    unsetenv("LD_PRELOAD");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_hipcc_there_is_no_precompiled_header),
        cmocka_unit_test(a_kernel_is_compiled_with_the_precompiled_header_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
