#include "lib/value.h"

#include "graph/gate.h"
#include "lib/api.h"
#include "lib/api/checks.h"

static hipError_t resolve(hipStream_t handle, const void *pointer, size_t size,
                          struct stream **stream, struct word *word)
{
    word->size = size;
    hipError_t error = range_resolve(pointer, size, "word", &word->range);
    if (!error)
        error = gate_resolve(handle, stream);
    if (error)
        return error;
    if (!word->range.is_known)
        return fail(hipErrorInvalidValue, "%p was not allocated or registered by HIP", pointer);
    if ((uintptr_t)pointer % size != 0)
        return fail(hipErrorInvalidValue, "%p is not aligned to %zu bytes", pointer, size);
    return range_share(&word->range, device_of(*stream)->agent);
}

static hipError_t wait_for_word(hipStream_t handle, const void *pointer, size_t size,
                                struct word_condition condition)
{
    if (condition.test > hipStreamWaitValueNor)
        return fail(hipErrorInvalidValue, "0x%x is not a condition to wait for", condition.test);
    struct stream *stream = NULL;
    struct word word;
    hipError_t error = resolve(handle, pointer, size, &stream, &word);
    return error ? error : value_wait(stream, &word, condition);
}

static hipError_t write_word(hipStream_t handle, const void *pointer, size_t size, uint64_t value)
{
    struct stream *stream = NULL;
    struct word word;
    hipError_t error = resolve(handle, pointer, size, &stream, &word);
    return error ? error : value_write(stream, &word, value);
}

hipError_t api_hipStreamWaitValue32(hipStream_t stream, void *pointer, uint32_t value,
                                    unsigned int flags, uint32_t mask)
{
    return wait_for_word(stream, pointer, sizeof(value),
                         (struct word_condition){flags, value, mask});
}

hipError_t api_hipStreamWaitValue64(hipStream_t stream, void *pointer, uint64_t value,
                                    unsigned int flags, uint64_t mask)
{
    return wait_for_word(stream, pointer, sizeof(value),
                         (struct word_condition){flags, value, mask});
}

/* HIP reserves the flags of a write, and ignores them. */
hipError_t api_hipStreamWriteValue32(hipStream_t stream, void *pointer, uint32_t value,
                                     unsigned int flags)
{
    (void)flags;
    return write_word(stream, pointer, sizeof(value), value);
}

hipError_t api_hipStreamWriteValue64(hipStream_t stream, void *pointer, uint64_t value,
                                     unsigned int flags)
{
    (void)flags;
    return write_word(stream, pointer, sizeof(value), value);
}
