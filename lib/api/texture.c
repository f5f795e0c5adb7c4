/* Texture objects, in the runtime's and the driver's spelling, and surface objects. */
#include "lib/memory/texture.h"

#include "base/log.h"
#include "lib/api.h"
#include "lib/api/texture_flags.h"

hipError_t api_hipCreateTextureObject(hipTextureObject_t *texture, const hipResourceDesc *resource,
                                      const hipTextureDesc *sampling,
                                      const hipResourceViewDesc *view)
{
    hipError_t error = array_check_device(device_current());
    if (error)
        return error;
    if (!texture || !resource || !sampling)
        return fail(texture_error(hipErrorInvalidChannelDescriptor),
                    "the place for the object, its resource or its description is null");
    struct texture *made = NULL;
    error = texture_create(device_current(), TAG_TEXTURE, resource, sampling, view, &made);
    if (!error)
        *texture = (hipTextureObject_t)made;
    return error;
}

hipError_t api_hipDestroyTextureObject(hipTextureObject_t texture)
{
    if (!texture)
        return hipSuccess;
    hipError_t error = array_check_device(device_current());
    return error ? error : texture_destroy(TAG_TEXTURE, texture);
}

static hipError_t resolve(const void *place, hipTextureObject_t handle,
                          const struct texture **texture)
{
    if (!place || !handle)
        return fail(hipErrorInvalidValue, "the texture object or the place for the answer is null");
    hipError_t error = array_check_device(device_current());
    return error ? error : texture_find(handle, texture);
}

hipError_t api_hipGetTextureObjectResourceDesc(hipResourceDesc *resource,
                                               hipTextureObject_t texture)
{
    const struct texture *found = NULL;
    hipError_t error = resolve(resource, texture, &found);
    if (!error)
        *resource = found->resource;
    return error;
}

hipError_t api_hipGetTextureObjectTextureDesc(hipTextureDesc *sampling, hipTextureObject_t texture)
{
    const struct texture *found = NULL;
    hipError_t error = resolve(sampling, texture, &found);
    if (!error)
        *sampling = found->sampling;
    return error;
}

hipError_t api_hipGetTextureObjectResourceViewDesc(hipResourceViewDesc *view,
                                                   hipTextureObject_t texture)
{
    const struct texture *found = NULL;
    hipError_t error = resolve(view, texture, &found);
    if (!error)
        *view = found->view;
    return error;
}

/* In both spellings, a linear resource begins as a pitched one does. */
static hipError_t read_resource(const HIP_RESOURCE_DESC *given, hipResourceDesc *resource)
{
    const __typeof__(given->res.pitch2D) *rows = &given->res.pitch2D;
    *resource =
        (hipResourceDesc){(hipResourceType)given->resType, {.array = {given->res.array.hArray}}};
    if (given->resType != HIP_RESOURCE_TYPE_LINEAR && given->resType != HIP_RESOURCE_TYPE_PITCH2D)
        return hipSuccess;
    struct array_format format = {rows->format, rows->numChannels};
    hipError_t error = array_format_check(format);
    if (error)
        return error;
    if (given->resType == HIP_RESOURCE_TYPE_LINEAR)
        resource->res.linear = (__typeof__(resource->res.linear)){
            rows->devPtr, array_format_channels(format), given->res.linear.sizeInBytes};
    else
        resource->res.pitch2D =
            (__typeof__(resource->res.pitch2D)){rows->devPtr, array_format_channels(format),
                                                rows->width, rows->height, rows->pitchInBytes};
    return hipSuccess;
}

static hipTextureDesc read_sampling(const HIP_TEXTURE_DESC *given)
{
    hipTextureDesc sampling = {.filterMode = (hipTextureFilterMode)given->filterMode,
                               .readMode = read_mode_of_flags(given->flags),
                               .sRGB = (given->flags & HIP_TRSF_SRGB) != 0,
                               .normalizedCoords =
                                   (given->flags & HIP_TRSF_NORMALIZED_COORDINATES) != 0,
                               .maxAnisotropy = given->maxAnisotropy,
                               .mipmapFilterMode = (hipTextureFilterMode)given->mipmapFilterMode,
                               .mipmapLevelBias = given->mipmapLevelBias,
                               .minMipmapLevelClamp = given->minMipmapLevelClamp,
                               .maxMipmapLevelClamp = given->maxMipmapLevelClamp};
    memcpy(sampling.addressMode, given->addressMode, sizeof(sampling.addressMode));
    memcpy(sampling.borderColor, given->borderColor, sizeof(sampling.borderColor));
    return sampling;
}

_Static_assert(offsetof(HIP_RESOURCE_VIEW_DESC, reserved) == sizeof(hipResourceViewDesc),
               "the driver's view is the runtime's, with room to spare");

hipError_t api_hipTexObjectCreate(hipTextureObject_t *texture, const HIP_RESOURCE_DESC *resource,
                                  const HIP_TEXTURE_DESC *sampling,
                                  const HIP_RESOURCE_VIEW_DESC *view)
{
    if (!texture || !resource || !sampling)
        return fail(hipErrorInvalidValue,
                    "the place for the object, its resource or its description is null");
    hipResourceDesc runtime_resource;
    hipTextureDesc runtime_sampling = read_sampling(sampling);
    hipResourceViewDesc runtime_view;
    hipError_t error = array_check_device(device_current());
    if (!error)
        error = read_resource(resource, &runtime_resource);
    return error ? error
                 : api_hipCreateTextureObject(
                       texture, &runtime_resource, &runtime_sampling,
                       view ? memcpy(&runtime_view, view, sizeof(runtime_view)) : NULL);
}

hipError_t api_hipTexObjectGetResourceDesc(HIP_RESOURCE_DESC *resource, hipTextureObject_t texture)
{
    const struct texture *found = NULL;
    hipError_t error = resolve(resource, texture, &found);
    if (error)
        return error;
    const hipResourceDesc *kept = &found->resource;
    const __typeof__(kept->res.pitch2D) *rows = &kept->res.pitch2D;
    struct array_format format;
    memset(resource, 0, sizeof(*resource));
    resource->resType = (HIPresourcetype)kept->resType;
    if (kept->resType == hipResourceTypeArray) {
        resource->res.array.hArray = kept->res.array.array;
        return hipSuccess;
    }
    error = array_format_read(&rows->desc, &format);
    if (kept->resType == hipResourceTypeLinear)
        resource->res.linear = (__typeof__(resource->res.linear)){
            rows->devPtr, format.type, format.channels, kept->res.linear.sizeInBytes};
    else
        resource->res.pitch2D =
            (__typeof__(resource->res.pitch2D)){rows->devPtr, format.type,  format.channels,
                                                rows->width,  rows->height, rows->pitchInBytes};
    return error;
}

hipError_t api_hipTexObjectGetTextureDesc(HIP_TEXTURE_DESC *sampling, hipTextureObject_t texture)
{
    const struct texture *found = NULL;
    hipError_t error = resolve(sampling, texture, &found);
    if (error)
        return error;
    const hipTextureDesc *kept = &found->sampling;
    *sampling = (HIP_TEXTURE_DESC){
        .filterMode = (HIPfilter_mode)kept->filterMode,
        .flags = texture_flags_of(kept->readMode, kept->normalizedCoords, kept->sRGB),
        .maxAnisotropy = kept->maxAnisotropy,
        .mipmapFilterMode = (HIPfilter_mode)kept->mipmapFilterMode,
        .mipmapLevelBias = kept->mipmapLevelBias,
        .minMipmapLevelClamp = kept->minMipmapLevelClamp,
        .maxMipmapLevelClamp = kept->maxMipmapLevelClamp};
    memcpy(sampling->addressMode, kept->addressMode, sizeof(kept->addressMode));
    memcpy(sampling->borderColor, kept->borderColor, sizeof(kept->borderColor));
    return hipSuccess;
}

hipError_t api_hipTexObjectGetResourceViewDesc(HIP_RESOURCE_VIEW_DESC *view,
                                               hipTextureObject_t texture)
{
    const struct texture *found = NULL;
    hipError_t error = resolve(view, texture, &found);
    if (error)
        return error;
    *view = (HIP_RESOURCE_VIEW_DESC){0};
    memcpy(view, &found->view, sizeof(found->view));
    return hipSuccess;
}

hipError_t api_hipCreateSurfaceObject(hipSurfaceObject_t *surface, const hipResourceDesc *resource)
{
    hipError_t error = array_check_device(device_current());
    if (error)
        return error;
    if (!surface || !resource)
        return fail(hipErrorInvalidValue, "the place for the object or its resource is null");
    struct texture *made = NULL;
    error = texture_create(device_current(), TAG_SURFACE, resource, NULL, NULL, &made);
    if (!error)
        *surface = (hipSurfaceObject_t)made;
    return error;
}

hipError_t api_hipDestroySurfaceObject(hipSurfaceObject_t surface)
{
    return surface ? texture_destroy(TAG_SURFACE, surface) : hipSuccess;
}

hipError_t api_hipDeviceGetTexture1DLinearMaxWidth(size_t *width,
                                                   const hipChannelFormatDesc *format, int device)
{
    if (!width || !format)
        return fail(hipErrorInvalidValue, "the format or the place for the width is null");
    struct device *found = NULL;
    hipError_t error = device_resolve(device, &found);
    if (error)
        return error;
    int64_t bytes = ((int64_t)format->x + format->y + format->z + format->w) / 8;
    if (bytes <= 0)
        return fail(hipErrorInvalidValue, "the format's elements have less than a byte");
    *width = (size_t)(found->properties.maxTexture1DLinear / bytes);
    return hipSuccess;
}
