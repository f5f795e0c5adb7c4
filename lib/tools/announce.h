/* What a process says of itself at its first HIP call. Each function here takes the loader's
 * lock. */
#ifndef LIB_TOOLS_ANNOUNCE_H
#define LIB_TOOLS_ANNOUNCE_H

#include <stdbool.h>

/* Prints which runtime and GPUs the process has, if a setting asks for that. */
void announce_process(bool has_devices);

void announce_stock_if_loaded(void);

#endif
