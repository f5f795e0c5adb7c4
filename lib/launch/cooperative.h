/* Launches whose blocks wait for each other. */
#ifndef LIB_LAUNCH_COOPERATIVE_H
#define LIB_LAUNCH_COOPERATIVE_H

#include "lib/launch/launch.h"

/* For a grid that is on its own. The launch need not be valid. */
struct grid_sync grid_sync_of(const struct launch *launch);

/* Checks that the whole grid of a valid launch fits the device, and makes its dispatch cooperative.
 */
hipError_t cooperative_lower(const struct device *device, const struct kernel *kernel,
                             const struct launch *launch, struct operation *operation);

#endif
