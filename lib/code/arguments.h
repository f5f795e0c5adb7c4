/* The layout of a kernel's arguments, which is worked out once from its metadata, and the calls
 * that pack them for a launch. */
#ifndef LIB_CODE_ARGUMENTS_H
#define LIB_CODE_ARGUMENTS_H

#include "lib/code/metadata.h"

#include <string.h>

/* Laid out as in code objects of version 5 and 6, so that most kernels take it in one copy. */
struct __attribute__((may_alias)) hidden_arguments {
    uint32_t block_count[3];
    uint16_t group_size[3];
    uint16_t remainder[3];
    uint64_t reserved[2];
    uint64_t global_offset[3];
    uint16_t grid_dims;
    uint16_t padding[3];
    uint64_t printf_buffer;
    uint64_t hostcall_buffer;
    uint64_t multigrid_sync;
    uint64_t heap;
    uint64_t default_queue;
    uint64_t completion_action;
    uint32_t dynamic_lds_size;
    uint32_t tail_padding;
};

#define HIDDEN_BLOCK_BYTES 256

/* The services that a kernel may use, as its hidden arguments show. */
enum service {
    SERVICE_HOSTCALL = 1,
    SERVICE_HEAP = 2,
    SERVICE_BUFFERED_PRINTF = 4
};

/* The metadata's `.value_kind`. */
enum parameter_kind {
    PARAMETER_BY_VALUE,      /* a structure may hold pointers, which the metadata does not show */
    PARAMETER_GLOBAL_BUFFER, /* a pointer */
    PARAMETER_OTHER          /* OpenCL's images, samplers, pipes and queues */
};

struct parameter {
    uint32_t offset;
    uint32_t size;
    enum parameter_kind kind;
};

/* A range of struct hidden_arguments, and the offset in the kernel's arguments that it is copied
 * to. */
struct hidden_run {
    uint32_t to;
    uint16_t from; /* in struct hidden_arguments */
    uint16_t size;
};

struct argument_layout {
    uint32_t bytes;
    uint32_t alignment;
    uint32_t explicit_bytes; /* where the hidden arguments start */
    uint32_t queue_offset;
    uint32_t services;
    uint32_t parameter_count;
    uint32_t run_count;
    bool has_whole_block; /* its hidden arguments are version 5's, so they are made in place */
    struct parameter *parameters;
    struct hidden_run *runs;
};

/* A failure's message reads on from "cannot use kernel X: ". */
hipError_t argument_layout_init(struct argument_layout *layout, struct kernel_metadata *metadata);
void argument_layout_finish(struct argument_layout *layout);

/* Packs one argument from each pointer. `buffer` has `layout->bytes`, and is aligned to 8. False if
 * a pointer is null. */
bool arguments_pack_each(const struct argument_layout *layout, void *const *pointers,
                         uint8_t *buffer);

/* Packs arguments that the program has laid out itself. */
void arguments_pack_block(const struct argument_layout *layout, const void *block, size_t size,
                          uint8_t *buffer);

/* Returns zeroed hidden arguments to fill in. They lie in `buffer` if the kernel has version 5's
 * layout, and otherwise in `apart`. */
static inline struct hidden_arguments *arguments_begin_hidden(const struct argument_layout *layout,
                                                              uint8_t *buffer,
                                                              struct hidden_arguments *apart)
{
    if (!layout->has_whole_block)
        return memset(apart, 0, sizeof(*apart));
    /* One memset of the whole block would compile to a string instruction that is slow to start. */
    uint8_t *block = buffer + layout->explicit_bytes;
    for (size_t offset = 0; offset < HIDDEN_BLOCK_BYTES; offset += CACHE_LINE)
        memset(block + offset, 0, CACHE_LINE);
    return (struct hidden_arguments *)block;
}

/* Copies hidden arguments that arguments_begin_hidden put in `apart` to their places in
 * `buffer`. */
void arguments_pack_hidden(const struct argument_layout *layout,
                           const struct hidden_arguments *hidden, uint8_t *buffer);

#endif
