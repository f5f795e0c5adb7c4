#ifndef SIMGPU_KERNEL_NAME_H
#define SIMGPU_KERNEL_NAME_H

#include <stdbool.h>
#include <stdint.h>

/* Whether a descriptor is that of a copy or fill kernel built into ROCr. */
bool kernel_is_rocrs(unsigned gpu, uint64_t descriptor);

/* These are slow, for reports, and the caller frees what they return. */

/* As the code object has it, or NULL. */
char *kernel_symbol(unsigned gpu, uint64_t descriptor);

/* `kernel "name"`, or failing that the kernel's address. */
char *kernel_name(unsigned gpu, uint64_t descriptor);

#endif
