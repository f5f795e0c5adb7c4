/* Scenarios of loading code and of launching it. */
#include "base/hsa/agent.h"
#include "injector.h"
#include "lib/abi/compiler_calls.h"
#include "lib/code/image.h"
#include "scenario.h"
#include "tests/api/array_support.h"
#include "tests/api/compiled.h"
#include "tests/kpacks.h"

/* (uint32_t *words, uint32_t rounds): moves each block's word to the block before, that often */
extern void *const rotate_in_grid_stub;
/* (int *length): stores printf's result */
extern void *const print_dot_stub;

/* What one work-item of the module's `combine` stores. */
enum {
    COMBINED = 1000 + 2 + 3
};
#define COMBINE_ARGUMENTS(out) ((void *[]){&(out), &(uint8_t){2}, &(uint64_t){UINT64_C(3) << 32}})

static struct blob plain;
static struct blob compressed[2];

static void read_images(void)
{
    if (plain.data)
        return;
    plain = blob_read(module_path);
    compressed[0] = blob_compress(plain, 2, COMPRESSION_ZLIB);
    compressed[1] = blob_compress(plain, 2, COMPRESSION_ZSTD);
}

static void check_and_unload(hipModule_t module, struct bench bench)
{
    hipFunction_t function = NULL;
    void *offset = NULL;
    DO(hipModuleGetFunction(&function, module, "combine"));
    DO(hipModuleGetGlobal(&offset, NULL, module, "offset"));
    bench.host[0] = 0;
    DO(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, bench.stream,
                             COMBINE_ARGUMENTS(bench.host), NULL));
    /* The kernel may not have run yet, and its code must stay until it has. */
    DO(hipModuleUnload(module));
    DO(hipStreamSynchronize(bench.stream));
    assert_int_equal(bench.host[0], COMBINED);
}

void use_modules(void)
{
    struct bench bench = bench_open();
    hipModule_t module = NULL;
    read_images();
    DO(hipModuleLoad(&module, module_path));
    check_and_unload(module, bench);
    for (size_t i = 0; i < LENGTH(compressed); i++) {
        DO(hipModuleLoadData(&module, compressed[i].data));
        check_and_unload(module, bench);
    }
    bench_close(bench);
}

/* The reference is left bound, so that its module has that to give back too. */
void use_textures(void)
{
    require_arrays();
    struct bench bench = bench_open();
    hipResourceDesc row = {
        hipResourceTypePitch2D,
        {.pitch2D = {bench.device, {32, 0, 0, 0, hipChannelFormatKindFloat}, WORDS, 1}}};
    hipTextureObject_t texture = NULL;
    textureReference *reference = NULL;
    hipModule_t module = NULL;
    hipFunction_t fetch_line = NULL;
    DO(hipMemsetD32(bench.device, 7, WORDS));
    DO(hipCreateTextureObject(&texture, &row, &(hipTextureDesc){0}, NULL));
    DO(hipDestroyTextureObject(texture));
    DO(hipModuleLoad(&module, getenv("TEXTURE_MODULE")));
    DO(hipModuleGetFunction(&fetch_line, module, "fetch_line"));
    DO(hipModuleGetTexRef(&reference, module, "line"));
    DO(hipTexRefSetAddress(NULL, reference, bench.host, sizeof(uint32_t)));
    DO(hipTexRefSetAddress(NULL, reference, bench.device, sizeof(uint32_t)));
    DO(hipModuleLaunchKernel(fetch_line, 1, 1, 1, 1, 1, 1, 0, bench.stream, (void *[]){&bench.host},
                             NULL));
    DO(hipModuleUnload(module));
    DO(hipStreamSynchronize(bench.stream));
    assert_int_equal(bench.host[0], 7);
    bench_close(bench);
}

/* More streams than a wait for them all has room for on its stack. */
void use_many_streams(void)
{
    struct bench bench = bench_open();
    hipStream_t streams[40];
    hipEvent_t event = NULL;
    hipModule_t module = NULL;
    DO(hipModuleLoad(&module, module_path));
    DO(hipEventCreateWithFlags(&event, hipEventDisableTiming));
    for (size_t i = 0; i < LENGTH(streams); i++) {
        DO(hipStreamCreate(&streams[i]));
        DO(hipEventRecord(event, streams[i]));
    }
    DO(STEP_IN(NULL, bench.device, 1));
    check_and_unload(module, bench);
    for (size_t i = 0; i < LENGTH(streams); i++)
        DO(hipStreamDestroy(streams[i]));
    DO(hipEventDestroy(event));
    bench_close(bench);
}

void use_managed_variables(void)
{
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    void *tally = NULL;
    DO(hipModuleLoad(&module, managed_module_path));
    DO(hipModuleGetFunction(&function, module, "add_up_tally"));
    DO(hipModuleGetGlobal(&tally, NULL, module, "tally"));
    DO(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    assert_int_equal(fetch(NULL, tally), 42);
    DO(hipModuleUnload(module));
}

void use_libraries(void)
{
    hipLibrary_t library = NULL;
    hipKernel_t kernel = NULL;
    void *tally = NULL;
    DO(hipLibraryLoadFromFile(&library, managed_module_path, NULL, NULL, 0, NULL, NULL, 0));
    DO(hipLibraryGetKernel(&kernel, library, "add_up_tally"));
    for (int device = 1; device >= 0; device--) {
        DO(hipSetDevice(device));
        DO(hipLaunchKernel(kernel, DIM(1), DIM(1), NULL, 0, NULL));
        DO(hipDeviceSynchronize());
    }
    DO(hipLibraryGetManaged(&tally, NULL, library, "tally"));
    assert_int_equal(fetch(NULL, tally), 44);
    DO(hipLibraryUnload(library));
}

static const char combine_stub;
static uint32_t offset_shadow;

/* Registration returns nothing, so its failure shows in the first use. */
static hipError_t register_binary(const struct binary_wrapper *wrapper, void ***binary)
{
    *binary = __hipRegisterFatBinary(wrapper);
    __hipRegisterFunction(*binary, &combine_stub, "combine", "combine", 0, NULL, NULL, NULL, NULL,
                          NULL);
    __hipRegisterVar(*binary, &offset_shadow, "offset", "offset", 0, sizeof(int), 0, 0);
    size_t size = 0;
    hipError_t error = hipFuncGetAttributes(&(hipFuncAttributes){0}, &combine_stub);
    if (!error)
        error = hipGetSymbolSize(&size, &offset_shadow);
    if (error)
        __hipUnregisterFatBinary(*binary);
    return error == hipErrorInvalidDeviceFunction || error == hipErrorInvalidSymbol
               ? hipErrorOutOfMemory
               : error;
}

static hipError_t unregister_binary(void **binary)
{
    __hipUnregisterFatBinary(binary);
    return hipSuccess;
}

static void launch_on_both_gpus(const struct binary_wrapper *wrapper)
{
    struct bench bench = bench_open();
    void **binary = NULL;
    DO(register_binary(wrapper, &binary));
    for (int device = 1; device >= 0; device--) {
        uint32_t offset = (uint32_t)device;
        DO(hipSetDevice(device));
        DO(hipMemcpyToSymbol(&offset_shadow, &offset, sizeof(offset), 0, hipMemcpyHostToDevice));
        uint32_t *out = &bench.host[device];
        DO(hipLaunchKernel(&combine_stub, DIM(1), DIM(1), COMBINE_ARGUMENTS(out), 0, NULL));
    }
    DO(unregister_binary(binary));
    for (int device = 1; device >= 0; device--) {
        DO(hipSetDevice(device));
        DO(hipDeviceSynchronize());
        assert_int_equal(bench.host[device], COMBINED - 1000 + device);
    }
    bench_close(bench);
}

void use_fat_binaries(void)
{
    read_images();
    launch_on_both_gpus(&BUNDLE_WRAPPER(plain.data));
}

void use_kpack_archives(void)
{
    static struct blob archive;
    read_images();
    if (!archive.data) {
        struct selection code;
        OK(image_select((struct bytes){plain.data, plain.size}, &agents[0].target, &code));
        struct blob elf = {(uint8_t *)code.object.elf.data, code.object.elf.size};
        archive = blob_kpack(1, &(struct kpack_item){"k#0", agents[0].target.processor, elf}, true);
    }
    char path[32];
    int file = file_with(archive.data, archive.size, path);
    struct blob marker = blob_marker("k", 1, (const char *[]){path});
    launch_on_both_gpus(&(struct binary_wrapper){KPACK_WRAPPER_MAGIC, 1, marker.data});
    free(marker.data);
    close(file);
}

static hipError_t launch_by_brackets(hipStream_t stream, uint32_t *out, uint32_t value)
{
    (void)hipGetLastError();
    launch_store(stream, out, value);
    return hipGetLastError();
}

void use_launches(void)
{
    struct bench bench = bench_open();
    hipEvent_t events[2];
    float milliseconds = -1;
    DO(hipEventCreate(&events[0]));
    DO(hipEventCreate(&events[1]));
    DO(launch_by_brackets(bench.stream, &bench.device[0], 10));
    /* If the second event cannot be recorded, the kernel has been launched all the same. */
    DO(hipExtLaunchKernel(kernels.store, DIM(1), DIM(1),
                          (void *[]){&(uint32_t *){&bench.device[1]}, &(uint32_t){11}}, 0,
                          bench.stream, events[0], events[1], 0));
    DO(hipLaunchCooperativeKernel(rotate_in_grid_stub, DIM(3), DIM(1),
                                  (void *[]){&bench.device, &(uint32_t){1}}, 0, bench.stream));
    DO(STEP_IN(bench.stream, bench.device, 1));
    assert_int_equal(fetch(bench.stream, &bench.device[0]), stepped(11, 1));
    assert_int_equal(fetch(bench.stream, &bench.device[2]), 10);
    DO(hipEventElapsedTime(&milliseconds, events[0], events[1]));
    assert_true(milliseconds >= 0);
    DO(hipEventDestroy(events[0]));
    DO(hipEventDestroy(events[1]));
    bench_close(bench);
}

/* The kernel cannot wait for memory, so printf may fail as C's does. The last run has no failure.
 */
void use_kernel_services(void)
{
    struct bench bench = bench_open();
    uint64_t failures = injector_failures();
    DO(hipLaunchKernel(print_dot_stub, DIM(1), DIM(1), (void *[]){&bench.device}, 0, bench.stream));
    int length = (int)fetch(bench.stream, bench.device);
    assert_true(length == 1 || (length == -1 && injector_failures() > failures));
    bench_close(bench);
}
