#include "support.h"

#define ARENA_BYTES (3 * MIB)

enum place {
    PAGEABLE,
    PINNED,
    REGISTERED,
    MANAGED,
    DEVICE,
    LAST_DEVICE,
    PLACE_COUNT
};

/* Memory of one place, and what it should hold. */
struct arena {
    uint8_t *memory;
    uint8_t *model;
};

static void open_arena(struct arena *arena, enum place place, uint64_t *random)
{
    OK(hipSetDevice(place == LAST_DEVICE ? last_device() : 0));
    if (place == PAGEABLE || place == REGISTERED)
        arena->memory = heap_alloc(ARENA_BYTES);
    else if (place == PINNED)
        arena->memory = pinned_alloc(ARENA_BYTES, hipHostMallocNonCoherent);
    else if (place == MANAGED)
        OK(hipMallocManaged((void **)&arena->memory, ARENA_BYTES, hipMemAttachGlobal));
    else
        OK(hipMalloc((void **)&arena->memory, ARENA_BYTES));
    if (place == REGISTERED)
        OK(hipHostRegister(arena->memory, ARENA_BYTES, 0));
    arena->model = heap_alloc(ARENA_BYTES);
    random_fill(random, arena->model, ARENA_BYTES);
    OK(hipMemcpy(arena->memory, arena->model, ARENA_BYTES, hipMemcpyDefault));
    OK(hipSetDevice(0));
}

static void check_and_close_arena(struct arena *arena, enum place place)
{
    uint8_t *actual = heap_alloc(ARENA_BYTES);
    OK(hipMemcpy(actual, arena->memory, ARENA_BYTES, hipMemcpyDefault));
    assert_true(memcmp(actual, arena->model, ARENA_BYTES) == 0);
    if (place == REGISTERED)
        OK(hipHostUnregister(arena->memory));
    if (place == PAGEABLE || place == REGISTERED)
        free(arena->memory);
    else
        OK(hipFree(arena->memory));
    free(arena->model);
    free(actual);
}

/* Half of all gaps are empty, so that rows and slices often merge. */
static size_t random_gap(uint64_t *random)
{
    return random_below(random, 2) ? 0 : random_below(random, 5);
}

static void place_box(uint64_t *random, uint8_t *memory, hipExtent extent, hipPitchedPtr *pointer,
                      hipPos *position)
{
    *position = (hipPos){random_gap(random), random_gap(random), random_gap(random)};
    size_t pitch = position->x + extent.width + random_gap(random);
    *pointer = (hipPitchedPtr){memory + random_below(random, 64), pitch, pitch,
                               position->y + extent.height + random_gap(random)};
}

static uint8_t *model_row(const struct arena *arena, hipPitchedPtr pointer, hipPos position,
                          size_t row, size_t slice)
{
    return arena->model + ((uint8_t *)pointer.ptr - arena->memory) + position.x +
           (position.y + row + (position.z + slice) * pointer.ysize) * pointer.pitch;
}

static void copy_in_model(const struct arena *to, const struct arena *from,
                          const hipMemcpy3DParms *copy)
{
    for (size_t slice = 0; slice < copy->extent.depth; slice++) {
        for (size_t row = 0; row < copy->extent.height; row++)
            memcpy(model_row(to, copy->dstPtr, copy->dstPos, row, slice),
                   model_row(from, copy->srcPtr, copy->srcPos, row, slice), copy->extent.width);
    }
}

static HIP_MEMCPY3D in_driver_spelling(const hipMemcpy3DParms *copy)
{
    return (HIP_MEMCPY3D){
        .srcXInBytes = (uint32_t)copy->srcPos.x,
        .srcY = (uint32_t)copy->srcPos.y,
        .srcZ = (uint32_t)copy->srcPos.z,
        .srcMemoryType = hipMemoryTypeUnified,
        .srcDevice = copy->srcPtr.ptr,
        .srcPitch = (uint32_t)copy->srcPtr.pitch,
        .srcHeight = (uint32_t)copy->srcPtr.ysize,
        .dstXInBytes = (uint32_t)copy->dstPos.x,
        .dstY = (uint32_t)copy->dstPos.y,
        .dstZ = (uint32_t)copy->dstPos.z,
        .dstMemoryType = hipMemoryTypeUnified,
        .dstDevice = copy->dstPtr.ptr,
        .dstPitch = (uint32_t)copy->dstPtr.pitch,
        .dstHeight = (uint32_t)copy->dstPtr.ysize,
        .WidthInBytes = (uint32_t)copy->extent.width,
        .Height = (uint32_t)copy->extent.height,
        .Depth = (uint32_t)copy->extent.depth,
    };
}

static void copy_in_any_spelling(uint64_t *random, const hipMemcpy3DParms *copy)
{
    HIP_MEMCPY3D driver = in_driver_spelling(copy);
    uint32_t spelling = random_below(random, 4);
    if (spelling < 2)
        OK(spelling ? hipMemcpy3D(copy) : hipMemcpy3DAsync(copy, NULL));
    else
        OK(spelling == 2 ? hipDrvMemcpy3D(&driver) : hipDrvMemcpy3DAsync(&driver, NULL));
}

KERNEL_TEST(random_boxes_between_all_places_match_a_model)
{
    only_on_aquila();
    struct arena arenas[PLACE_COUNT];
    uint64_t random = 11;
    for (uint32_t place = 0; place < PLACE_COUNT; place++)
        open_arena(&arenas[place], place, &random);
    for (uint32_t round = 0; round < 5 * PLACE_COUNT * PLACE_COUNT; round++) {
        struct arena *to = &arenas[round % PLACE_COUNT];
        struct arena *from = &arenas[round / PLACE_COUNT % PLACE_COUNT];
        hipMemcpy3DParms copy = {.extent = {1 + random_below(&random, 300),
                                            1 + random_below(&random, 6),
                                            1 + random_below(&random, 4)},
                                 .kind = hipMemcpyDefault};
        place_box(&random, to->memory + (size_t)round * 8 * KIB, copy.extent, &copy.dstPtr,
                  &copy.dstPos);
        place_box(&random, from->memory + 2 * MIB, copy.extent, &copy.srcPtr, &copy.srcPos);
        copy_in_any_spelling(&random, &copy);
        copy_in_model(to, from, &copy);
    }
    for (uint32_t place = 0; place < PLACE_COUNT; place++)
        check_and_close_arena(&arenas[place], place);
}

KERNEL_TEST(boxes_larger_than_a_staging_buffer_arrive_whole)
{
    const hipExtent extents[] = {{MIB + 5, 2, 1}, {4001, 270, 2}, {4001, 25, 12}};
    uint64_t random = 5;
    for (size_t i = 0; i < 2 * LENGTH(extents); i++) {
        const enum place places[2] = {i % 2 ? PAGEABLE : DEVICE, i % 2 ? DEVICE : PAGEABLE};
        struct arena to;
        struct arena from;
        open_arena(&to, places[0], &random);
        open_arena(&from, places[1], &random);
        hipExtent extent = extents[i / 2];
        hipMemcpy3DParms copy = {
            .dstPtr = {to.memory, extent.width + 3, extent.width, extent.height},
            .srcPtr = {from.memory, extent.width + 7, extent.width,
                       extent.height + extent.depth - 1},
            .extent = extent,
            .kind = hipMemcpyDefault};
        OK(hipMemcpy3D(&copy));
        copy_in_model(&to, &from, &copy);
        check_and_close_arena(&to, places[0]);
        check_and_close_arena(&from, places[1]);
    }
}

KERNEL_TEST(fills_and_flat_copies_leave_the_padding_alone)
{
    hipPitchedPtr volume;
    OK(hipMalloc3D(&volume, (hipExtent){5, 3, 2}));
    require(volume.pitch == 256 && volume.xsize == 5 && volume.ysize == 3);
    uint8_t *device = volume.ptr;
    uint8_t rows[6][8];
    OK(hipMemset(device, '.', 6 * volume.pitch));
    OK(hipMemset3D(volume, 'a', (hipExtent){5, 2, 2}));
    OK(hipMemset3DAsync(volume, 'b', (hipExtent){4, 1, 2}, NULL));
    OK(hipMemset2D(device, volume.pitch, 'c', 2, 3));
    OK(hipMemset2DAsync(device + 6, 2 * volume.pitch, 'd', 1, 3, NULL));
    OK(hipMemcpy2DAsync(device + 4 * volume.pitch + 1, volume.pitch, "12-34", 3, 2, 2,
                        hipMemcpyHostToDevice, NULL));
    OK(hipMemcpy2D(rows, 8, device, volume.pitch, 8, 6, hipMemcpyDeviceToHost));
    assert_memory_equal(rows,
                        "ccbba.d."
                        "ccaaa..."
                        "cc....d."
                        "bbbba..."
                        "a12aa.d."
                        ".34.....",
                        sizeof(rows));
    OK(hipFree(device));
}

KERNEL_TEST(a_zero_pitch_is_the_width_and_the_offset)
{
    only_on_aquila();
    void *device = NULL;
    size_t pitch = 0;
    char result[] = "......";
    OK(hipMemAllocPitch(&device, &pitch, 2, 2, 4));
    hip_Memcpy2D up = {.srcMemoryType = hipMemoryTypeHost,
                       .srcHost = "-ab-cd",
                       .srcXInBytes = 1,
                       .dstMemoryType = hipMemoryTypeDevice,
                       .dstDevice = device,
                       .dstPitch = pitch,
                       .WidthInBytes = 2,
                       .Height = 2};
    hip_Memcpy2D down = {.srcMemoryType = hipMemoryTypeDevice,
                         .srcDevice = device,
                         .srcPitch = pitch,
                         .dstMemoryType = hipMemoryTypeHost,
                         .dstHost = result,
                         .dstY = 1,
                         .WidthInBytes = 2,
                         .Height = 2};
    OK(hipMemcpyParam2DAsync(&up, NULL));
    OK(hipMemcpyParam2D(&down));
    assert_string_equal(result, "..abcd");
    down.dstY = 0;
    OK(hipDrvMemcpy2DUnaligned(&down));
    assert_string_equal(result, "abcdcd");
    OK(hipFree(device));
}

TEST(boxes_that_do_not_fit_are_refused)
{
    uint8_t *device = NULL;
    void *other = NULL;
    size_t pitch = 0;
    uint8_t host[64] = {0};
    OK(hipMallocPitch((void **)&device, &pitch, 10, 4));
    EXPECT(hipErrorInvalidPitchValue, hipMemcpy2D(device, 7, host, 8, 8, 2, hipMemcpyHostToDevice));
    EXPECT(hipErrorInvalidValue, hipMemcpy2D(device, pitch, host, 8, 8, 5, hipMemcpyHostToDevice));
    EXPECT(hipErrorInvalidMemcpyDirection,
           hipMemcpy2D(device, pitch, host, 8, 8, 2, (hipMemcpyKind)9));
    OK(hipMemcpy2D(NULL, 0, NULL, 0, 8, 0, hipMemcpyHostToDevice));
    EXPECT(hipErrorInvalidValue, hipMemset2D(device, pitch, 0, 8, 5));
    EXPECT(hipErrorInvalidValue, hipMemcpy3D(NULL));
    EXPECT(hipErrorInvalidValue, hipMallocPitch(&other, &pitch, SIZE_MAX, 1));
    EXPECT(hipErrorInvalidValue, hipMemAllocPitch(&other, &pitch, 8, 8, 3));

    hipMemcpy3DParms copy = {.dstPtr = {device, pitch, 10, 2},
                             .srcPtr = {host, 8, 8, 2},
                             .srcPos = {1, 0, 0},
                             .extent = {8, 2, 2},
                             .kind = hipMemcpyDefault};
    EXPECT(hipErrorInvalidValue, hipMemcpy3D(&copy));
    if (on_aquila()) {
        copy.srcPos.x = 0;
        const hipPos outside[] = {{0, 1, 0}, {0, 0, 1}, {0, 0, 1000000}, {0, 0, SIZE_MAX}};
        for (size_t i = 0; i < LENGTH(outside); i++) {
            copy.dstPos = outside[i];
            EXPECT(hipErrorInvalidValue, hipMemcpy3D(&copy));
        }
        EXPECT(hipErrorInvalidValue, hipMallocPitch(&other, &pitch, MIB, SIZE_MAX / 2));
        EXPECT(hipErrorInvalidValue, hipMemset2D(device, SIZE_MAX / 2, 0, 1, 4));
    }
    OK(hipFree(device));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_boxes_between_all_places_match_a_model),
        cmocka_unit_test(boxes_larger_than_a_staging_buffer_arrive_whole),
        cmocka_unit_test(fills_and_flat_copies_leave_the_padding_alone),
        cmocka_unit_test(a_zero_pitch_is_the_width_and_the_offset),
        cmocka_unit_test(boxes_that_do_not_fit_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
