/* The settings of texture references. They are members of the program's structure, which are
 * checked when it is bound. */
#include "base/log.h"
#include "lib/api.h"
#include "lib/api/texture_flags.h"
#include "lib/memory/texture_descriptor.h"

static hipError_t check(const textureReference *reference, bool has_pointers)
{
    return reference && has_pointers
               ? array_check_device(device_current())
               : fail(hipErrorInvalidValue, "the reference or another pointer is null");
}

static hipError_t check_dimension(int dimension)
{
    return dimension >= 0 && dimension < 3
               ? hipSuccess
               : fail(hipErrorInvalidValue, "a dimension is 0, 1 or 2, and not %d", dimension);
}

hipError_t api_hipTexRefSetAddressMode(textureReference *reference, int dimension,
                                       hipTextureAddressMode mode)
{
    hipError_t error = check_dimension(dimension);
    if (!error)
        error = check(reference, true);
    if (!error)
        reference->addressMode[dimension] = mode;
    return error;
}

hipError_t api_hipTexRefGetAddressMode(hipTextureAddressMode *mode,
                                       const textureReference *reference, int dimension)
{
    hipError_t error = check(reference, mode);
    if (!error)
        error = check_dimension(dimension);
    if (!error)
        *mode = reference->addressMode[dimension];
    return error;
}

hipError_t api_hipTexRefSetBorderColor(textureReference *reference, float *color)
{
    hipError_t error = check(reference, color);
    if (!error)
        texture_note_border(color);
    return error;
}

/* A reference has no member for the colour, so this gives the one that kernels get. */
hipError_t api_hipTexRefGetBorderColor(float *color, const textureReference *reference)
{
    hipError_t error = check(reference, color);
    if (!error)
        memset(color, 0, 4 * sizeof(*color));
    return error;
}

hipError_t api_hipTexRefSetFlags(textureReference *reference, unsigned int flags)
{
    hipError_t error = check(reference, true);
    if (error)
        return error;
    reference->readMode = read_mode_of_flags(flags);
    reference->normalized = (flags & HIP_TRSF_NORMALIZED_COORDINATES) != 0;
    reference->sRGB = (flags & HIP_TRSF_SRGB) != 0;
    return hipSuccess;
}

hipError_t api_hipTexRefGetFlags(unsigned int *flags, const textureReference *reference)
{
    hipError_t error = check(reference, flags);
    if (!error)
        *flags = texture_flags_of(reference->readMode, reference->normalized, reference->sRGB);
    return error;
}

hipError_t api_hipTexRefSetFormat(textureReference *reference, hipArray_Format format, int channels)
{
    hipError_t error = check(reference, true);
    if (error)
        return error;
    reference->format = format;
    reference->numChannels = channels;
    return hipSuccess;
}

hipError_t api_hipTexRefGetFormat(hipArray_Format *format, int *channels,
                                  const textureReference *reference)
{
    hipError_t error = check(reference, format && channels);
    if (error)
        return error;
    *format = reference->format;
    *channels = reference->numChannels;
    return hipSuccess;
}

hipError_t api_hipTexRefSetFilterMode(textureReference *reference, hipTextureFilterMode mode)
{
    hipError_t error = check(reference, true);
    if (!error)
        reference->filterMode = mode;
    return error;
}

hipError_t api_hipTexRefGetFilterMode(hipTextureFilterMode *mode, const textureReference *reference)
{
    hipError_t error = check(reference, mode);
    if (!error)
        *mode = reference->filterMode;
    return error;
}

hipError_t api_hipTexRefSetMaxAnisotropy(textureReference *reference, unsigned int limit)
{
    hipError_t error = check(reference, true);
    if (!error)
        reference->maxAnisotropy = limit;
    return error;
}

hipError_t api_hipTexRefGetMaxAnisotropy(int *limit, const textureReference *reference)
{
    hipError_t error = check(reference, limit);
    if (!error)
        *limit = (int)reference->maxAnisotropy;
    return error;
}

hipError_t api_hipTexRefSetMipmapFilterMode(textureReference *reference, hipTextureFilterMode mode)
{
    hipError_t error = check(reference, true);
    if (!error)
        reference->mipmapFilterMode = mode;
    return error;
}

hipError_t api_hipTexRefGetMipmapFilterMode(hipTextureFilterMode *mode,
                                            const textureReference *reference)
{
    hipError_t error = check(reference, mode);
    if (!error)
        *mode = reference->mipmapFilterMode;
    return error;
}

hipError_t api_hipTexRefSetMipmapLevelBias(textureReference *reference, float bias)
{
    hipError_t error = check(reference, true);
    if (!error)
        reference->mipmapLevelBias = bias;
    return error;
}

hipError_t api_hipTexRefGetMipmapLevelBias(float *bias, const textureReference *reference)
{
    hipError_t error = check(reference, bias);
    if (!error)
        *bias = reference->mipmapLevelBias;
    return error;
}

hipError_t api_hipTexRefSetMipmapLevelClamp(textureReference *reference, float least, float most)
{
    hipError_t error = check(reference, true);
    if (error)
        return error;
    reference->minMipmapLevelClamp = least;
    reference->maxMipmapLevelClamp = most;
    return hipSuccess;
}

hipError_t api_hipTexRefGetMipmapLevelClamp(float *least, float *most,
                                            const textureReference *reference)
{
    hipError_t error = check(reference, least && most);
    if (error)
        return error;
    *least = reference->minMipmapLevelClamp;
    *most = reference->maxMipmapLevelClamp;
    return hipSuccess;
}
