/* Images that ROCr lays out and describes: its own copy kernels, and simgpu's checks. */
#include <hsa/hsa_ext_image.h>
#include <stdio.h>
#include <string.h>

#include "support/gpu.h"

enum {
    GUARD_BYTES = 65536,
    GUARD = 0x5a,
};

#define ORDER(name) HSA_EXT_IMAGE_CHANNEL_ORDER_##name
#define TYPE(name) HSA_EXT_IMAGE_CHANNEL_TYPE_##name
#define GEOMETRY(name) HSA_EXT_IMAGE_GEOMETRY_##name

static hsa_ext_image_data_info_t measure(const hsa_ext_image_descriptor_t *descriptor)
{
    hsa_ext_image_data_info_t info;
    HSA(hsa_ext_image_data_get_info(gpus[0].agent, descriptor, HSA_ACCESS_PERMISSION_RW, &info));
    return info;
}

static hsa_ext_image_t image_at(const hsa_ext_image_descriptor_t *descriptor, const void *data)
{
    hsa_ext_image_t image;
    HSA(hsa_ext_image_create(gpus[0].agent, descriptor, data, HSA_ACCESS_PERMISSION_RW, &image));
    return image;
}

static uint8_t *aligned_in(void *memory, size_t alignment)
{
    return (uint8_t *)memory + -(uintptr_t)memory % alignment;
}

/* An image goes in, is copied, has its last texel cleared, and comes out. */
static void try_image(hsa_ext_image_descriptor_t descriptor, size_t texel_bytes, const void *colour,
                      const void *encoded_colour)
{
    static uint8_t *memory, *in, *out;
    const size_t room = 1 << 20;
    if (!memory) {
        memory = aligned_in(vram_alloc(0, 2 * room + GUARD_BYTES), GUARD_BYTES);
        in = (uint8_t *)fine_host_alloc(room);
        out = (uint8_t *)fine_host_alloc(room);
    }
    const size_t size = measure(&descriptor).size;
    REQUIRE(size + GUARD_BYTES <= room);
    memset(memory + size, GUARD, GUARD_BYTES);
    hsa_ext_image_t first = image_at(&descriptor, memory);
    /* ROCr's kernel that copies between two buffers gives one to image_store, which is reported. */
    bool copies = descriptor.geometry != GEOMETRY(1DB);
    hsa_ext_image_t second = image_at(&descriptor, copies ? memory + room : memory);

    bool is_1d_array = descriptor.geometry == GEOMETRY(1DA);
    size_t rows = is_1d_array ? descriptor.array_size : descriptor.height;
    size_t slices = is_1d_array ? 1 : descriptor.depth + descriptor.array_size;
    hsa_ext_image_region_t all = {.range = {(uint32_t)descriptor.width, rows ? (uint32_t)rows : 1,
                                            slices ? (uint32_t)slices : 1}};
    hsa_ext_image_region_t last = {{all.range.x - 1, all.range.y - 1, all.range.z - 1}, {1, 1, 1}};
    size_t row = all.range.x * texel_bytes;
    size_t slice = row * all.range.y;
    size_t bytes = slice * all.range.z;
    /* With a byte's top bits clear, no float is a NaN, and no code is another's twin. */
    for (size_t i = 0; i < bytes; i++)
        in[i] = (uint8_t)(i * 2654435761U >> 13) & 0x3f;

    hsa_agent_t agent = gpus[0].agent;
    HSA(hsa_ext_image_import(agent, in, row, is_1d_array ? row : slice, first, &all));
    if (copies)
        HSA(hsa_ext_image_copy(agent, first, &all.offset, second, &all.offset, &all.range));
    HSA(hsa_ext_image_clear(agent, second, colour, &last));
    HSA(hsa_ext_image_export(agent, second, out, row, is_1d_array ? row : slice, &all));
    memcpy(in + bytes - texel_bytes, encoded_colour, texel_bytes);
    REQUIRE(memcmp(in, out, bytes) == 0);
    for (size_t i = 0; i < GUARD_BYTES; i++)
        REQUIRE(memory[size + i] == GUARD);
    HSA(hsa_ext_image_destroy(agent, first));
    HSA(hsa_ext_image_destroy(agent, second));
}

static void rocrs_kernels(ANY_VARIANT)
{
    static const float floats[] = {1, 0.2F, 0, 0.6F};
    static const int32_t integers[] = {-2, 300, 3, 4};
    static const struct {
        hsa_ext_image_format_t format;
        size_t bytes;
        const void *colour;
        uint32_t encoded[4];
    } formats[] = {
        {{TYPE(UNORM_INT8), ORDER(A)}, 1, floats, {0x99}},
        {{TYPE(SIGNED_INT8), ORDER(RG)}, 2, integers, {0x7ffe}},
        {{TYPE(UNORM_SHORT_565), ORDER(RGB)}, 2, floats, {31 << 11 | 13 << 5}},
        {{TYPE(UNORM_SHORT_555), ORDER(RGB)}, 2, floats, {31 << 10 | 6 << 5}},
        {{TYPE(UNORM_SHORT_101010), ORDER(RGB)}, 4, floats, {1023 << 20 | 205 << 10}},
        {{TYPE(UNORM_INT8), ORDER(BGRA)}, 4, floats, {0x99ff3300}},
        {{TYPE(SNORM_INT16), ORDER(RA)}, 4, floats, {0x4ccc7fff}},
        {{TYPE(HALF_FLOAT), ORDER(RGBA)}, 8, floats, {0x32663c00, 0x38cd0000}},
        {{TYPE(SIGNED_INT32), ORDER(RGBA)}, 16, integers, {0xfffffffe, 300, 3, 4}},
    };
    static const hsa_ext_image_descriptor_t shapes[] = {
        {GEOMETRY(1D), .width = 70},
        {GEOMETRY(1DB), .width = 70},
        {GEOMETRY(1DA), .width = 70, .array_size = 3},
        {GEOMETRY(2D), .width = 70, .height = 33},
        {GEOMETRY(2DA), .width = 35, .height = 17, .array_size = 2},
        {GEOMETRY(3D), .width = 18, .height = 17, .depth = 9},
    };
    gpu_start();
    for (size_t i = 0; i < COUNT_OF(formats) * COUNT_OF(shapes); i++) {
        size_t format = i / COUNT_OF(shapes);
        hsa_ext_image_descriptor_t descriptor = shapes[i % COUNT_OF(shapes)];
        descriptor.format = formats[format].format;
        uint32_t capabilities = 0;
        HSA(hsa_ext_image_get_capability(gpus[0].agent, descriptor.geometry, &descriptor.format,
                                         &capabilities));
        REQUIRE(capabilities || descriptor.geometry == GEOMETRY(1DB));
        fprintf(stderr, "format %zu, geometry %d\n", format, descriptor.geometry);
        if (capabilities)
            try_image(descriptor, formats[format].bytes, formats[format].colour,
                      formats[format].encoded);
    }
}

TEST(rocr_imports_copies_clears_and_exports_every_geometry)
{
    expect_clean(rocrs_kernels, 0, "");
}

static const hsa_ext_image_descriptor_t two_rows = {GEOMETRY(2D), .width = ITEMS, .height = 2,
                                                    .format = {TYPE(UNSIGNED_INT32), ORDER(R)}};

/* ROCr's handle is the address of the descriptor. */
static void *descriptor_of(hsa_ext_image_t image)
{
    return (void *)(uintptr_t)image.handle;
}

static void *new_tiled_image(void)
{
    hsa_ext_image_data_info_t info = measure(&two_rows);
    return descriptor_of(
        image_at(&two_rows, aligned_in(vram_alloc(0, info.size + info.alignment), info.alignment)));
}

static void *new_linear_image(const void *data)
{
    hsa_ext_image_t image;
    HSA(hsa_ext_image_create_with_layout(gpus[0].agent, &two_rows, data, HSA_ACCESS_PERMISSION_RW,
                                         HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR, BYTES, 0, &image));
    return descriptor_of(image);
}

static void expect_twins(scenario_fn *scenario, const char *pattern)
{
    expect_report(scenario, BROKEN, "", 0, pattern);
    expect_clean(scenario, CORRECT, "SIMGPU_SEED=1");
}

/* The rows share their tiles. */
static void two_queues(int variant)
{
    gpu_start();
    hsa_queue_t *writer = queue_new(0);
    hsa_queue_t *reader = queue_new(0);
    void *image = new_tiled_image();
    uint32_t *result = vram_alloc(0, BYTES);
    hsa_signal_t start = gate(writer);
    launch(writer, "store_row", (struct arguments){NULL, image, 1}, IN_ORDER, no_signal);
    barrier(reader, start, BARRIER, no_signal);
    launch(reader, "sample_row", (struct arguments){result, image, variant == BROKEN}, IN_ORDER,
           no_signal);
    gate_open(start);
    drain(writer);
    drain(reader);
}

TEST(texels_race_and_their_neighbours_do_not)
{
    expect_twins(two_queues, "race: kernel *_row*_row*nothing orders the two");
}

static void one_queue(int variant)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    void *image = new_tiled_image();
    uint32_t *result = vram_alloc(0, BYTES);
    launch(queue, "store_row", (struct arguments){NULL, image, 1}, IN_ORDER, no_signal);
    launch(queue, "sample_row", (struct arguments){result, image, 1},
           variant == BROKEN ? BARRIER | RELEASE_AGENT : IN_ORDER, no_signal);
    drain(queue);
    REQUIRE(peek(&result[ITEMS - 1]) == ITEMS - 1);
}

TEST(a_sample_needs_an_acquire_after_a_store)
{
    expect_twins(one_queue, "weak fence: kernel \"sample_row\"*no agent-scope acquire");
}

static void host_writes(int variant)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = coarse_host_alloc((size_t)2 * BYTES);
    struct arguments arguments = {fine_host_alloc(BYTES), new_linear_image(data), 1};
    for (uint32_t value = 1; value <= 2; value++) {
        hsa_signal_t done = signal_new(1);
        data[ITEMS + 3] = value;
        launch(queue, "sample_row", arguments, variant == BROKEN ? IN_ORDER : SYSTEM_FENCES, done);
        signal_wait(done);
    }
    REQUIRE(((uint32_t *)arguments.out)[3] == 2);
}

TEST(a_sample_caches_host_memory)
{
    expect_twins(host_writes, "weak fence: kernel \"sample_row\"*changed since this GPU cached it");
}

static void last_row_unmapped(int variant)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint8_t *end = (uint8_t *)fine_host_alloc(PAGE) + PAGE;
    struct arguments arguments = {vram_alloc(0, BYTES), new_linear_image(end - BYTES),
                                  variant == BROKEN};
    launch(queue, "sample_row", arguments, IN_ORDER, no_signal);
    if (variant == BROKEN)
        AWAIT(fault_address == (uintptr_t)end);
    else
        drain(queue);
}

TEST(a_texel_past_the_memory_is_a_fault)
{
    expect_twins(last_row_unmapped, "memory fault: kernel \"sample_row\"*0 bytes past the end");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rocr_imports_copies_clears_and_exports_every_geometry),
        cmocka_unit_test(texels_race_and_their_neighbours_do_not),
        cmocka_unit_test(a_sample_needs_an_acquire_after_a_store),
        cmocka_unit_test(a_sample_caches_host_memory),
        cmocka_unit_test(a_texel_past_the_memory_is_a_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
