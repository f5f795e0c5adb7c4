/* Running a dispatch packet on the interpreter. */
#ifndef SIMGPU_CHIP_DISPATCH_H
#define SIMGPU_CHIP_DISPATCH_H

#include <stdbool.h>

#include "chip/work.h"
#include "isa.h"
#include "memory/vm.h"

/* Gets the queue's scratch memory from ROCr. Until this is true, the packet cannot launch. */
bool scratch_is_ready(const struct work *work);

/* Returns scratch memory that ROCr lent for one dispatch. */
void scratch_after_dispatch(const struct work *work);

/* Runs the kernel for a while. An error has been raised by the time that it is returned. */
enum isa_status dispatch_step(struct work *work);

/* Frees the decoded code of a region. */
void dispatch_drop_code(unsigned gpu, const struct region *region);

void dispatch_forget(void);

#endif
