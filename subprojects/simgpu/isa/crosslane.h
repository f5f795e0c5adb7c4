/* DPP, by which a vector instruction reads its first source from other lanes. */
#ifndef SIMGPU_ISA_CROSSLANE_H
#define SIMGPU_ISA_CROSSLANE_H

#include "instruction.h"

/* Once in the process, before the others. */
void isa_dpp_init(void);

bool isa_dpp_control_is_valid(uint32_t control);

/* Fills `plane_count` planes of `to`, and returns which of the active lanes take part. */
uint64_t isa_dpp_gather(const struct alu_modifiers *alu, uint64_t active, const uint32_t *from,
                        size_t plane_count, uint32_t *to);

#endif
