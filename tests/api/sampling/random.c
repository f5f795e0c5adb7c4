/* Random textures and surfaces of every shape and format, at random places, against the model. */
#include "model.h"
#include "tests/api/array_support.h"
#include "tests/api/surfaces.h"

#include <math.h>

enum {
    PROBES = 100, /* a whole wave and part of another */
    PITCH_ALIGNMENT = 256,
    MANY_TEXELS = 1000,
};

static const struct {
    enum hipChannelFormatKind kind;
    uint32_t bits;
} types[] = {
    {hipChannelFormatKindUnsigned, 8},  {hipChannelFormatKindSigned, 8},
    {hipChannelFormatKindUnsigned, 16}, {hipChannelFormatKindSigned, 16},
    {hipChannelFormatKindUnsigned, 32}, {hipChannelFormatKindSigned, 32},
    {hipChannelFormatKindFloat, 16},    {hipChannelFormatKindFloat, 32},
};

struct image {
    struct model model;
    hipResourceDesc resource;
    void *memory; /* unless it is an array */
};

static uint64_t generator;
static struct probe *probes;

static uint32_t below(size_t limit)
{
    return random_below(&generator, limit);
}

static size_t model_bytes(const struct model *model)
{
    return model_texel_bytes(model) * model->size[0] * model->size[1] * model->size[2];
}

/* Floats are finite, and 32-bit ones stay within a range where every weight counts. */
static void fill_randomly(struct model *model)
{
    size_t bytes = model_bytes(model);
    random_fill(&generator, model->texels, bytes);
    if (model->kind != hipChannelFormatKindFloat)
        return;
    for (size_t top = model->bits / 8 - 1; top < bytes; top += model->bits / 8)
        model->texels[top] =
            model->bits == 16 ? model->texels[top] & 0xbf : (model->texels[top] & 0x81) | 0x40;
}

/* Most images are small, and a few need several of the largest tiles, which have 64 KiB. */
static void choose_size(struct model *model)
{
    uint32_t dimensions = model_dimensions(model);
    bool is_large = below(16) == 0;
    uint32_t side = (uint32_t)sqrt(80.0 * KIB / (double)model_texel_bytes(model));
    for (size_t axis = 0; axis < 2; axis++)
        model->size[axis] = is_large ? side + below(side / 2) : 1 + below(1U << below(7));
    if (dimensions == 1) {
        model->size[0] = 1 + (model->size[0] * model->size[1] - 1) % 16384;
        model->size[1] = 1;
    }
    model->size[2] = dimensions == 3 || model_is_layered(model) ? 1 + below(is_large ? 2 : 6) : 1;
}

static void copy_array(const struct image *image, void *host, hipMemcpyKind kind)
{
    const uint32_t *size = image->model.size;
    hipPitchedPtr rows = {host, size[0] * model_texel_bytes(&image->model), size[0], size[1]};
    hipMemcpy3DParms copy = {.extent = {size[0], size[1], size[2]}, .kind = kind};
    if (kind == hipMemcpyHostToDevice)
        copy.srcPtr = rows, copy.dstArray = image->resource.res.array.array;
    else
        copy.dstPtr = rows, copy.srcArray = image->resource.res.array.array;
    OK(hipMemcpy3D(&copy));
}

static void upload_to_array(struct image *image, hipChannelFormatDesc format)
{
    const struct model *model = &image->model;
    uint32_t dimensions = model_dimensions(model);
    bool is_layered = model_is_layered(model);
    hipExtent extent = {model->size[0], dimensions > 1 ? model->size[1] : 0,
                        dimensions > 2 || is_layered ? model->size[2] : 0};
    image->resource.resType = hipResourceTypeArray;
    OK(hipMalloc3DArray(&image->resource.res.array.array, &format, extent,
                        is_layered ? hipArrayLayered : hipArraySurfaceLoadStore));
    copy_array(image, model->texels, hipMemcpyHostToDevice);
}

static void upload_to_memory(struct image *image, hipChannelFormatDesc format)
{
    const struct model *model = &image->model;
    hipResourceDesc *resource = &image->resource;
    size_t row = model->size[0] * model_texel_bytes(model);
    size_t pitch = ((row - 1) / PITCH_ALIGNMENT + 1 + below(2)) * PITCH_ALIGNMENT;
    size_t offset = (size_t)below(3) * PITCH_ALIGNMENT;
    OK(hipMalloc(&image->memory, offset + pitch * model->size[1]));
    char *start = (char *)image->memory + offset;
    OK(hipMemcpy2D(start, pitch, model->texels, row, row, model->size[1], hipMemcpyHostToDevice));
    if (model->shape == SHAPE_LINEAR) {
        resource->resType = hipResourceTypeLinear;
        resource->res.linear.devPtr = start;
        resource->res.linear.desc = format;
        resource->res.linear.sizeInBytes = row;
    } else {
        resource->resType = hipResourceTypePitch2D;
        resource->res.pitch2D.devPtr = start;
        resource->res.pitch2D.desc = format;
        resource->res.pitch2D.width = model->size[0];
        resource->res.pitch2D.height = model->size[1];
        resource->res.pitch2D.pitchInBytes = pitch;
    }
}

static void for_each_format(enum shape shape, void (*try)(struct image *))
{
    for (size_t i = 0; i < 3 * LENGTH(types); i++) {
        struct image image = {.model = {shape, types[i / 3].kind, types[i / 3].bits, 1U << i % 3}};
        struct model *model = &image.model;
        choose_size(model);
        model->texels = heap_alloc(model_bytes(model));
        fill_randomly(model);
        int bits = (int)model->bits;
        int upper_bits = model->channels == 4 ? bits : 0;
        hipChannelFormatDesc format = {bits, model->channels > 1 ? bits : 0, upper_bits, upper_bits,
                                       model->kind};
        (shape <= SHAPE_PITCHED ? upload_to_memory : upload_to_array)(&image, format);
        try(&image);
        OK(image.memory ? hipFree(image.memory) : hipFreeArray(image.resource.res.array.array));
        free(model->texels);
    }
}

static void run(const void *kernel, const struct model *model, void *object)
{
    enum shape shape = model->shape;
    uint32_t texel_bytes = (uint32_t)model_texel_bytes(model);
    OK(hipLaunchKernel(kernel, DIM(1), DIM(PROBES),
                       (void *[]){(void *)&probes, (void *)&object, &shape, &texel_bytes}, 0,
                       NULL));
    OK(hipStreamSynchronize(NULL));
}

static double value_of(const struct model *model, const hipTextureDesc *sampler, uint32_t word)
{
    float value;
    memcpy(&value, &word, sizeof(value));
    if (model_gives_floats(model, sampler))
        return value;
    return model->kind == hipChannelFormatKindSigned ? (double)(int32_t)word : word;
}

/* As a fraction of the largest texel. A real GPU filters with fewer bits than a float has. */
static double tolerance(const hipTextureDesc *sampler)
{
    if (getenv("TEST_ON_GPU") && (sampler->sRGB || sampler->filterMode == hipFilterModeLinear))
        return 0x1p-7;
    bool rounds = sampler->filterMode == hipFilterModeLinear ||
                  sampler->readMode == hipReadModeNormalizedFloat;
    return rounds ? 0x1p-22 : 0;
}

static void compare(const struct model *model, const hipTextureDesc *sampler,
                    const struct probe *probe, struct expectation expected)
{
    for (uint32_t i = 0; i < model->channels; i++) {
        double actual = value_of(model, sampler, probe->words[i]);
        if (fabs(actual - expected.values[i]) <= tolerance(sampler) * expected.largest)
            continue;
        print_error("shape %d, %u x %u x %u, with %u channels of kind %d and %u bits\n",
                    model->shape, model->size[0], model->size[1], model->size[2], model->channels,
                    model->kind, model->bits);
        print_error("address modes %d %d %d, filter %d, read mode %d, sRGB %d, normalised %d\n",
                    sampler->addressMode[0], sampler->addressMode[1], sampler->addressMode[2],
                    sampler->filterMode, sampler->readMode, sampler->sRGB,
                    sampler->normalizedCoords);
        fail_msg("channel %u at (%.9g, %.9g, %.9g) or [%d, %d, %d] is %.9g, not %.9g", i,
                 probe->coordinates[0], probe->coordinates[1], probe->coordinates[2],
                 probe->position[0], probe->position[1], probe->position[2], actual,
                 expected.values[i]);
    }
}

/* Within the image, at one of its edges, or up to twice its size away. */
static int32_t choose_index(uint32_t size)
{
    switch (below(4)) {
    case 0:
        return (int32_t)(below(2) * size + below(4)) - 2;
    case 1:
        return (int32_t)below((size_t)5 * size) - 2 * (int32_t)size;
    default:
        return (int32_t)below(size);
    }
}

/*
 * A coordinate is never where rounding decides: half-way between two of the 256 steps in a texel,
 * or, for a normalised point, at a texel's edge.
 */
static float choose_coordinate(const hipTextureDesc *sampler, uint32_t size)
{
    bool is_linear = sampler->filterMode == hipFilterModeLinear;
    double steps = below(4) ? below(256) : 128 * below(2);
    if (is_linear && size < MANY_TEXELS)
        steps += ((int32_t)below(3) - 1) / 4.0;
    if (!is_linear && sampler->normalizedCoords)
        steps = fmin(fmax(steps, 8), 248);
    double x = choose_index(size) + steps / 256;
    return (float)(sampler->normalizedCoords ? x / size : x);
}

static hipTextureDesc choose_sampler(const struct model *model, uint32_t round)
{
    hipTextureDesc sampler = {0};
    if (model->bits < 32 && model->kind != hipChannelFormatKindFloat && below(3))
        sampler.readMode = hipReadModeNormalizedFloat;
    if (model->shape == SHAPE_LINEAR)
        return sampler;
    sampler.sRGB = sampler.readMode == hipReadModeNormalizedFloat && model->bits == 8 &&
                   model->channels == 4 && model->kind == hipChannelFormatKindUnsigned && round % 2;
    /* HIP refuses the linear filter for an array with depth or layers on gfx90a. */
    if (model_gives_floats(model, &sampler) && model->shape < SHAPE_3D && below(2))
        sampler.filterMode = hipFilterModeLinear;
    /* A float cannot place a normalised coordinate within one of many texels. */
    sampler.normalizedCoords = model->size[0] < MANY_TEXELS && below(3);
    /* ROCr before 6.4, and stock HIP before 7, take the first mode for every axis. */
    bool axes_differ = HIP_VERSION >= (on_aquila() ? 60400000 : 70000000);
    for (size_t axis = 0; axis < 3; axis++)
        sampler.addressMode[axis] = axis && axes_differ ? below(4) : round;
    return sampler;
}

/* tex1Dfetch stays within its memory, since ROCr's descriptor does not end where that does. */
static void choose_probe(const struct model *model, const hipTextureDesc *sampler,
                         struct probe *probe)
{
    *probe = (struct probe){.words = {1, 2, 3, 4}};
    if (model->shape == SHAPE_LINEAR)
        probe->position[0] = (int32_t)below(model->size[0]);
    if (model_is_layered(model))
        probe->position[2] = choose_index(model->size[2]);
    for (size_t axis = 0; axis < model_dimensions(model); axis++)
        probe->coordinates[axis] = choose_coordinate(sampler, model->size[axis]);
}

static void sample_in_each_address_mode(struct image *image)
{
    const struct model *model = &image->model;
    for (uint32_t round = 0; round < 4; round++) {
        const hipTextureDesc sampler = choose_sampler(model, round);
        hipTextureObject_t texture = NULL;
        OK(hipCreateTextureObject(&texture, &image->resource, &sampler, NULL));
        for (size_t i = 0; i < PROBES; i++)
            choose_probe(model, &sampler, &probes[i]);
        run(sampling_kernels.sample, model, texture);
        for (size_t i = 0; i < PROBES; i++)
            compare(model, &sampler, &probes[i], model_sample(model, &sampler, &probes[i]));
        OK(hipDestroyTextureObject(texture));
    }
}

static void start(void)
{
    require_arrays();
    generator = test_seed();
    probes = pinned_alloc(PROBES * sizeof(*probes), 0);
}

KERNEL_TEST(textures_match_the_model)
{
    start();
    for (enum shape shape = 0; shape < SHAPE_COUNT; shape++)
        for_each_format(shape, sample_in_each_address_mode);
    OK(hipHostFree(probes));
}

static const hipTextureDesc as_stored = {.readMode = hipReadModeElementType};

/* Probes at one position carry one value, so the order of their stores does not matter. */
static void write_probes(struct model *model, hipSurfaceObject_t surface)
{
    struct model source = *model;
    source.texels = heap_alloc(model_bytes(model));
    fill_randomly(&source);
    for (struct probe *probe = probes; probe < probes + PROBES; probe++) {
        struct expectation texel = model_read(&source, &as_stored, probe->position);
        for (size_t i = 0; i < model->channels; i++) {
            probe->words[i] = (uint32_t)(int64_t)texel.values[i];
            if (model->kind == hipChannelFormatKindFloat)
                memcpy(&probe->words[i], &(float){(float)texel.values[i]}, sizeof(float));
        }
        uint8_t *target = model_texel(model, probe->position);
        if (target)
            memcpy(target, model_texel(&source, probe->position), model_texel_bytes(model));
    }
    run(sampling_kernels.write_surface, model, surface);
    free(source.texels);
}

static void read_and_write_surface(struct image *image)
{
    struct model *model = &image->model;
    hipSurfaceObject_t surface = NULL;
    OK(hipCreateSurfaceObject(&surface, &image->resource));
    for (size_t i = 0; i < PROBES; i++) {
        probes[i] = (struct probe){.words = {1, 2, 3, 4}};
        for (size_t axis = 0; axis < model_dimensions(model); axis++)
            probes[i].position[axis] = choose_index(model->size[axis]);
    }
    run(sampling_kernels.read_surface, model, surface);
    for (size_t i = 0; i < PROBES; i++)
        compare(model, &as_stored, &probes[i], model_read(model, &as_stored, probes[i].position));

    write_probes(model, surface);
    void *contents = heap_alloc(model_bytes(model));
    copy_array(image, contents, hipMemcpyDeviceToHost);
    assert_memory_equal(contents, model->texels, model_bytes(model));
    free(contents);
    OK(hipDestroySurfaceObject(surface));
}

/* HIP's functions for layered surfaces pass the layer as a mip level, so they are left out. */
KERNEL_TEST(surfaces_match_the_model)
{
    start();
    for (enum shape shape = SHAPE_1D; shape <= SHAPE_3D; shape++)
        for_each_format(shape, read_and_write_surface);
    OK(hipHostFree(probes));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(textures_match_the_model),
        cmocka_unit_test(surfaces_match_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
