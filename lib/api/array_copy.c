/* The copies that are for arrays alone. Their widths and x offsets are in bytes. */
#include "lib/api.h"
#include "lib/api/enqueue.h"
#include "lib/copy/pitched_view.h"

static hipError_t copy_views(struct pitched_view to, struct pitched_view from, size_t width,
                             size_t height, hipMemcpyKind kind, hipStream_t stream,
                             enum completion completion)
{
    struct copy_request request;
    hipError_t error =
        pitched_view_copy(&to, &from, (struct extent){{width, height, 1}}, kind, &request);
    return error ? error : enqueue_copy(stream, &request, completion);
}

/* Stock HIP checks both sides of a 2D copy, and its kind, even if the copy is empty. */
static hipError_t view_rectangle(hipArray_const_t array, size_t x, size_t y, size_t width,
                                 size_t height, const char *role, struct pitched_view *view)
{
    *view = (struct pitched_view){.position = {x, y, 0}};
    hipError_t error = array_resolve(array, hipErrorInvalidHandle, &view->array);
    return error ? error
                 : pitched_view_check_array(view, &(struct extent){{width, height, 1}}, role);
}

static hipError_t view_rows(const void *base, size_t pitch, size_t width, const char *role,
                            struct pitched_view *view)
{
    *view = (struct pitched_view){base, pitch};
    if (!base)
        return fail(hipErrorInvalidValue, "the %s is null", role);
    return pitch > 0 && pitch >= width
               ? hipSuccess
               : fail(hipErrorInvalidPitchValue, "the %s's pitch is %zu, for rows of %zu bytes",
                      role, pitch, width);
}

static hipError_t copy_2d_to_array(hipArray_t to, size_t x, size_t y, const void *from,
                                   size_t from_pitch, size_t width, size_t height,
                                   hipMemcpyKind kind, hipStream_t stream,
                                   enum completion completion)
{
    struct pitched_view array;
    struct pitched_view rows;
    hipError_t error = copy_check_kind(kind);
    if (!error)
        error = view_rows(from, from_pitch, width, "source", &rows);
    if (!error)
        error = view_rectangle(to, x, y, width, height, "destination", &array);
    return error ? error : copy_views(array, rows, width, height, kind, stream, completion);
}

hipError_t api_hipMemcpy2DToArray(hipArray_t to, size_t x, size_t y, const void *from,
                                  size_t from_pitch, size_t width, size_t height,
                                  hipMemcpyKind kind, hipStream_t default_stream)
{
    return copy_2d_to_array(to, x, y, from, from_pitch, width, height, kind, default_stream,
                            COMPLETE_FOR_HOST);
}

hipError_t api_hipMemcpy2DToArrayAsync(hipArray_t to, size_t x, size_t y, const void *from,
                                       size_t from_pitch, size_t width, size_t height,
                                       hipMemcpyKind kind, hipStream_t stream)
{
    return copy_2d_to_array(to, x, y, from, from_pitch, width, height, kind, stream,
                            COMPLETE_LATER);
}

static hipError_t copy_2d_from_array(void *to, size_t to_pitch, hipArray_const_t from, size_t x,
                                     size_t y, size_t width, size_t height, hipMemcpyKind kind,
                                     hipStream_t stream, enum completion completion)
{
    struct pitched_view array;
    struct pitched_view rows;
    hipError_t error = copy_check_kind(kind);
    if (!error)
        error = view_rectangle(from, x, y, width, height, "source", &array);
    if (!error)
        error = view_rows(to, to_pitch, width, "destination", &rows);
    return error ? error : copy_views(rows, array, width, height, kind, stream, completion);
}

hipError_t api_hipMemcpy2DFromArray(void *to, size_t to_pitch, hipArray_const_t from, size_t x,
                                    size_t y, size_t width, size_t height, hipMemcpyKind kind,
                                    hipStream_t default_stream)
{
    return copy_2d_from_array(to, to_pitch, from, x, y, width, height, kind, default_stream,
                              COMPLETE_FOR_HOST);
}

hipError_t api_hipMemcpy2DFromArrayAsync(void *to, size_t to_pitch, hipArray_const_t from, size_t x,
                                         size_t y, size_t width, size_t height, hipMemcpyKind kind,
                                         hipStream_t stream)
{
    return copy_2d_from_array(to, to_pitch, from, x, y, width, height, kind, stream,
                              COMPLETE_LATER);
}

hipError_t api_hipMemcpy2DArrayToArray(hipArray_t to, size_t to_x, size_t to_y,
                                       hipArray_const_t from, size_t from_x, size_t from_y,
                                       size_t width, size_t height, hipMemcpyKind kind)
{
    struct pitched_view destination;
    struct pitched_view source;
    hipError_t error = copy_check_kind(kind);
    if (!error)
        error = view_rectangle(from, from_x, from_y, width, height, "source", &source);
    if (!error)
        error = view_rectangle(to, to_x, to_y, width, height, "destination", &destination);
    return error ? error
                 : copy_views(destination, source, width, height, kind, NULL, COMPLETE_FOR_HOST);
}

/* The bytes run on from the end of one row into the next, so they make up to three rectangles. */
static hipError_t copy_through_rows(bool writes_array, hipArray_const_t handle, size_t x, size_t y,
                                    const void *memory, size_t size, hipMemcpyKind kind,
                                    hipStream_t stream)
{
    const struct array *array = NULL;
    hipError_t error = array_resolve(handle, hipErrorInvalidValue, &array);
    if (error || size == 0)
        return error;
    size_t element = array->blit.element_bytes;
    size_t row = array->extent.width * element;
    size_t rows = max_u64(array->extent.height, 1);
    if (x >= row || y >= rows || size > (rows - y) * row - x)
        return fail(hipErrorInvalidValue,
                    "%zu bytes from byte %zu of row %zu do not fit %zu rows of %zu bytes", size, x,
                    y, rows, row);
    if (x % element || size % element)
        return fail(hipErrorInvalidValue, "%zu bytes from byte %zu split an element of %zu bytes",
                    size, x, element);
    struct range whole;
    error = range_resolve(memory, size, writes_array ? "source" : "destination", &whole);
    for (size_t done = 0; done < size && !error; x = 0) {
        size_t width = min_u64(size - done, row - x);
        size_t height = width == row ? (size - done) / row : 1;
        struct pitched_view in_array = {.position = {x, y, 0}, .array = array};
        struct pitched_view in_memory = {(const uint8_t *)memory + done, width};
        error = copy_views(writes_array ? in_array : in_memory, writes_array ? in_memory : in_array,
                           width, height, kind, stream, COMPLETE_FOR_HOST);
        done += width * height;
        y += height;
    }
    return error;
}

hipError_t api_hipMemcpyToArray(hipArray_t to, size_t x, size_t y, const void *from, size_t size,
                                hipMemcpyKind kind)
{
    return copy_through_rows(true, to, x, y, from, size, kind, NULL);
}

hipError_t api_hipMemcpyFromArray(void *to, hipArray_const_t from, size_t x, size_t y, size_t size,
                                  hipMemcpyKind kind, hipStream_t default_stream)
{
    return copy_through_rows(false, from, x, y, to, size, kind, default_stream);
}

/* One side of a copy within an array's first row. */
struct row_side {
    hipArray_const_t array;
    size_t offset;
    const void *memory; /* if there is no array */
};

static hipError_t view_row(struct row_side side, size_t size, struct pitched_view *view)
{
    *view = (struct pitched_view){side.memory, size, .position = {side.offset}};
    return side.array ? array_resolve(side.array, hipErrorInvalidValue, &view->array) : hipSuccess;
}

static hipError_t copy_row(struct row_side to, struct row_side from, size_t size,
                           hipMemcpyKind kind, hipStream_t stream, enum completion completion)
{
    struct pitched_view destination;
    struct pitched_view source;
    hipError_t error = view_row(to, size, &destination);
    if (!error)
        error = view_row(from, size, &source);
    return error ? error : copy_views(destination, source, size, 1, kind, stream, completion);
}

hipError_t api_hipMemcpyHtoA(hipArray_t to, size_t to_offset, const void *from, size_t size)
{
    return copy_row((struct row_side){to, to_offset}, (struct row_side){.memory = from}, size,
                    hipMemcpyHostToDevice, NULL, COMPLETE_FOR_HOST);
}

hipError_t api_hipMemcpyHtoAAsync(hipArray_t to, size_t to_offset, const void *from, size_t size,
                                  hipStream_t stream)
{
    return copy_row((struct row_side){to, to_offset}, (struct row_side){.memory = from}, size,
                    hipMemcpyHostToDevice, stream, COMPLETE_LATER);
}

hipError_t api_hipMemcpyAtoH(void *to, hipArray_t from, size_t from_offset, size_t size)
{
    return copy_row((struct row_side){.memory = to}, (struct row_side){from, from_offset}, size,
                    hipMemcpyDeviceToHost, NULL, COMPLETE_FOR_HOST);
}

hipError_t api_hipMemcpyAtoHAsync(void *to, hipArray_t from, size_t from_offset, size_t size,
                                  hipStream_t stream)
{
    return copy_row((struct row_side){.memory = to}, (struct row_side){from, from_offset}, size,
                    hipMemcpyDeviceToHost, stream, COMPLETE_LATER);
}

hipError_t api_hipMemcpyDtoA(hipArray_t to, size_t to_offset, hipDeviceptr_t from, size_t size)
{
    return copy_row((struct row_side){to, to_offset}, (struct row_side){.memory = from}, size,
                    hipMemcpyDeviceToDevice, NULL, COMPLETE_FOR_HOST);
}

hipError_t api_hipMemcpyAtoD(hipDeviceptr_t to, hipArray_t from, size_t from_offset, size_t size)
{
    return copy_row((struct row_side){.memory = to}, (struct row_side){from, from_offset}, size,
                    hipMemcpyDeviceToDevice, NULL, COMPLETE_FOR_HOST);
}

hipError_t api_hipMemcpyAtoA(hipArray_t to, size_t to_offset, hipArray_t from, size_t from_offset,
                             size_t size)
{
    return copy_row((struct row_side){to, to_offset}, (struct row_side){from, from_offset}, size,
                    hipMemcpyDeviceToDevice, NULL, COMPLETE_FOR_HOST);
}
