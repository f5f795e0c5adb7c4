/* A kernel of a loaded module: all that a launch needs, worked out once. */
#ifndef LIB_KERNEL_H
#define LIB_KERNEL_H

#include "base/hsa/executable.h"
#include "lib/code/arguments.h"

#include <aquila/hip/types.h>

struct kernel {
    struct argument_layout layout;
    uint64_t object;
    uint32_t device;
    uint32_t group_bytes;
    uint32_t private_bytes;
    uint32_t group_item_limit;
    uint32_t vector_registers;
    uint32_t scalar_registers;
    bool has_dynamic_stack;
    bool needs_whole_groups;
    hipFunction_t handle;
    char name[];
};

hipError_t kernel_create(const struct kernel_entry *entry, const struct executable *executable,
                         struct kernel **kernel);

/* Accepts NULL. */
void kernel_destroy(struct kernel *kernel);

hipError_t kernel_resolve(hipFunction_t handle, const struct kernel **kernel);

#endif
