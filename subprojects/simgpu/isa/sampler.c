/* image_sample: address modes, and the point and linear filters. It reads the first level alone. */
#include <assert.h>

#include "floats.h"
#include "image.h"

enum address_mode {
    ADDRESS_WRAP = 0,
    ADDRESS_MIRROR = 1,
    ADDRESS_CLAMP = 2,
    ADDRESS_BORDER = 6,
};

/* Coordinates are rounded to this fraction of a texel, so weights have 8 bits. */
enum {
    STEPS_LOG2 = 8,
    STEPS = 1 << STEPS_LOG2,
};

struct sampler {
    enum address_mode modes[IMAGE_AXES];
    bool is_normalised;
    bool is_linear;
};

/* The two texels around each lane's coordinate on one axis. The point filter takes the first. */
struct neighbours {
    uint32_t positions[2][LANES];
    uint32_t weights[2][LANES]; /* which add up to STEPS */
};

/* Returns the name of what is not interpreted, or NULL. ROCr's samplers have none of it. */
static const char *read_sampler(const uint32_t *words, const struct instruction *inst,
                                const struct image *image, struct sampler *out_sampler)
{
    uint32_t filter = bits(words[2], 21, 20);
    *out_sampler = (struct sampler){
        .modes = {bits(words[0], 2, 0), bits(words[0], 5, 3), bits(words[0], 8, 6)},
        .is_normalised = !bit(words[0], 15) && !inst->memory.is_unnormalised,
        .is_linear = filter == 1,
    };
    for (size_t axis = 0; axis < image->dimensions; axis++) {
        enum address_mode mode = out_sampler->modes[axis];
        if (mode > ADDRESS_CLAMP && mode != ADDRESS_BORDER)
            return "an address mode that mirrors once or stops at half the border";
        if (mode == ADDRESS_BORDER && bits(words[3], 31, 30))
            return "a border that is not transparent black";
    }
    if (filter > 1 || bits(words[0], 30, 29))
        return "an anisotropic, minimum or maximum filter";
    if (filter != bits(words[2], 23, 22) || (bits(words[2], 27, 26) && image->level_count > 1))
        return "a filter that depends on the level of detail";
    if (bit(words[0], 20) || bit(words[0], 27))
        return "a sampler that forces sRGB or truncates coordinates";
    if (image->dimensions == 3 && (out_sampler->is_linear || bits(words[2], 25, 24) > 1))
        return "the linear filter in 3D, which gfx90a lacks,";
    if (out_sampler->is_linear && texels_are_integers(&image->format))
        return "the linear filter on integers";
    return NULL;
}

/* A NaN counts as zero. */
static int64_t round_coordinate(double value)
{
    return isnan(value) ? 0 : llrint(MIN(MAX(value, -0x1p60), 0x1p60));
}

static int64_t modulo(int64_t value, int64_t period)
{
    assert(period > 0);
    int64_t rest = value % period;
    return rest < 0 ? rest + period : rest;
}

/* The border is any position outside the image. */
static uint32_t apply_mode(enum address_mode mode, int64_t position, int64_t size)
{
    if (position >= 0 && position < size)
        return (uint32_t)position;
    switch (mode) {
    case ADDRESS_WRAP:
        return (uint32_t)modulo(position, size);
    case ADDRESS_MIRROR:
        position = modulo(position, 2 * size);
        return (uint32_t)MIN(position, 2 * size - 1 - position);
    case ADDRESS_CLAMP:
        return (uint32_t)saturate(position, 0, size - 1);
    default:
        return UINT32_MAX;
    }
}

static void find_neighbours(const struct sampler *sampler, size_t axis, uint32_t size,
                            const uint32_t *coordinates, struct neighbours *out)
{
    double scale = (double)STEPS * (sampler->is_normalised ? size : 1);
    for (size_t lane = 0; lane < LANES; lane++) {
        int64_t steps = round_coordinate(f32_from_bits(coordinates[lane]) * scale);
        /* The linear filter measures from texels' centres. */
        steps -= sampler->is_linear ? STEPS / 2 : 0;
        out->weights[1][lane] = sampler->is_linear ? (uint32_t)steps % STEPS : 0;
        out->weights[0][lane] = STEPS - out->weights[1][lane];
        for (int side = 0; side < 2; side++)
            out->positions[side][lane] =
                apply_mode(sampler->modes[axis], (steps >> STEPS_LOG2) + side, size);
    }
}

/* A layer is the nearest one that exists, whatever the address mode. */
static void find_layers(uint32_t count, const uint32_t *coordinates, struct neighbours *out)
{
    for (size_t lane = 0; lane < LANES; lane++)
        out->positions[0][lane] =
            apply_mode(ADDRESS_CLAMP, round_coordinate(f32_from_bits(coordinates[lane])), count);
}

/* Bit 0 of `corner` chooses the neighbour in x, and bit 1 the one in y. */
static void fetch(struct wave *wave, const struct instruction *inst, const struct image *image,
                  const struct neighbours *axes, uint32_t corner, uint64_t lanes,
                  struct texels *out_components)
{
    struct image_address address = {0};
    for (unsigned axis = 0; axis < IMAGE_AXES; axis++)
        plane_copy(address.axes[axis], axes[axis].positions[bit(corner, axis)]);
    struct texels raw = {0};
    isa_access_image(wave, inst, image, &address, lanes, &raw);
    isa_unpack_texels(&image->format, &raw, out_components);
}

/* A texel of no weight is not read, so neither its NaN nor a finding about it can matter. */
static void blend(struct wave *wave, const struct instruction *inst, const struct image *image,
                  const struct neighbours *axes, struct texels *out_components)
{
    double sums[TEXEL_COMPONENTS * LANES] = {0};
    for (uint32_t corner = 0; corner < 1U << image->dimensions; corner++) {
        PLANE_ALIGNED uint32_t weights[LANES];
        uint64_t lanes = 0;
        for (size_t lane = 0; lane < LANES; lane++) {
            weights[lane] =
                axes[0].weights[bit(corner, 0)][lane] * axes[1].weights[bit(corner, 1)][lane];
            lanes |= weights[lane] ? lane_bit(lane) : 0;
        }
        struct texels texels;
        fetch(wave, inst, image, axes, corner, lanes & exec_mask(wave), &texels);
        for (size_t i = 0; i < TEXEL_COMPONENTS * LANES; i++) {
            if (weights[i % LANES])
                sums[i] += (double)f32_from_bits(texels.planes[i]) * weights[i % LANES];
        }
    }
    for (size_t i = 0; i < TEXEL_COMPONENTS * LANES; i++)
        out_components->planes[i] = f32_bits((float)(sums[i] / (STEPS * STEPS)));
}

void isa_execute_sample(struct wave *wave, const struct instruction *inst)
{
    struct image image;
    if (!isa_read_image(wave, inst, &image))
        return;
    struct sampler sampler;
    const char *problem = read_sampler(&wave->sgprs[inst->src[2].reg], inst, &image, &sampler);
    if (problem) {
        isa_wave_fail(wave, ISA_ILLEGAL_INSTRUCTION, "%s is not interpreted", problem);
        return;
    }

    struct image_address address;
    isa_read_image_address(wave, inst, &image, &address);
    const uint32_t *size = image.levels[image.first_level].size;
    struct neighbours axes[IMAGE_AXES] = {0};
    plane_fill(axes[1].weights[0], STEPS);
    for (size_t axis = 0; axis < image.dimensions; axis++)
        find_neighbours(&sampler, axis, size[axis], address.axes[axis], &axes[axis]);
    if (image.is_layered)
        find_layers(size[2], address.axes[2], &axes[2]);

    struct texels components;
    if (sampler.is_linear)
        blend(wave, inst, &image, axes, &components);
    else
        fetch(wave, inst, &image, axes, 0, exec_mask(wave), &components);
    isa_return_texels(wave, inst, &image.format, &components);
}
