/* What the driver knows of a GPU's own memory, counting what other processes hold. */
#ifndef BASE_HSA_VRAM_H
#define BASE_HSA_VRAM_H

#include "base/hsa/agent.h"

hipError_t vram_available(const struct agent *agent, size_t *bytes);

/* How often a reset has wiped the GPU's memory since the driver was loaded. False if the driver
 * does not say. */
bool vram_loss_count(const struct agent *agent, uint32_t *count);

#endif
