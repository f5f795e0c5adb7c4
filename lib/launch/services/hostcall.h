/* Hostcall: a wave takes a packet from a free stack in host memory, pushes it onto a ready stack,
 * rings a signal and spins until a host thread has answered. */
#ifndef LIB_LAUNCH_SERVICES_HOSTCALL_H
#define LIB_LAUNCH_SERVICES_HOSTCALL_H

#include "base/hsa/agent.h"

/* Makes the GPU's buffer and has it served from then on. The caller serialises calls. */
hipError_t hostcall_create(const struct agent *agent, void **buffer);

#endif
