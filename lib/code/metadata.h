/* What a code object says about its kernels. Loading only notes where each description starts; one
 * is read when its kernel is first asked for. All text points into the code object. */
#ifndef LIB_CODE_METADATA_H
#define LIB_CODE_METADATA_H

#include "lib/code/elf.h"
#include "lib/code/msgpack.h"

/* The most kernels in one code object. The largest real ones have tens of thousands. */
#define KERNEL_LIMIT (1 << 20)

struct kernel;

enum kernel_role {
    ROLE_NORMAL,
    ROLE_INIT,
    ROLE_FINI
};

struct kernel_entry {
    struct text name;
    struct bytes description;
    enum kernel_role role;
    struct kernel *kernel; /* the module sets this when the kernel is first used */
};

struct kernel_index {
    struct kernel_entry *entries; /* in the order of the file */
    uint32_t count;
    uint32_t mask;
    uint32_t *table;             /* by the name's hash: an entry's index plus one */
    struct bytes printf_formats; /* a MessagePack list, or nothing */
};

struct kernel_metadata {
    struct text symbol;
    uint32_t argument_bytes;
    uint32_t argument_alignment;
    uint32_t group_bytes;
    uint32_t private_bytes;
    uint32_t group_item_limit;
    uint32_t vector_registers;
    uint32_t scalar_registers;
    uint32_t has_dynamic_stack;
    uint32_t needs_whole_groups;
    uint32_t argument_count;
    struct msgpack arguments; /* positioned at the next argument's description */
};

struct argument_metadata {
    uint32_t offset;
    uint32_t size;
    struct text kind;
};

hipError_t kernel_index_init(struct kernel_index *index, const struct code_object *object);
void kernel_index_finish(struct kernel_index *index);
struct kernel_entry *kernel_index_find(const struct kernel_index *index, struct text name);

/* metadata_read_kernel and metadata_next_argument return false for a malformed description. */
bool metadata_read_kernel(const struct kernel_entry *entry, struct kernel_metadata *metadata);
bool metadata_next_argument(struct kernel_metadata *metadata, struct argument_metadata *argument);

#endif
