/* One call's launches on several devices, which may wait for each other. */
#ifndef LIB_LAUNCH_MULTI_DEVICE_H
#define LIB_LAUNCH_MULTI_DEVICE_H

#include "lib/launch/launch.h"

struct device_launch {
    struct stream *stream;
    const struct kernel *kernel;
    struct launch launch;
    struct grid_sync sync;
};

/* The launches are on different devices, and all are checked before any is made. Unless `flags` say
 * otherwise, each follows the earlier work of all the streams, and precedes their later work. */
hipError_t launch_on_devices(struct device_launch *launches, size_t count, bool is_cooperative,
                             uint32_t flags);

#endif
