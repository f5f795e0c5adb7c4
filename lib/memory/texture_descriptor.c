#include "lib/memory/texture_descriptor.h"

#include "base/log.h"
#include "lib/memory/range.h"

/* The fields of a buffer resource and of an image resource hold no more than these. */
#define LINEAR_BYTES_LIMIT UINT32_MAX
#define PITCH_ELEMENTS_LIMIT 65536

/* A resource, whatever its type. */
struct texels {
    struct texture_source source;
    struct array_format format;
    hsa_ext_image_descriptor_t image; /* Its format is left to `describe_image`. */
    size_t row_pitch;                 /* zero for an array */
};

static hipError_t find_array(struct device *device, hipArray_t handle, const struct array **array)
{
    hipError_t error = array_resolve(handle, hipErrorInvalidValue, array);
    if (error)
        return error;
    struct range range = {
        .address = (uintptr_t)(*array)->data, .is_known = true, .allocation = (*array)->block};
    return range_share(&range, device->agent);
}

static struct texels texels_of_array(const struct array *array)
{
    return (struct texels){{array->device, (uintptr_t)array->data}, array->format, array->image};
}

/* The formats of views go through these types, each with 1, 2 and 4 channels. */
static const hipArray_Format view_types[] = {
    HIP_AD_FORMAT_UNSIGNED_INT8, HIP_AD_FORMAT_SIGNED_INT8,    HIP_AD_FORMAT_UNSIGNED_INT16,
    HIP_AD_FORMAT_SIGNED_INT16,  HIP_AD_FORMAT_UNSIGNED_INT32, HIP_AD_FORMAT_SIGNED_INT32,
    HIP_AD_FORMAT_HALF,          HIP_AD_FORMAT_FLOAT,
};

hipResourceViewFormat texture_view_format(struct array_format format)
{
    uint32_t type = 0;
    while (view_types[type] != format.type)
        type++;
    return (hipResourceViewFormat)(hipResViewFormatUnsignedChar1 + 3 * type + format.channels / 2);
}

static hipError_t apply_view(const hipResourceViewDesc *view, struct texels *texels)
{
    if (texels->image.array_size > 0 && view->firstLayer != 0)
        return fail(hipErrorNotSupported, "a view starts at layer 0, and not at %u",
                    view->firstLayer);
    if (view->format == hipResViewFormatNone)
        return hipSuccess;
    uint32_t index = (uint32_t)view->format - hipResViewFormatUnsignedChar1;
    if (index / 3 >= ARRAY_LENGTH(view_types))
        return fail(hipErrorInvalidValue, "the view's format %d is compressed or unknown",
                    (int)view->format);
    struct array_format format = {view_types[index / 3], 1U << index % 3};
    if (array_format_bytes(format) != array_format_bytes(texels->format))
        return fail(hipErrorInvalidValue, "the view's elements have %u bytes, and the array's %u",
                    array_format_bytes(format), array_format_bytes(texels->format));
    texels->format = format;
    return hipSuccess;
}

static hipError_t find_in_array(struct device *device, hipArray_t handle,
                                const hipTextureDesc *sampling, const hipResourceViewDesc *view,
                                struct texels *texels)
{
    const struct array *array = NULL;
    hipError_t error = find_array(device, handle, &array);
    if (error)
        return error;
    if (array->extent.depth > 0 && sampling->filterMode == hipFilterModeLinear)
        return fail(hipErrorNotSupported, "%s cannot filter an array with depth or layers",
                    device->agent->target.processor);
    *texels = texels_of_array(array);
    return view ? apply_view(view, texels) : hipSuccess;
}

static hipError_t check_address(const void *pointer, hipError_t error)
{
    return pointer && (uintptr_t)pointer % TEXTURE_ALIGNMENT == 0
               ? hipSuccess
               : fail(error, "the texture's address %p is null, or not aligned to %d bytes",
                      pointer, TEXTURE_ALIGNMENT);
}

/* `size` bytes must lie in one allocation, and zero stands for an empty texture. */
static hipError_t locate(struct device *device, const void *pointer, size_t size,
                         struct texels *texels)
{
    texels->source.owner = device;
    if (size == 0)
        return abi.has_newer_texture_checks ? hipSuccess
                                            : fail(hipErrorInvalidValue, "the texture is empty");
    struct range range;
    hipError_t error = range_resolve(pointer, size, "texture", &range);
    if (error)
        return error;
    if (!range.is_known)
        return fail(hipErrorInvalidValue, "the texture %p is pageable memory, or has been freed",
                    pointer);
    if (range_owner(&range))
        texels->source.owner = &devices[range_owner(&range)->ordinal];
    texels->source.address = range.address;
    return hipSuccess;
}

static hipError_t find_linear(struct device *device, const hipResourceDesc *resource,
                              struct texels *texels)
{
    const __typeof__(resource->res.linear) *linear = &resource->res.linear;
    hipError_t refusal = texture_error(hipErrorInvalidChannelDescriptor);
    hipError_t error = check_address(linear->devPtr, refusal);
    if (error)
        return error;
    if (linear->sizeInBytes > LINEAR_BYTES_LIMIT)
        return fail(refusal, "a linear texture has less than 4 GiB, and not %zu bytes",
                    linear->sizeInBytes);
    error = array_format_read(&linear->desc, &texels->format);
    if (error)
        return linear->desc.x == 0 ? refusal : error;
    size_t width = linear->sizeInBytes / array_format_bytes(texels->format);
    size_t size = width * array_format_bytes(texels->format);
    texels->image = (hsa_ext_image_descriptor_t){HSA_EXT_IMAGE_GEOMETRY_1DB, width};
    texels->row_pitch = align_up(size, TEXTURE_ALIGNMENT);
    return locate(device, linear->devPtr, size, texels);
}

static hipError_t find_pitched(struct device *device, const hipResourceDesc *resource,
                               struct texels *texels)
{
    const __typeof__(resource->res.pitch2D) *rows = &resource->res.pitch2D;
    hipError_t error = check_address(rows->devPtr, hipErrorInvalidValue);
    if (!error)
        error = array_format_read(&rows->desc, &texels->format);
    if (error)
        return error;
    if (rows->width > IMAGE_WIDTH_LIMIT || rows->height > IMAGE_HEIGHT_LIMIT)
        return fail(hipErrorInvalidValue, "the texture has %zu x %zu elements, of at most %d x %d",
                    rows->width, rows->height, IMAGE_WIDTH_LIMIT, IMAGE_HEIGHT_LIMIT);
    size_t element = array_format_bytes(texels->format);
    size_t row = rows->width * element;
    size_t pitch = rows->pitchInBytes ? rows->pitchInBytes : align_up(row, TEXTURE_ALIGNMENT);
    if (pitch % TEXTURE_ALIGNMENT != 0 || pitch < row || pitch / element > PITCH_ELEMENTS_LIMIT)
        return fail(hipErrorInvalidValue,
                    "the pitch is %zu bytes, but must be a multiple of %d from %zu to %zu", pitch,
                    TEXTURE_ALIGNMENT, row, PITCH_ELEMENTS_LIMIT * element);
    texels->image =
        (hsa_ext_image_descriptor_t){HSA_EXT_IMAGE_GEOMETRY_2D, rows->width, rows->height};
    texels->row_pitch = pitch;
    /* Stock HIP lets the later rows lie past the allocation, for programs that never read them. */
    return locate(device, rows->devPtr, rows->height ? row : 0, texels);
}

static hipError_t find_texels(struct device *device, const hipResourceDesc *resource,
                              const hipTextureDesc *sampling, const hipResourceViewDesc *view,
                              struct texels *texels)
{
    if (resource->resType == hipResourceTypeArray)
        return find_in_array(device, resource->res.array.array, sampling, view, texels);
    if (resource->resType == hipResourceTypeMipmappedArray)
        return fail(hipErrorNotSupported, "ROCr has no layout for a mipmapped array");
    if (view)
        return fail(texture_error(hipErrorUnknown), "only an array can have a resource view");
    if (resource->resType == hipResourceTypeLinear)
        return find_linear(device, resource, texels);
    if (resource->resType == hipResourceTypePitch2D)
        return find_pitched(device, resource, texels);
    return fail(hipErrorInvalidValue, "%d is not a hipResourceType", (int)resource->resType);
}

static hipError_t describe_image(const struct texels *texels, const hipTextureDesc *sampling,
                                 struct texture_descriptor *descriptor)
{
    if ((uint32_t)sampling->readMode > hipReadModeNormalizedFloat)
        return fail(hipErrorInvalidValue, "%d is not a hipTextureReadMode",
                    (int)sampling->readMode);
    hsa_ext_image_descriptor_t image = texels->image;
    image.format =
        array_format_for_rocr(texels->format, sampling->readMode == hipReadModeNormalizedFloat);
    if (sampling->sRGB == 1 && texels->format.channels == 4) {
        if (image.geometry == HSA_EXT_IMAGE_GEOMETRY_1DB ||
            image.format.channel_type != HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_INT8)
            return fail(hipErrorInvalidValue, "sRGB needs an array or pitched memory of unsigned "
                                              "bytes, read as normalized floats");
        image.format.channel_order = HSA_EXT_IMAGE_CHANNEL_ORDER_SRGBA;
    }
    return texels->source.address ? image_describe(texels->source.owner->agent, &image,
                                                   (const void *)texels->source.address,
                                                   texels->row_pitch, &descriptor->image)
                                  : hipSuccess;
}

void texture_note_border(const float color[4])
{
    if (color[0] != 0 || color[1] != 0 || color[2] != 0 || color[3] != 0)
        log_line(LOG_NOTICE, "a texture's border is all zeros, as on stock HIP, and not the colour "
                             "that the program asks for");
}

static hipError_t choose_edge(const hipTextureDesc *sampling, uint32_t dimension,
                              hsa_ext_sampler_addressing_mode32_t *edge)
{
    static const hsa_ext_sampler_addressing_mode_t edges[] = {
        [hipAddressModeWrap] = HSA_EXT_SAMPLER_ADDRESSING_MODE_REPEAT,
        [hipAddressModeClamp] = HSA_EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_EDGE,
        [hipAddressModeMirror] = HSA_EXT_SAMPLER_ADDRESSING_MODE_MIRRORED_REPEAT,
        [hipAddressModeBorder] = HSA_EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_BORDER,
    };
    hipTextureAddressMode mode = sampling->addressMode[dimension];
    if ((uint32_t)mode >= ARRAY_LENGTH(edges))
        return fail(hipErrorInvalidValue, "%d is not a hipTextureAddressMode", (int)mode);
    if (mode == hipAddressModeBorder)
        texture_note_border(sampling->borderColor);
    else if (!sampling->normalizedCoords)
        mode = hipAddressModeClamp; /* Only normalized coordinates wrap or mirror. */
    *edge = edges[mode];
    return hipSuccess;
}

/* A program need not set the modes of the dimensions that its texture lacks. */
static hipError_t describe_sampler(const struct texels *texels, const hipTextureDesc *sampling,
                                   struct sampler_resource *resource)
{
    if ((uint32_t)sampling->filterMode > hipFilterModeLinear)
        return fail(hipErrorInvalidValue, "%d is not a hipTextureFilterMode",
                    (int)sampling->filterMode);
    struct sampler sampler = {
        sampling->normalizedCoords ? HSA_EXT_SAMPLER_COORDINATE_MODE_NORMALIZED
                                   : HSA_EXT_SAMPLER_COORDINATE_MODE_UNNORMALIZED,
        sampling->filterMode == hipFilterModeLinear ? HSA_EXT_SAMPLER_FILTER_MODE_LINEAR
                                                    : HSA_EXT_SAMPLER_FILTER_MODE_NEAREST,
    };
    const size_t sizes[] = {texels->image.width, texels->image.height, texels->image.depth};
    hipError_t error = hipSuccess;
    for (uint32_t i = 0; i < ARRAY_LENGTH(sizes) && !error; i++)
        error = choose_edge(sampling, sizes[i] > 0 ? i : 0, &sampler.edges[i]);
    return error ? error : sampler_describe(texels->source.owner->agent, &sampler, resource);
}

hipError_t texture_describe(struct device *device, const hipResourceDesc *resource,
                            const hipTextureDesc *sampling, const hipResourceViewDesc *view,
                            struct texture_descriptor *descriptor, struct texture_source *source)
{
    struct texels texels = {0};
    hipError_t error = find_texels(device, resource, sampling, view, &texels);
    if (error)
        return error;
    if (sampling->maxAnisotropy != 0 || sampling->mipmapLevelBias != 0)
        return fail(hipErrorNotSupported, "maxAnisotropy and mipmapLevelBias must be zero");
    *descriptor = (struct texture_descriptor){0};
    *source = texels.source;
    error = describe_image(&texels, sampling, descriptor);
    /* A linear texture is only fetched from, which takes no sampler. */
    return error || resource->resType == hipResourceTypeLinear
               ? error
               : describe_sampler(&texels, sampling, &descriptor->sampler);
}

hipError_t surface_describe(struct device *device, const hipResourceDesc *resource,
                            struct texture_descriptor *descriptor, struct texture_source *source)
{
    if (resource->resType != hipResourceTypeArray)
        return fail(hipErrorInvalidValue, "a surface's resource must be an array");
    const struct array *array = NULL;
    hipError_t error = find_array(device, resource->res.array.array, &array);
    if (error)
        return error;
    if (array->flags != hipArrayDefault && !(array->flags & hipArraySurfaceLoadStore))
        return fail(hipErrorInvalidValue, "the array was made without hipArraySurfaceLoadStore");
    struct texels texels = texels_of_array(array);
    *descriptor = (struct texture_descriptor){0};
    *source = texels.source;
    return describe_image(&texels, &(hipTextureDesc){0}, descriptor);
}
