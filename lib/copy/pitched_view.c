#include "lib/copy/pitched_view.h"

#include "lib/abi/abi.h"
#include "lib/checks.h"

static bool fits(uint64_t position, uint64_t size, uint64_t room)
{
    return size <= room && position <= room - size;
}

hipError_t window_locate(const struct window *window, const struct extent *extent, const char *role,
                         struct strided *box)
{
    *box = (struct strided){.address = (uintptr_t)window->base, .row_pitch = window->pitch};
    if (extent_is_empty(extent))
        return hipSuccess;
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

static hipError_t copy_between(const struct window *to, const struct window *from,
                               struct extent extent, hipMemcpyKind kind,
                               struct copy_request *request)
{
    request->extent = extent;
    request->kind = kind;
    hipError_t error = window_locate(to, &extent, "destination", &request->to);
    return error ? error : window_locate(from, &extent, "source", &request->from);
}

static hipError_t check_pitches(size_t to_pitch, size_t to_width, size_t from_pitch,
                                size_t from_width)
{
    if (to_pitch < to_width || from_pitch < from_width)
        return fail(hipErrorInvalidPitchValue, "the %s's pitch is less than its width",
                    to_pitch < to_width ? "destination" : "source");
    return hipSuccess;
}

hipError_t window_copy_2d(struct window to, struct window from, size_t width, size_t height,
                          hipMemcpyKind kind, struct copy_request *request)
{
    hipError_t error = height ? check_pitches(to.pitch, width, from.pitch, width) : hipSuccess;
    return error ? error
                 : copy_between(&to, &from, (struct extent){{width, height, 1}}, kind, request);
}

static hipError_t refuse_array(void)
{
    return fail_loudly(hipErrorNotSupported, "copies to and from arrays are not supported");
}

hipError_t window_copy_3d(const hipMemcpy3DParms *copy, struct copy_request *request)
{
    if (!copy)
        return fail_null(copy);
    if ((copy->srcArray && copy->srcPtr.ptr) || (copy->dstArray && copy->dstPtr.ptr))
        return fail(hipErrorInvalidValue, "one side of the copy is both an array and a pointer");
    if (copy->srcArray || copy->dstArray)
        return refuse_array();
    struct window to = window_of(copy->dstPtr, copy->dstPos);
    struct window from = window_of(copy->srcPtr, copy->srcPos);
    hipError_t error = check_pitches(to.pitch, copy->dstPtr.xsize, from.pitch, copy->srcPtr.xsize);
    return error ? error : copy_between(&to, &from, extent_of(copy->extent), copy->kind, request);
}

/* In the driver's spelling the type picks the pointer, and a zero pitch or height is the least that
 * will do. */
static hipError_t complete_window(struct window *window, const struct extent *extent,
                                  hipMemoryType type, const void *on_host, const void *array)
{
    if (type == abi.array_memory_type)
        return array ? refuse_array() : fail_null(array);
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

hipError_t window_copy_of_driver(const HIP_MEMCPY3D *copy, struct copy_request *request)
{
    struct extent extent = {{copy->WidthInBytes, copy->Height, copy->Depth}};
    struct window to = {copy->dstDevice,
                        copy->dstPitch,
                        copy->dstHeight,
                        {copy->dstXInBytes, copy->dstY, copy->dstZ}};
    struct window from = {copy->srcDevice,
                          copy->srcPitch,
                          copy->srcHeight,
                          {copy->srcXInBytes, copy->srcY, copy->srcZ}};
    hipError_t error =
        complete_window(&to, &extent, copy->dstMemoryType, copy->dstHost, copy->dstArray);
    if (!error)
        error = complete_window(&from, &extent, copy->srcMemoryType, copy->srcHost, copy->srcArray);
    bool names_device = copy->dstMemoryType == abi.device_memory_type ||
                        copy->srcMemoryType == abi.device_memory_type;
    return error ? error
                 : copy_between(&to, &from, extent,
                                names_device ? hipMemcpyDeviceToDevice : hipMemcpyDefault, request);
}
