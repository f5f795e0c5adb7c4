/* Launches whose blocks wait for each other. */
#ifndef LIB_LAUNCH_COOPERATIVE_H
#define LIB_LAUNCH_COOPERATIVE_H

#include "lib/launch/launch.h"

/* The synchronisation record of a grid on one device. The launch need not have been checked. */
struct grid_sync grid_sync_of(const struct launch *launch);

/* Checks that a valid launch's whole grid can be resident, and makes its dispatch cooperative. */
hipError_t cooperative_lower(const struct device *device, const struct kernel *kernel,
                             const struct launch *launch, struct operation *operation);

#endif
