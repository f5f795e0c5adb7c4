/* How much of a GPU's own memory is free, counting what other processes hold. */
#ifndef BASE_HSA_VRAM_H
#define BASE_HSA_VRAM_H

#include "base/hsa/agent.h"

hipError_t vram_available(const struct agent *agent, size_t *bytes);

#endif
