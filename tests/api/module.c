/* Its arguments are files built from module_kernels.hip. The first is a plain bundle. */
#include "support.h"
#include "tests/bundles.h"

#include <dlfcn.h>
#include <pthread.h>

enum {
    BLOCKS = 3,
    THREADS = 64,
    ITEMS = BLOCKS * THREADS,
    SMALL = 7,
    BIG = 20
};

struct packed_arguments {
    uint32_t *out;
    uint8_t small;
    uint64_t big;
};

static char **files;

static void check_output(const uint32_t *out, uint32_t offset)
{
    OK(hipDeviceSynchronize());
    for (uint32_t i = 0; i < ITEMS; i++)
        assert_int_equal(out[i], offset + SMALL + BIG + BLOCKS * i);
}

static struct packed_arguments new_arguments(void)
{
    return (struct packed_arguments){pinned_alloc(ITEMS * sizeof(uint32_t), 0), SMALL,
                                     (uint64_t)BIG << 32};
}

static void check_and_unload(hipModule_t module)
{
    hipFunction_t function = NULL;
    struct packed_arguments arguments = new_arguments();
    OK(hipModuleGetFunction(&function, module, "combine"));
    OK(hipModuleLaunchKernel(function, BLOCKS, 1, 1, THREADS, 1, 1, 0, NULL,
                             (void *[]){&arguments.out, &arguments.small, &arguments.big}, NULL));
    check_output(arguments.out, 1000);

    void *variable = NULL;
    size_t size = 0;
    OK(hipModuleGetGlobal(&variable, &size, module, "offset"));
    assert_int_equal(size, sizeof(uint32_t));
    OK(hipMemcpyHtoD(variable, &(uint32_t){5}, size));
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &arguments, HIP_LAUNCH_PARAM_BUFFER_SIZE,
                     &(size_t){sizeof(arguments)}, HIP_LAUNCH_PARAM_END};
    OK(hipModuleLaunchKernel(function, BLOCKS, 1, 1, THREADS, 1, 1, 0, NULL, NULL, extra));
    check_output(arguments.out, 5);
    OK(hipModuleUnload(module));
    OK(hipHostFree(arguments.out));
}

KERNEL_TEST(every_kind_of_file_loads_and_runs)
{
    for (char **file = files; *file; file++) {
        hipModule_t module = NULL;
        print_message("%s\n", *file);
        OK(hipModuleLoad(&module, *file));
        check_and_unload(module);
    }
}

KERNEL_TEST(an_image_in_memory_may_be_freed_once_it_is_loaded)
{
    struct blob image = blob_read(files[0]);
    hipModule_t modules[2];
    OK(hipModuleLoadData(&modules[0], image.data));
    OK(hipModuleLoadDataEx(&modules[1], image.data, 0, NULL, NULL));
    if (on_aquila())
        memset(image.data, 0, image.size);
    check_and_unload(modules[0]);
    check_and_unload(modules[1]);
    free(image.data);
}

KERNEL_TEST(every_version_of_compressed_bundle_loads)
{
    only_on_aquila();
    struct blob plain = blob_read(files[0]);
    for (uint16_t version = 1; version <= 3; version++) {
        for (uint32_t method = COMPRESSION_ZLIB; method <= COMPRESSION_ZSTD; method++) {
            struct blob compressed = blob_compress(plain, version, (enum compression)method);
            uint8_t *image = guarded_copy(compressed.data, compressed.size);
            hipModule_t module = NULL;
            OK(hipModuleLoadData(&module, image));
            guarded_free(image, compressed.size);
            check_and_unload(module);
            free(compressed.data);
        }
    }
    free(plain.data);
}

/* The system declares these for C++ only, and ABI 5 exports only the mangled names. */
KERNEL_TEST(the_extended_launches_count_work_items)
{
    static const char *const names[] = {
        "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_"
        "tS6_j",
        "_Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_"
        "tS6_",
#if HIP_VERSION_MAJOR >= 6
        "hipExtModuleLaunchKernel",
        "hipHccModuleLaunchKernel",
#endif
    };
    typedef hipError_t launcher(hipFunction_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t,
                                uint32_t, size_t, hipStream_t, void **, void **, hipEvent_t,
                                hipEvent_t, uint32_t);
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    OK(hipModuleLoad(&module, files[0]));
    OK(hipModuleGetFunction(&function, module, "combine"));
    for (size_t i = 0; i < LENGTH(names); i++) {
        launcher *launch = (launcher *)dlsym(RTLD_DEFAULT, names[i]);
        struct packed_arguments arguments = new_arguments();
        require(launch);
        OK(launch(function, ITEMS, 1, 1, THREADS, 1, 1, 0, NULL,
                  (void *[]){&arguments.out, &arguments.small, &arguments.big}, NULL, NULL, NULL,
                  0));
        check_output(arguments.out, 1000);
        OK(hipHostFree(arguments.out));
    }
    OK(hipModuleUnload(module));
}

TEST(what_is_not_there_is_not_found)
{
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    size_t size = 0;
    EXPECT(hipErrorFileNotFound, hipModuleLoad(&module, "no such file"));
    OK(hipModuleLoad(&module, files[0]));
    EXPECT(hipErrorNotFound, hipModuleGetFunction(&function, module, "absent"));
    EXPECT(hipErrorNotFound, hipModuleGetGlobal(&(void *){NULL}, &size, module, "absent"));
    OK(hipModuleGetFunction(&function, module, "combine"));
    EXPECT(hipErrorInvalidValue,
           hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    OK(hipModuleUnload(module));
    if (on_aquila()) {
        EXPECT(hipErrorNotFound, hipModuleUnload(module));
        EXPECT(hipErrorInvalidHandle,
               hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    }
}

TEST(a_truncated_image_in_memory_is_refused_with_a_null_handle)
{
    only_on_aquila();
    struct blob whole = blob_read(files[0]);
    for (size_t size = 0; size <= 4096 + 2000; size += 1000) {
        uint8_t *image = guarded_copy(whole.data, size);
        hipModule_t module = (hipModule_t)image;
        EXPECT(hipErrorInvalidImage, hipModuleLoadData(&module, image));
        assert_null(module);
        guarded_free(image, size);
    }
    free(whole.data);
}

/* cmocka cannot fail a test from another thread, so this returns whether all went well. */
static void *load_repeatedly(void *argument)
{
    struct packed_arguments *arguments = argument;
    bool is_right = hipSetDevice(test_device()) == hipSuccess;
    for (uint32_t i = 0; i < 10 && is_right; i++) {
        hipModule_t module = NULL;
        hipFunction_t function = NULL;
        arguments->small = (uint8_t)i;
        is_right = !hipModuleLoad(&module, files[0]) &&
                   !hipModuleGetFunction(&function, module, "combine") &&
                   !hipModuleLaunchKernel(
                       function, 1, 1, 1, 1, 1, 1, 0, NULL,
                       (void *[]){&arguments->out, &arguments->small, &arguments->big}, NULL) &&
                   !hipStreamSynchronize(NULL) && !hipModuleUnload(module) &&
                   arguments->out[0] == 1000 + i + BIG;
    }
    return is_right ? argument : NULL;
}

TEST(threads_load_run_and_unload_modules_at_once)
{
    pthread_t threads[4];
    struct packed_arguments arguments[LENGTH(threads)];
    void *results[LENGTH(threads)];
    for (size_t i = 0; i < LENGTH(threads); i++) {
        arguments[i] = new_arguments();
        require(pthread_create(&threads[i], NULL, load_repeatedly, &arguments[i]) == 0);
    }
    for (size_t i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], &results[i]);
    for (size_t i = 0; i < LENGTH(threads); i++) {
        assert_non_null(results[i]);
        OK(hipHostFree(arguments[i].out));
    }
}

int main(int count, char **arguments)
{
    require(count > 1);
    files = arguments + 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_file_loads_and_runs),
        cmocka_unit_test(an_image_in_memory_may_be_freed_once_it_is_loaded),
        cmocka_unit_test(every_version_of_compressed_bundle_loads),
        cmocka_unit_test(the_extended_launches_count_work_items),
        cmocka_unit_test(what_is_not_there_is_not_found),
        cmocka_unit_test(a_truncated_image_in_memory_is_refused_with_a_null_handle),
        cmocka_unit_test(threads_load_run_and_unload_modules_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
