/* A code object, loaded onto one GPU by ROCr. */
#ifndef BASE_HSA_EXECUTABLE_H
#define BASE_HSA_EXECUTABLE_H

#include "base/bytes.h"
#include "base/hsa/agent.h"

struct executable {
    const struct agent *agent;
    hsa_executable_t handle;
    hsa_code_object_reader_t reader;
};

/* ROCr trusts the ELF, so check it first. It must outlive the executable, as debuggers read it. */
hipError_t executable_load(struct executable *executable, const struct agent *agent,
                           struct bytes elf);

/* Nothing may still run its code. Accepts a zeroed executable. */
void executable_unload(struct executable *executable);

/* `symbol` ends in ".kd". */
bool executable_find_kernel(const struct executable *executable, const char *symbol,
                            uint64_t *kernel_object);
bool executable_find_variable(const struct executable *executable, const char *name,
                              uintptr_t *address, size_t *size);

/* It runs under a lock of ROCr's, and must not use the executable. */
typedef hipError_t variable_visitor(void *context, struct text name);

/* Stops at the first failure, and returns it. */
hipError_t executable_visit_variables(const struct executable *executable,
                                      variable_visitor *visitor, void *context);

/* Set at start-up. Called when a load is out of device memory, with a count that starts at zero;
 * says whether to try again. */
extern bool (*executable_make_room)(const struct agent *agent, uint32_t *rounds);

#endif
