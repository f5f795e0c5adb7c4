#include "graph/gate.h"
#include "lib/abi/abi.h"
#include "lib/api.h"
#include "lib/api/checks.h"
#include "lib/fill.h"

/* Where a box lies in a pitched array: what every spelling comes down to. */
struct window {
    const void *base;
    uint64_t pitch;
    uint64_t rows; /* of one slice */
    uint64_t position[3];
};

static bool fits(uint64_t position, uint64_t size, uint64_t room)
{
    return size <= room && position <= room - size;
}

static hipError_t locate(const struct window *window, const struct extent *extent, const char *role,
                         struct strided *box)
{
    *box = (struct strided){.address = (uintptr_t)window->base, .row_pitch = window->pitch};
    if (!window->base)
        return fail(hipErrorInvalidValue, "the %s is null", role);
    if (!fits(window->position[0], extent->size[0], window->pitch))
        return fail(hipErrorInvalidValue,
                    "%zu bytes at offset %zu do not fit the %s's pitch of %zu", extent->size[0],
                    window->position[0], role, window->pitch);
    /* Programs that use one slice often leave its height unset. */
    bool has_slices = extent->size[2] > 1 || window->position[2] > 0;
    if (has_slices && !fits(window->position[1], extent->size[1], window->rows))
        return fail(hipErrorInvalidValue, "%zu rows from row %zu do not fit the %s's height of %zu",
                    extent->size[1], window->position[1], role, window->rows);
    if ((has_slices && __builtin_mul_overflow(window->pitch, window->rows, &box->slice_pitch)) ||
        !box_advance(box, window->position))
        return fail(hipErrorInvalidValue, "the %s leaves the address space", role);

    struct allocation allocation;
    if (address_map_find((uintptr_t)window->base, &allocation) &&
        box->address - allocation.base >= allocation.size)
        return fail(hipErrorInvalidValue, "the position in the %s is past its allocation", role);
    return hipSuccess;
}

static hipError_t copy_windows(struct window to, struct window from, struct extent extent,
                               hipMemcpyKind kind, hipStream_t handle, enum completion completion)
{
    struct stream *stream = NULL;
    struct strided destination;
    struct strided source;
    hipError_t error = gate_resolve(handle, &stream);
    if (error || extent_is_empty(&extent))
        return error;
    error = locate(&to, &extent, "destination", &destination);
    if (!error)
        error = locate(&from, &extent, "source", &source);
    return error ? error : copy_box(stream, destination, source, extent, kind, completion);
}

static hipError_t check_pitches(size_t to_pitch, size_t to_width, size_t from_pitch,
                                size_t from_width)
{
    if (to_pitch < to_width || from_pitch < from_width)
        return fail(hipErrorInvalidPitchValue, "the %s's pitch is less than its width",
                    to_pitch < to_width ? "destination" : "source");
    return hipSuccess;
}

static hipError_t copy_2d(struct window to, struct window from, size_t width, size_t height,
                          hipMemcpyKind kind, hipStream_t stream, enum completion completion)
{
    hipError_t error = height ? check_pitches(to.pitch, width, from.pitch, width) : hipSuccess;
    return error ? error
                 : copy_windows(to, from, (struct extent){{width, height, 1}}, kind, stream,
                                completion);
}

hipError_t api_hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                           size_t width, size_t height, hipMemcpyKind kind)
{
    return copy_2d((struct window){to, to_pitch}, (struct window){from, from_pitch}, width, height,
                   kind, NULL, COMPLETE_FOR_HOST);
}

hipError_t api_hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                size_t width, size_t height, hipMemcpyKind kind, hipStream_t stream)
{
    return copy_2d((struct window){to, to_pitch}, (struct window){from, from_pitch}, width, height,
                   kind, stream, COMPLETE_LATER);
}

static hipError_t refuse_array(void)
{
    return fail_loudly(hipErrorNotSupported, "copies to and from arrays are not supported");
}

static struct window window_of(hipPitchedPtr pointer, hipPos position)
{
    return (struct window){
        pointer.ptr, pointer.pitch, pointer.ysize, {position.x, position.y, position.z}};
}

static struct extent extent_of(hipExtent extent)
{
    return (struct extent){{extent.width, extent.height, extent.depth}};
}

static hipError_t copy_3d(const hipMemcpy3DParms *copy, hipStream_t stream,
                          enum completion completion)
{
    if (!copy)
        return fail_null(copy);
    if (copy->srcArray || copy->dstArray)
        return refuse_array();
    hipError_t error = check_pitches(copy->dstPtr.pitch, copy->dstPtr.xsize, copy->srcPtr.pitch,
                                     copy->srcPtr.xsize);
    return error ? error
                 : copy_windows(window_of(copy->dstPtr, copy->dstPos),
                                window_of(copy->srcPtr, copy->srcPos), extent_of(copy->extent),
                                copy->kind, stream, completion);
}

hipError_t api_hipMemcpy3D(const hipMemcpy3DParms *copy)
{
    return copy_3d(copy, NULL, COMPLETE_FOR_HOST);
}

hipError_t api_hipMemcpy3DAsync(const hipMemcpy3DParms *copy, hipStream_t stream)
{
    return copy_3d(copy, stream, COMPLETE_LATER);
}

/* In the driver's spelling the type picks the pointer, and a zero pitch or height is the least that
 * will do. */
static hipError_t complete_window(struct window *window, const struct extent *extent,
                                  hipMemoryType type, const void *on_host)
{
    if (type == abi.array_memory_type)
        return refuse_array();
    if (type == abi.host_memory_type)
        window->base = on_host;
    else if (type != abi.device_memory_type && type != abi.unified_memory_type &&
             type != abi.managed_memory_type)
        return fail(hipErrorInvalidValue, "%d is not a type of memory to copy", (int)type);
    if (window->pitch == 0)
        window->pitch = window->position[0] + extent->size[0];
    if (window->rows == 0)
        window->rows = window->position[1] + extent->size[1];
    return hipSuccess;
}

static hipError_t driver_copy(HIP_MEMCPY3D copy, hipStream_t stream, enum completion completion)
{
    struct extent extent = {{copy.WidthInBytes, copy.Height, copy.Depth}};
    struct window to = {
        copy.dstDevice, copy.dstPitch, copy.dstHeight, {copy.dstXInBytes, copy.dstY, copy.dstZ}};
    struct window from = {
        copy.srcDevice, copy.srcPitch, copy.srcHeight, {copy.srcXInBytes, copy.srcY, copy.srcZ}};
    hipError_t error = complete_window(&to, &extent, copy.dstMemoryType, copy.dstHost);
    if (!error)
        error = complete_window(&from, &extent, copy.srcMemoryType, copy.srcHost);
    bool names_device = copy.dstMemoryType == abi.device_memory_type ||
                        copy.srcMemoryType == abi.device_memory_type;
    return error ? error
                 : copy_windows(to, from, extent,
                                names_device ? hipMemcpyDeviceToDevice : hipMemcpyDefault, stream,
                                completion);
}

hipError_t api_hipDrvMemcpy3D(const HIP_MEMCPY3D *copy)
{
    return copy ? driver_copy(abi_read_copy_3d(copy), NULL, COMPLETE_FOR_HOST) : fail_null(copy);
}

hipError_t api_hipDrvMemcpy3DAsync(const HIP_MEMCPY3D *copy, hipStream_t stream)
{
    return copy ? driver_copy(abi_read_copy_3d(copy), stream, COMPLETE_LATER) : fail_null(copy);
}

static HIP_MEMCPY3D one_slice(const hip_Memcpy2D *copy)
{
    return (HIP_MEMCPY3D){
        .srcXInBytes = copy->srcXInBytes,
        .srcY = copy->srcY,
        .srcMemoryType = copy->srcMemoryType,
        .srcHost = copy->srcHost,
        .srcDevice = copy->srcDevice,
        .srcPitch = copy->srcPitch,
        .dstXInBytes = copy->dstXInBytes,
        .dstY = copy->dstY,
        .dstMemoryType = copy->dstMemoryType,
        .dstHost = copy->dstHost,
        .dstDevice = copy->dstDevice,
        .dstPitch = copy->dstPitch,
        .WidthInBytes = copy->WidthInBytes,
        .Height = copy->Height,
        .Depth = 1,
    };
}

hipError_t api_hipMemcpyParam2D(const hip_Memcpy2D *copy)
{
    return copy ? driver_copy(one_slice(copy), NULL, COMPLETE_FOR_HOST) : fail_null(copy);
}

hipError_t api_hipMemcpyParam2DAsync(const hip_Memcpy2D *copy, hipStream_t stream)
{
    return copy ? driver_copy(one_slice(copy), stream, COMPLETE_LATER) : fail_null(copy);
}

static hipError_t fill_window(struct window to, int value, struct extent extent, hipStream_t handle,
                              enum completion completion)
{
    struct stream *stream = NULL;
    struct strided box;
    hipError_t error = gate_resolve(handle, &stream);
    if (error || extent_is_empty(&extent))
        return error;
    error = locate(&to, &extent, "destination", &box);
    return error ? error : fill_box(stream, box, (uint8_t)value, extent, completion);
}

hipError_t api_hipMemset2D(void *to, size_t pitch, int value, size_t width, size_t height)
{
    return fill_window((struct window){to, pitch}, value, (struct extent){{width, height, 1}}, NULL,
                       COMPLETE_FOR_HOST);
}

hipError_t api_hipMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                                hipStream_t stream)
{
    return fill_window((struct window){to, pitch}, value, (struct extent){{width, height, 1}},
                       stream, COMPLETE_LATER);
}

hipError_t api_hipMemset3D(hipPitchedPtr to, int value, hipExtent extent)
{
    return fill_window(window_of(to, (hipPos){0}), value, extent_of(extent), NULL,
                       COMPLETE_FOR_HOST);
}

hipError_t api_hipMemset3DAsync(hipPitchedPtr to, int value, hipExtent extent, hipStream_t stream)
{
    return fill_window(window_of(to, (hipPos){0}), value, extent_of(extent), stream,
                       COMPLETE_LATER);
}
