#ifndef SIMGPU_KERNEL_NAME_H
#define SIMGPU_KERNEL_NAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether a descriptor is that of a copy or fill kernel built into ROCr. */
bool kernel_is_rocrs(unsigned gpu, uint64_t descriptor);

/* Writes `kernel "name"`, or failing that the kernel's address. Slow: for reports. */
void kernel_name(unsigned gpu, uint64_t descriptor, char *text, size_t size);

#endif
