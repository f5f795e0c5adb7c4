/* Texture objects, surface objects and texture references.
 * usage: texture MODULE [leak], where MODULE is built from texture_kernels.hip */
#include "support.h"
#include "surfaces.h"
#include "tests/bundles.h"

/* HIP marks every call for references as deprecated. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* lib/abi/compiler_calls.h has these too, but it cannot go with the system's headers. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
void **__hipRegisterFatBinary(const void *wrapper);
void __hipUnregisterFatBinary(void **binary);
void __hipRegisterFunction(void **binary, const void *stub, const char *host_name, const char *name,
                           unsigned int thread_limit, void *thread_index, void *block_index,
                           dim3 *block, dim3 *grid, int *warp_size);
void __hipRegisterTexture(void **binary, const void *shadow, const char *host_name,
                          const char *name, int type, int is_normalized, int is_extern);
/* NOLINTEND(bugprone-reserved-identifier) */

/* A row is as long as the alignment of a texture. */
#define WIDTH 64
#define HEIGHT 4
#define ROW (WIDTH * sizeof(float))
#define SIZE (ROW * HEIGHT)

static const hipChannelFormatDesc floats = {32, 0, 0, 0, hipChannelFormatKindFloat};
static const hipTextureDesc plain;
static struct blob bundle;
static hipModule_t module;
/* Each is its own index. */
static float ramp[WIDTH * HEIGHT];

/* The static references, and the stubs of the kernels that read them. */
static textureReference line, plane;
static char fetch_line, sample_plane;

static float *device_ramp(void)
{
    float *memory = device_alloc(SIZE);
    OK(hipMemcpy(memory, ramp, SIZE, hipMemcpyHostToDevice));
    return memory;
}

static hipArray_t array_ramp(void)
{
    hipArray_t array = NULL;
    OK(hipMallocArray(&array, &floats, WIDTH, HEIGHT, hipArraySurfaceLoadStore));
    OK(hipMemcpy2DToArray(array, 0, 0, ramp, ROW, ROW, HEIGHT, hipMemcpyHostToDevice));
    return array;
}

static hipResourceDesc linear(void *memory, size_t size)
{
    return (hipResourceDesc){hipResourceTypeLinear, {.linear = {memory, floats, size}}};
}

static hipResourceDesc of_array(hipArray_t array)
{
    return (hipResourceDesc){hipResourceTypeArray, {.array = {array}}};
}

static hipTextureObject_t create(hipResourceDesc resource, hipTextureDesc sampling)
{
    hipTextureObject_t texture = NULL;
    OK(hipCreateTextureObject(&texture, &resource, &sampling, NULL));
    return texture;
}

static void launch(const char *kernel, hipStream_t stream, void **arguments)
{
    hipFunction_t function = NULL;
    OK(hipModuleGetFunction(&function, module, kernel));
    OK(hipModuleLaunchKernel(function, 1, 1, 1, WIDTH, 1, 1, 0, stream, arguments, NULL));
}

/* Frees the row, whose elements must rise from `first` by `step`. */
static void expect_row(float *row, float first, float step)
{
    float found[WIDTH];
    OK(hipMemcpy(found, row, ROW, hipMemcpyDeviceToHost));
    OK(hipFree(row));
    for (int x = 0; x < WIDTH; x++)
        assert_float_equal(found[x], first + step * (float)x, 0);
}

/* A module's kernel for a reference takes no texture. */
static float *fetched(hipTextureObject_t texture)
{
    float *row = device_alloc(ROW);
    launch(texture ? "fetch" : "fetch_line", NULL, (void *[]){&row, &texture});
    return row;
}

static float *sampled(hipTextureObject_t texture, float x, float y)
{
    float *row = device_alloc(ROW);
    if (texture)
        launch("sample", NULL, (void *[]){&row, &texture, &x, &y});
    else
        launch("sample_plane", NULL, (void *[]){&row, &x, &y});
    return row;
}

static float *from_static(const char *stub, float x, float y)
{
    float *row = device_alloc(ROW);
    OK(hipLaunchKernel(stub, DIM(1), DIM(WIDTH), (void *[]){&row, &x, &y}, 0, NULL));
    return row;
}

KERNEL_TEST(a_linear_texture_reads_device_memory_and_pinned_memory)
{
    float *memory = device_ramp();
    float *pinned = memcpy(pinned_alloc(SIZE, 0), ramp, SIZE);
    hipTextureObject_t of_device = create(linear(memory + WIDTH, ROW), plain);
    hipTextureObject_t of_host = create(linear(pinned, ROW), plain);
    expect_row(fetched(of_device), WIDTH, 1);
    expect_row(fetched(of_host), 0, 1);
    memcpy(pinned, ramp + 7, ROW);
    expect_row(fetched(of_host), 7, 1);
    OK(hipDestroyTextureObject(of_device));
    OK(hipDestroyTextureObject(of_host));
    OK(hipHostFree(pinned));
    OK(hipFree(memory));
}

KERNEL_TEST(a_linear_texture_reads_a_modules_variable)
{
    hipDeviceptr_t variable = NULL;
    size_t size = 0;
    OK(hipModuleGetGlobal(&variable, &size, module, "no_texture"));
    OK(hipMemcpyHtoD(variable, ramp + 5, size));
    hipTextureObject_t texture = create(linear(variable, size), plain);
    expect_row(fetched(texture), 5, 1);
    OK(hipDestroyTextureObject(texture));
}

KERNEL_TEST(a_pitched_texture_filters_and_each_dimension_has_its_own_edge)
{
    float *memory = device_ramp();
    hipResourceDesc rows = {hipResourceTypePitch2D,
                            {.pitch2D = {memory, floats, WIDTH, HEIGHT / 2, 2 * ROW}}};
    hipTextureObject_t filtered = create(rows, (hipTextureDesc){.filterMode = hipFilterModeLinear});
    hipTextureObject_t bordered =
        create(rows, (hipTextureDesc){.addressMode = {hipAddressModeClamp, hipAddressModeBorder}});
    expect_row(sampled(filtered, 0.5F, 1), WIDTH, 1);
    expect_row(sampled(bordered, WIDTH, 1.5F), 3 * WIDTH - 1, 0);
#if HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR >= 604
    if (TEST_ABI >= 7 || on_aquila())
        expect_row(sampled(bordered, 0.5F, HEIGHT), 0, 0);
#endif
    OK(hipDestroyTextureObject(filtered));
    OK(hipDestroyTextureObject(bordered));
    OK(hipFree(memory));
}

KERNEL_TEST(what_a_surface_stores_a_texture_samples_and_a_view_reinterprets)
{
    hipArray_t array = NULL;
    hipChannelFormatDesc integers = {32, 0, 0, 0, hipChannelFormatKindSigned};
    OK(hipMallocArray(&array, &integers, WIDTH, HEIGHT, hipArraySurfaceLoadStore));
    hipResourceDesc resource = of_array(array);
    struct hipResourceViewDesc view = {hipResViewFormatFloat1, WIDTH, HEIGHT};
    hipSurfaceObject_t surface = NULL;
    hipTextureObject_t texture = NULL;
    float *memory = device_ramp();
    OK(hipCreateSurfaceObject(&surface, &resource));
    OK(hipCreateTextureObject(&texture, &resource, &plain, &view));
    launch("store", NULL, (void *[]){&(float *){memory + WIDTH}, &surface, &(int){2}});
    expect_row(sampled(texture, 0.5F, 2.5F), WIDTH, 1);
    OK(hipDestroySurfaceObject(surface));
    OK(hipDestroyTextureObject(texture));
    OK(hipFreeArray(array));
    OK(hipFree(memory));
}

KERNEL_TEST(an_object_can_be_made_during_a_capture_and_used_by_the_graph)
{
    float *memory = device_ramp();
    float *row = device_alloc(ROW);
    hipStream_t stream = new_stream(0);
    hipGraph_t graph = NULL;
    hipGraphExec_t executable = NULL;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    hipTextureObject_t texture = create(linear(memory, ROW), plain);
    launch("fetch", stream, (void *[]){&row, &texture});
    OK(hipBindTexture(NULL, &line, memory + WIDTH, &floats, ROW));
    OK(hipStreamEndCapture(stream, &graph));
    OK(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));
    OK(hipGraphLaunch(executable, stream));
    expect_row(row, 0, 1);
    expect_row(from_static(&fetch_line, 0, 0), WIDTH, 1);
    OK(hipUnbindTexture(&line));
    OK(hipGraphExecDestroy(executable));
    OK(hipGraphDestroy(graph));
    OK(hipStreamDestroy(stream));
    OK(hipDestroyTextureObject(texture));
    OK(hipFree(memory));
}

/* Were the object freed at once, the next one would take its place under the waiting kernel. */
KERNEL_TEST(destroying_and_rebinding_wait_for_the_kernels_that_read)
{
    float *memory = device_ramp();
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    hipTextureObject_t texture = create(linear(memory, ROW), plain);
    OK(hipBindTexture(NULL, &line, memory, &floats, ROW));
    for (int rebinds = 0; rebinds < 2; rebinds++) {
        struct latch *latch = latch_create();
        float *row = device_alloc(ROW);
        OK(hipStreamAddCallback(stream, hold_on_host, latch, 0));
        if (rebinds)
            OK(hipLaunchKernel(&fetch_line, DIM(1), DIM(WIDTH), (void *[]){&row}, 0, stream));
        else
            launch("fetch", stream, (void *[]){&row, &texture});
        latch_open_soon(latch);
        OK(rebinds ? hipBindTexture(NULL, &line, memory + WIDTH, &floats, ROW)
                   : hipDestroyTextureObject(texture));
        OK(hipStreamQuery(stream));
        expect_row(row, 0, 1);
        latch_destroy(latch);
    }
    OK(hipUnbindTexture(&line));
    OK(hipStreamDestroy(stream));
    OK(hipFree(memory));
}

KERNEL_TEST(the_drivers_spelling_makes_the_same_object_and_either_describes_it)
{
    float *memory = device_ramp();
    HIP_RESOURCE_DESC resource = {
        HIP_RESOURCE_TYPE_PITCH2D,
        {.pitch2D = {memory, HIP_AD_FORMAT_FLOAT, 1, WIDTH, HEIGHT, ROW}}};
    HIP_TEXTURE_DESC sampling = {.addressMode = {HIP_TR_ADDRESS_MODE_WRAP},
                                 .flags = HIP_TRSF_NORMALIZED_COORDINATES,
                                 .maxMipmapLevelClamp = 3};
    hipTextureObject_t texture = NULL;
    OK(hipTexObjectCreate(&texture, &resource, &sampling, NULL));
    expect_row(sampled(texture, 2.5F / WIDTH, 1.5F / HEIGHT), WIDTH + 2, 0);

    HIP_RESOURCE_DESC same_resource;
    HIP_TEXTURE_DESC same_sampling;
    HIP_RESOURCE_VIEW_DESC driver_view;
    OK(hipTexObjectGetResourceDesc(&same_resource, texture));
    OK(hipTexObjectGetTextureDesc(&same_sampling, texture));
    OK(hipTexObjectGetResourceViewDesc(&driver_view, texture));
    assert_memory_equal(&same_resource.res.pitch2D, &resource.res.pitch2D,
                        sizeof(resource.res.pitch2D));
    assert_memory_equal(&same_sampling, &sampling, offsetof(HIP_TEXTURE_DESC, reserved));
    assert_int_equal(driver_view.format, HIP_RES_VIEW_FORMAT_NONE);

    hipResourceDesc rows;
    hipTextureDesc modes;
    struct hipResourceViewDesc view;
    OK(hipGetTextureObjectResourceDesc(&rows, texture));
    OK(hipGetTextureObjectTextureDesc(&modes, texture));
    OK(hipGetTextureObjectResourceViewDesc(&view, texture));
    assert_memory_equal(&rows.res.pitch2D.desc, &floats, sizeof(floats));
    assert_int_equal(rows.res.pitch2D.height, HEIGHT);
    assert_true(modes.normalizedCoords && modes.readMode == hipReadModeNormalizedFloat);
    assert_int_equal(view.format, hipResViewFormatNone);
    OK(hipTexObjectDestroy(texture));
    OK(hipFree(memory));
}

KERNEL_TEST(a_static_reference_follows_its_bindings)
{
    float *memory = device_ramp();
    hipArray_t array = array_ramp();
    const textureReference *found = NULL;
    OK(hipGetTextureReference(&found, &line));
    OK(hipBindTexture(NULL, found, memory, &floats, ROW));
    expect_row(from_static(&fetch_line, 0, 0), 0, 1);
    OK(hipBindTexture(NULL, found, memory + WIDTH, &floats, ROW));
    expect_row(from_static(&fetch_line, 0, 0), WIDTH, 1);
    OK(hipBindTexture2D(NULL, &plane, memory + WIDTH, &floats, WIDTH, 2, ROW));
    expect_row(from_static(&sample_plane, 0.5F, 1.5F), 2 * WIDTH, 1);
    OK(hipBindTextureToArray(&plane, array, &floats));
    expect_row(from_static(&sample_plane, 0.5F, 1.5F), WIDTH, 1);
    OK(hipUnbindTexture(&line));
    OK(hipUnbindTexture(&plane));
    assert_null(plane.textureObject);
    OK(hipFreeArray(array));
    OK(hipFree(memory));
}

KERNEL_TEST(an_unaligned_binding_has_an_offset_and_a_failed_one_changes_nothing)
{
    only_on_aquila();
    float *memory = device_ramp();
    size_t offset = 0;
    OK(hipBindTexture(&offset, &line, memory + WIDTH + 3, &floats, UINT32_MAX));
    assert_int_equal(offset, 3 * sizeof(float));
    EXPECT(hipErrorInvalidValue, hipBindTexture(NULL, &line, memory + 3, &floats, ROW));
    EXPECT(hipErrorInvalidValue, hipBindTexture(&offset, &line, ramp, &floats, ROW));
    assert_contains(last_message(), "is pageable memory");
    EXPECT(hipErrorInvalidValue, hipDestroyTextureObject(line.textureObject));
    OK(hipGetTextureAlignmentOffset(&offset, &line));
    assert_int_equal(offset, 3 * sizeof(float));
    expect_row(from_static(&fetch_line, 0, 0), WIDTH, 1);

    OK(hipBindTexture2D(&offset, &plane, memory + 3, &floats, WIDTH - 3, HEIGHT, ROW));
    expect_row(from_static(&sample_plane, 0.5F, 1.5F), WIDTH, 1);
    OK(hipUnbindTexture(&line));
    OK(hipUnbindTexture(&plane));
    OK(hipFree(memory));
}

KERNEL_TEST(a_static_reference_has_a_binding_on_each_device)
{
    only_on_aquila();
    require_two_devices();
    float *memory[2];
    for (int device = 0; device < 2; device++) {
        OK(hipSetDevice(device));
        memory[device] = device_ramp();
        OK(hipBindTexture(NULL, &line, memory[device] + (size_t)device * WIDTH, &floats, ROW));
    }
    for (int device = 1; device >= 0; device--) {
        OK(hipSetDevice(device));
        expect_row(from_static(&fetch_line, 0, 0), (float)device * WIDTH, 1);
        OK(hipUnbindTexture(&line));
        OK(hipFree(memory[device]));
    }
}

KERNEL_TEST(a_texture_reads_another_devices_array)
{
    only_on_aquila();
    require_two_devices();
    int can_reach = 0;
    OK(hipDeviceCanAccessPeer(&can_reach, 0, 1));
    if (!can_reach)
        skip();
    OK(hipSetDevice(1));
    hipArray_t array = array_ramp();
    OK(hipSetDevice(0));
    hipTextureObject_t texture = create(of_array(array), plain);
    expect_row(sampled(texture, 0.5F, 1.5F), WIDTH, 1);
    OK(hipDestroyTextureObject(texture));
    OK(hipFreeArray(array));
}

KERNEL_TEST(a_modules_reference_follows_its_bindings)
{
    float *memory = device_ramp();
    hipArray_t array = array_ramp();
    textureReference *flat = NULL;
    textureReference *rows = NULL;
    hipDeviceptr_t address = NULL;
    OK(hipModuleGetTexRef(&flat, module, "line"));
    OK(hipTexRefSetAddress(NULL, flat, memory + WIDTH, ROW));
    expect_row(fetched(NULL), WIDTH, 1);
    OK(hipTexRefGetAddress(&address, flat));
    assert_ptr_equal(address, memory + WIDTH);

    OK(hipModuleGetTexRef(&rows, module, "plane"));
    OK(hipTexRefSetFilterMode(rows, hipFilterModeLinear));
    OK(hipTexRefSetAddress2D(rows, &(HIP_ARRAY_DESCRIPTOR){WIDTH, HEIGHT, HIP_AD_FORMAT_FLOAT, 1},
                             memory, ROW));
    expect_row(sampled(NULL, 0.5F, 1), WIDTH * 0.5F, 1);
    OK(hipTexRefSetArray(rows, array, HIP_TRSA_OVERRIDE_FORMAT));
    expect_row(sampled(NULL, 0.5F, 2), WIDTH * 1.5F, 1);
#if TEST_ABI >= 6
    hipArray_t bound = NULL;
    OK(hipTexRefGetArray(&bound, rows));
    assert_ptr_equal(bound, array);
#endif
    OK(hipFreeArray(array));
    OK(hipFree(memory));
}

TEST(a_references_settings_are_read_back)
{
    only_on_aquila();
    textureReference reference = {.format = HIP_AD_FORMAT_FLOAT};
    enum hipTextureAddressMode edge = hipAddressModeWrap;
    enum hipTextureFilterMode filters[2];
    hipArray_Format format = HIP_AD_FORMAT_FLOAT;
    unsigned int flags = 0;
    int channels = 0;
    int anisotropy = 0;
    float levels[3];
    OK(hipTexRefSetAddressMode(&reference, 2, hipAddressModeMirror));
    OK(hipTexRefSetFilterMode(&reference, hipFilterModePoint));
    OK(hipTexRefSetMipmapFilterMode(&reference, hipFilterModeLinear));
    OK(hipTexRefSetFormat(&reference, HIP_AD_FORMAT_HALF, 2));
    OK(hipTexRefSetFlags(&reference, HIP_TRSF_SRGB));
    OK(hipTexRefSetMaxAnisotropy(&reference, 8));
    OK(hipTexRefSetMipmapLevelBias(&reference, 0));
    OK(hipTexRefSetMipmapLevelClamp(&reference, 1, 2));
    OK(hipTexRefSetBorderColor(&reference, (float[4]){0}));
    OK(hipTexRefGetAddressMode(&edge, &reference, 2));
    OK(hipTexRefGetFilterMode(&filters[0], &reference));
    OK(hipTexRefGetMipmapFilterMode(&filters[1], &reference));
    OK(hipTexRefGetFormat(&format, &channels, &reference));
    OK(hipTexRefGetFlags(&flags, &reference));
    OK(hipTexRefGetMaxAnisotropy(&anisotropy, &reference));
    OK(hipTexRefGetMipmapLevelBias(&levels[0], &reference));
    OK(hipTexRefGetMipmapLevelClamp(&levels[1], &levels[2], &reference));
    assert_int_equal(edge, hipAddressModeMirror);
    assert_true(filters[0] == hipFilterModePoint && filters[1] == hipFilterModeLinear);
    assert_true(format == HIP_AD_FORMAT_HALF && channels == 2);
    assert_true(flags == HIP_TRSF_SRGB && anisotropy == 8);
    assert_memory_equal(levels, ramp, sizeof(levels));
#if TEST_ABI >= 6
    float color[4] = {1, 1, 1, 1};
    OK(hipTexRefGetBorderColor(color, &reference));
    assert_memory_equal(color, (float[4]){0}, sizeof(color));
#endif
}

TEST(a_stale_or_foreign_handle_is_refused)
{
    only_on_aquila();
    hipArray_t array = array_ramp();
    hipResourceDesc resource = of_array(array);
    hipTextureObject_t texture = create(resource, plain);
    void *pinned = pinned_alloc(ROW, 0);
    EXPECT(hipErrorInvalidValue, hipDestroySurfaceObject((hipSurfaceObject_t)texture));
    EXPECT(hipErrorInvalidValue, hipDestroyTextureObject(pinned));
    OK(hipDestroyTextureObject(texture));
    EXPECT(hipErrorInvalidValue, hipDestroyTextureObject(texture));
    EXPECT(hipErrorInvalidValue, hipGetTextureObjectResourceDesc(&resource, texture));
    assert_contains(last_message(), "is not a texture object, or the object was destroyed");
    OK(hipFreeArray(array));
    EXPECT(hipErrorInvalidValue, hipCreateTextureObject(&texture, &resource, &plain, NULL));
    OK(hipHostFree(pinned));
}

#if TEST_ABI >= 7
TEST(a_linear_texture_may_be_empty_and_has_a_limit)
{
    float *memory = device_ramp();
    size_t limit = 0;
    hipTextureObject_t texture = create(linear(memory, 0), plain);
    OK(hipDeviceGetTexture1DLinearMaxWidth(&limit, &floats, 0));
    assert_int_equal(limit, INT32_MAX / sizeof(float));
    OK(hipDestroyTextureObject(texture));
    OK(hipFree(memory));
}
#endif

/* Only the texture object and the surface object are leaks. */
TEST(leaks)
{
    hipArray_t array = array_ramp();
    hipResourceDesc resource = of_array(array);
    hipSurfaceObject_t surface = NULL;
    expect_row(sampled(create(resource, plain), 0.5F, 1.5F), WIDTH, 1);
    OK(hipCreateSurfaceObject(&surface, &resource));
    OK(hipBindTextureToArray(&plane, array, &floats));
    OK(hipFreeArray(array));
}

int main(int count, char **arguments)
{
    require(count >= 2);
    if (!device_attribute(hipDeviceAttributeImageSupport)) {
        print_message("This GPU has no textures.\n");
        return 77;
    }
    for (size_t i = 0; i < LENGTH(ramp); i++)
        ramp[i] = (float)i;
    bundle = blob_read(arguments[1]);
    static struct binary_wrapper wrapper;
    wrapper = BUNDLE_WRAPPER(bundle.data);
    void **binary = __hipRegisterFatBinary(&wrapper);
    __hipRegisterTexture(binary, &line, "line", "line", 1, 0, 0);
    __hipRegisterTexture(binary, &plane, "plane", "plane", 2, 0, 0);
    __hipRegisterFunction(binary, &fetch_line, "fetch_line", "fetch_line", 0, NULL, NULL, NULL,
                          NULL, NULL);
    __hipRegisterFunction(binary, &sample_plane, "sample_plane", "sample_plane", 0, NULL, NULL,
                          NULL, NULL, NULL);
    OK(hipModuleLoadData(&module, bundle.data));

    const struct CMUnitTest leaking[] = {cmocka_unit_test(leaks)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_linear_texture_reads_device_memory_and_pinned_memory),
        cmocka_unit_test(a_linear_texture_reads_a_modules_variable),
        cmocka_unit_test(a_pitched_texture_filters_and_each_dimension_has_its_own_edge),
        cmocka_unit_test(what_a_surface_stores_a_texture_samples_and_a_view_reinterprets),
        cmocka_unit_test(an_object_can_be_made_during_a_capture_and_used_by_the_graph),
        cmocka_unit_test(destroying_and_rebinding_wait_for_the_kernels_that_read),
        cmocka_unit_test(the_drivers_spelling_makes_the_same_object_and_either_describes_it),
        cmocka_unit_test(a_static_reference_follows_its_bindings),
        cmocka_unit_test(an_unaligned_binding_has_an_offset_and_a_failed_one_changes_nothing),
        cmocka_unit_test(a_static_reference_has_a_binding_on_each_device),
        cmocka_unit_test(a_texture_reads_another_devices_array),
        cmocka_unit_test(a_modules_reference_follows_its_bindings),
        cmocka_unit_test(a_references_settings_are_read_back),
        cmocka_unit_test(a_stale_or_foreign_handle_is_refused),
#if TEST_ABI >= 7
        cmocka_unit_test(a_linear_texture_may_be_empty_and_has_a_limit),
#endif
    };
    int failures = count > 2 ? cmocka_run_group_tests(leaking, NULL, NULL)
                             : cmocka_run_group_tests(tests, NULL, NULL);
    OK(hipModuleUnload(module));
    if (count == 2)
        __hipUnregisterFatBinary(binary);
    return failures;
}
