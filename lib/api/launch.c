#include "lib/api.h"
#include "lib/api/enqueue.h"
#include "lib/checks.h"
#include "lib/launch/cooperative.h"
#include "lib/module/fat_binary.h"

#include <stdlib.h>

/* `<<<>>>` pushes its configuration before it evaluates the arguments, which may launch too. */
enum {
    CONFIGURATION_DEPTH = 16
};

static _Thread_local struct {
    uint32_t depth;
    struct configuration {
        dim3 grid;
        dim3 block;
        size_t shared_bytes;
        hipStream_t stream;
    } stack[CONFIGURATION_DEPTH];
    /* From hipSetupArgument. A stub sets them all just before it launches, so they never nest. */
    uint8_t *arguments;
    size_t argument_bytes;
} pending;

hipError_t api___hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                          hipStream_t stream)
{
    /* A push has no pop when an argument throws, so the stack wraps instead of filling up. */
    pending.stack[pending.depth++ % CONFIGURATION_DEPTH] =
        (struct configuration){grid, block, shared_bytes, stream};
    return hipSuccess;
}

hipError_t api___hipPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                         hipStream_t *stream)
{
    /* Stubs ignore the result, so with nothing pushed they get a grid that no launch accepts. */
    static const struct configuration none;
    bool pushed = pending.depth > 0;
    const struct configuration *top =
        pushed ? &pending.stack[--pending.depth % CONFIGURATION_DEPTH] : &none;
    *grid = top->grid;
    *block = top->block;
    *shared_bytes = top->shared_bytes;
    *stream = top->stream;
    return pushed ? hipSuccess : hipErrorMissingConfiguration;
}

static ALWAYS_INLINE hipError_t launch_stub(const void *stub, hipStream_t handle,
                                            struct launch *launch)
{
    launch->stub = stub;
    struct stream *stream = NULL;
    const struct kernel *kernel = NULL;
    hipError_t error = gate_resolve(handle, &stream);
    if (LIKELY(!error))
        error = fat_binary_find_kernel(stub, device_of(stream), &kernel);
    return error ? error : enqueue_launch(stream, kernel, launch);
}

/* hipExtAnyOrderLaunch only permits an overlap, which MI GPUs do not make within a queue. */
static hipError_t add_extensions(struct launch *launch, hipEvent_t start, hipEvent_t stop,
                                 uint32_t flags)
{
    hipError_t error = check_flags(flags, hipExtAnyOrderLaunch);
    if (!error && start)
        error = event_resolve(start, &launch->start);
    return !error && stop ? event_resolve(stop, &launch->stop) : error;
}

hipError_t api_hipLaunchKernel(const void *stub, dim3 grid, dim3 block, void **arguments,
                               size_t shared_bytes, hipStream_t stream)
{
    struct launch launch = launch_of_grid(grid, block, shared_bytes);
    launch.pointers = arguments;
    return launch_stub(stub, stream, &launch);
}

hipError_t api_hipExtLaunchKernel(const void *stub, dim3 grid, dim3 block, void **arguments,
                                  size_t shared_bytes, hipStream_t stream, hipEvent_t start,
                                  hipEvent_t stop, int flags)
{
    struct launch launch = launch_of_grid(grid, block, shared_bytes);
    launch.pointers = arguments;
    hipError_t error = add_extensions(&launch, start, stop, (uint32_t)flags);
    return error ? error : launch_stub(stub, stream, &launch);
}

hipError_t api_hipModuleLaunchKernel(hipFunction_t function, unsigned int grid_x,
                                     unsigned int grid_y, unsigned int grid_z, unsigned int block_x,
                                     unsigned int block_y, unsigned int block_z,
                                     unsigned int shared_bytes, hipStream_t stream,
                                     void **arguments, void **extra)
{
    struct launch launch = launch_of_grid((dim3){grid_x, grid_y, grid_z},
                                          (dim3){block_x, block_y, block_z}, shared_bytes);
    launch.pointers = arguments;
    launch.extra = extra;
    return enqueue_function(function, stream, &launch);
}

hipError_t api_hipExtModuleLaunchKernel(hipFunction_t function, uint32_t items_x, uint32_t items_y,
                                        uint32_t items_z, uint32_t block_x, uint32_t block_y,
                                        uint32_t block_z, size_t shared_bytes, hipStream_t stream,
                                        void **arguments, void **extra, hipEvent_t start,
                                        hipEvent_t stop, uint32_t flags)
{
    struct launch launch = {.items = {items_x, items_y, items_z},
                            .block = {block_x, block_y, block_z},
                            .shared_bytes = shared_bytes,
                            .pointers = arguments,
                            .extra = extra};
    hipError_t error = add_extensions(&launch, start, stop, flags);
    return error ? error : enqueue_function(function, stream, &launch);
}

hipError_t api_hipHccModuleLaunchKernel(hipFunction_t function, uint32_t items_x, uint32_t items_y,
                                        uint32_t items_z, uint32_t block_x, uint32_t block_y,
                                        uint32_t block_z, size_t shared_bytes, hipStream_t stream,
                                        void **arguments, void **extra, hipEvent_t start,
                                        hipEvent_t stop)
{
    return api_hipExtModuleLaunchKernel(function, items_x, items_y, items_z, block_x, block_y,
                                        block_z, shared_bytes, stream, arguments, extra, start,
                                        stop, 0);
}

hipError_t api_hipLaunchCooperativeKernel(const void *stub, dim3 grid, dim3 block, void **arguments,
                                          unsigned int shared_bytes, hipStream_t stream)
{
    struct launch launch = launch_of_grid(grid, block, shared_bytes);
    struct grid_sync sync = grid_sync_of(&launch);
    launch.pointers = arguments;
    launch.sync = &sync;
    return launch_stub(stub, stream, &launch);
}

hipError_t api_hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned int grid_x,
                                                unsigned int grid_y, unsigned int grid_z,
                                                unsigned int block_x, unsigned int block_y,
                                                unsigned int block_z, unsigned int shared_bytes,
                                                hipStream_t stream, void **arguments)
{
    struct launch launch = launch_of_grid((dim3){grid_x, grid_y, grid_z},
                                          (dim3){block_x, block_y, block_z}, shared_bytes);
    struct grid_sync sync = grid_sync_of(&launch);
    launch.pointers = arguments;
    launch.sync = &sync;
    return enqueue_function(function, stream, &launch);
}

hipError_t api_hipConfigureCall(dim3 grid, dim3 block, size_t shared_bytes, hipStream_t stream)
{
    return api___hipPushCallConfiguration(grid, block, shared_bytes, stream);
}

static hipError_t not_configured(void)
{
    return fail(hipErrorMissingConfiguration, "hipConfigureCall must come first");
}

hipError_t api_hipSetupArgument(const void *argument, size_t size, size_t offset)
{
    if (pending.depth == 0)
        return not_configured();
    if (!argument || size == 0 || offset > KERNARG_LIMIT || size > KERNARG_LIMIT - offset)
        return fail(hipErrorInvalidValue, "%zu bytes from %p cannot be an argument at offset %zu",
                    size, argument, offset);
    if (offset + size > pending.argument_bytes) {
        uint8_t *grown = realloc(pending.arguments, offset + size);
        if (!grown)
            return fail_no_host_memory();
        memset(grown + pending.argument_bytes, 0, offset + size - pending.argument_bytes);
        pending.arguments = grown;
        pending.argument_bytes = offset + size;
    }
    memcpy(pending.arguments + offset, argument, size);
    return hipSuccess;
}

hipError_t api_hipLaunchByPtr(const void *stub)
{
    struct configuration top;
    if (api___hipPopCallConfiguration(&top.grid, &top.block, &top.shared_bytes, &top.stream))
        return not_configured();
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, pending.arguments,
                     HIP_LAUNCH_PARAM_BUFFER_SIZE, &pending.argument_bytes, HIP_LAUNCH_PARAM_END};
    struct launch launch = launch_of_grid(top.grid, top.block, top.shared_bytes);
    launch.extra = extra;
    hipError_t error = launch_stub(stub, top.stream, &launch);
    free(pending.arguments);
    pending.arguments = NULL;
    pending.argument_bytes = 0;
    return error;
}
