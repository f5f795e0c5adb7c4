/* printf of kernels built with -mprintf-kind=buffered, which needs no PCIe atomics. Work-items
 * append records to a buffer, and the host prints them when the kernel has ended. */
#ifndef LIB_LAUNCH_SERVICES_BUFFERED_PRINTF_H
#define LIB_LAUNCH_SERVICES_BUFFERED_PRINTF_H

#include "lib/launch/launch.h"

/* Gives the launch a buffer and, as stock HIP does, waits for it. */
hipError_t buffered_printf_launch(struct stream *stream, const struct kernel *kernel,
                                  const struct launch *launch);

#endif
