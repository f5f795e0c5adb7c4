/* Launches whose blocks wait for each other, on one device or across several. */
#ifndef LIB_COOPERATIVE_H
#define LIB_COOPERATIVE_H

#include "lib/launch.h"

/* For a grid that is on its own. The launch need not be valid. */
struct grid_sync grid_sync_of(const struct launch *launch);

/* Checks that the whole grid of a valid launch fits the device, and makes its dispatch cooperative.
 */
hipError_t cooperative_lower(const struct device *device, const struct kernel *kernel,
                             const struct launch *launch, struct operation *operation);

struct device_launch {
    struct stream *stream;
    const struct kernel *kernel;
    struct launch launch;
    struct grid_sync sync;
};

/* Each is on another device. All are checked before any is made. Unless `flags` say otherwise,
 * every one follows the earlier work of all the streams, and precedes their later work. */
hipError_t launch_on_devices(struct device_launch *launches, size_t count, bool is_cooperative,
                             uint32_t flags);

#endif
