#include "lib/code/arguments.h"

#include "aql/operation.h"
#include "base/log.h"

#include <stdlib.h>

_Static_assert(offsetof(struct hidden_arguments, dynamic_lds_size) == 120,
               "the layout of version 5");

#define FIELD(member) \
    offsetof(struct hidden_arguments, member), sizeof(((struct hidden_arguments *)0)->member)

/* The hidden arguments that get a value, without their "hidden_" prefix. Any other is zero. */
static const struct hidden_kind {
    const char *name;
    uint16_t offset;
    uint16_t size;
    uint32_t service;
} hidden_kinds[] = {
    {"block_count_x", FIELD(block_count[0]), 0},
    {"block_count_y", FIELD(block_count[1]), 0},
    {"block_count_z", FIELD(block_count[2]), 0},
    {"group_size_x", FIELD(group_size[0]), 0},
    {"group_size_y", FIELD(group_size[1]), 0},
    {"group_size_z", FIELD(group_size[2]), 0},
    {"remainder_x", FIELD(remainder[0]), 0},
    {"remainder_y", FIELD(remainder[1]), 0},
    {"remainder_z", FIELD(remainder[2]), 0},
    {"grid_dims", FIELD(grid_dims), 0},
    {"printf_buffer", FIELD(printf_buffer), SERVICE_BUFFERED_PRINTF},
    {"hostcall_buffer", FIELD(hostcall_buffer), SERVICE_HOSTCALL},
    {"multigrid_sync_arg", FIELD(multigrid_sync), 0},
    {"heap_v1", FIELD(heap), SERVICE_HEAP},
    {"dynamic_lds_size", FIELD(dynamic_lds_size), 0},
};

/* Extends the latest run if this argument is as far from it in the kernel's layout as in ours.
 * Arguments come in ascending order, so the bytes between the two are zeros. */
static void add_run(struct argument_layout *layout, const struct hidden_kind *kind, uint32_t offset)
{
    struct hidden_run *last = layout->run_count ? &layout->runs[layout->run_count - 1] : NULL;
    if (last && kind->offset > last->from &&
        offset - last->to == (uint32_t)(kind->offset - last->from))
        last->size = (uint16_t)(kind->offset + kind->size - last->from);
    else
        layout->runs[layout->run_count++] = (struct hidden_run){offset, kind->offset, kind->size};
    layout->services |= kind->service;
}

static bool add_hidden(struct argument_layout *layout, const struct argument_metadata *argument)
{
    layout->explicit_bytes = (uint32_t)min_u64(layout->explicit_bytes, argument->offset);
    if (text_equals(argument->kind, "queue_ptr")) {
        layout->queue_offset = argument->offset;
        return argument->size == sizeof(uint64_t);
    }
    for (size_t i = 0; i < ARRAY_LENGTH(hidden_kinds); i++) {
        if (text_equals(argument->kind, hidden_kinds[i].name)) {
            add_run(layout, &hidden_kinds[i], argument->offset);
            return argument->size == hidden_kinds[i].size;
        }
    }
    return true;
}

static bool has_whole_block(const struct argument_layout *layout)
{
    return layout->run_count == 1 && layout->runs[0].from == 0 &&
           layout->runs[0].to == layout->explicit_bytes &&
           layout->explicit_bytes % _Alignof(struct hidden_arguments) == 0 &&
           layout->bytes - layout->explicit_bytes == HIDDEN_BLOCK_BYTES;
}

static enum parameter_kind kind_of(const struct argument_metadata *argument)
{
    if (text_equals(argument->kind, "by_value"))
        return PARAMETER_BY_VALUE;
    return text_equals(argument->kind, "global_buffer") ? PARAMETER_GLOBAL_BUFFER : PARAMETER_OTHER;
}

static hipError_t read_arguments(struct argument_layout *layout, struct kernel_metadata *metadata)
{
    for (uint32_t i = 0; i < metadata->argument_count; i++) {
        struct argument_metadata argument;
        bool sound = metadata_next_argument(metadata, &argument) &&
                     (uint64_t)argument.offset + argument.size <= layout->bytes;
        if (sound && text_take_prefix(&argument.kind, "hidden_"))
            sound = add_hidden(layout, &argument);
        else if (text_equals(argument.kind, "dynamic_shared_pointer"))
            return fail(hipErrorNotSupported,
                        "argument %u is an OpenCL __local pointer, which HIP cannot pass", i);
        else if (sound && argument.offset + argument.size <= layout->explicit_bytes)
            layout->parameters[layout->parameter_count++] =
                (struct parameter){argument.offset, argument.size, kind_of(&argument)};
        else
            sound = false;
        if (!sound)
            return fail(hipErrorInvalidImage,
                        "the metadata of argument %u is malformed; rebuild the code object", i);
    }
    layout->has_whole_block = has_whole_block(layout);
    return hipSuccess;
}

hipError_t argument_layout_init(struct argument_layout *layout, struct kernel_metadata *metadata)
{
    uint32_t alignment = metadata->argument_alignment;
    *layout = (struct argument_layout){.bytes = metadata->argument_bytes,
                                       .alignment = alignment,
                                       .explicit_bytes = metadata->argument_bytes,
                                       .queue_offset = NO_OFFSET};
    if (layout->bytes > KERNARG_LIMIT)
        return fail(hipErrorInvalidValue,
                    "its arguments take %u bytes, and the limit is %zu; pass large ones by pointer",
                    layout->bytes, KERNARG_LIMIT);
    if (alignment > KERNARG_LIMIT || (alignment & (alignment - 1)) != 0 ||
        metadata->argument_count > KERNARG_LIMIT)
        return fail(hipErrorInvalidImage, "its metadata is malformed; rebuild the code object");

    layout->parameters = calloc(metadata->argument_count + 1, sizeof(layout->parameters[0]));
    layout->runs = calloc(metadata->argument_count + 1, sizeof(layout->runs[0]));
    hipError_t error = layout->parameters && layout->runs ? read_arguments(layout, metadata)
                                                          : fail_no_host_memory();
    if (error)
        argument_layout_finish(layout);
    return error;
}

void argument_layout_finish(struct argument_layout *layout)
{
    free(layout->parameters);
    free(layout->runs);
    *layout = (struct argument_layout){0};
}

bool arguments_pack_each(const struct argument_layout *layout, void *const *pointers,
                         uint8_t *buffer)
{
    for (uint32_t i = 0; i < layout->parameter_count; i++) {
        struct parameter parameter = layout->parameters[i];
        if (UNLIKELY(!pointers[i]))
            return false;
        /* The usual sizes become single moves. */
        if (parameter.size == sizeof(uint64_t))
            memcpy(buffer + parameter.offset, pointers[i], sizeof(uint64_t));
        else if (parameter.size == sizeof(uint32_t))
            memcpy(buffer + parameter.offset, pointers[i], sizeof(uint32_t));
        else
            memcpy(buffer + parameter.offset, pointers[i], parameter.size);
    }
    return true;
}

/* Assembly kernels may declare trailing padding that their callers leave out. */
void arguments_pack_block(const struct argument_layout *layout, const void *block, size_t size,
                          uint8_t *buffer)
{
    size = min_u64(size, layout->explicit_bytes);
    if (size > 0)
        memcpy(buffer, block, size);
    memset(buffer + size, 0, layout->explicit_bytes - size);
}

void arguments_pack_hidden(const struct argument_layout *layout,
                           const struct hidden_arguments *hidden, uint8_t *buffer)
{
    memset(buffer + layout->explicit_bytes, 0, layout->bytes - layout->explicit_bytes);
    for (uint32_t i = 0; i < layout->run_count; i++)
        memcpy(buffer + layout->runs[i].to, (const uint8_t *)hidden + layout->runs[i].from,
               layout->runs[i].size);
}
