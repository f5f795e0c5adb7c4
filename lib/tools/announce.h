/* What a process says of itself at its first HIP call. Both take the loader's lock. */
#ifndef LIB_TOOLS_ANNOUNCE_H
#define LIB_TOOLS_ANNOUNCE_H

#include <stdbool.h>

/* Which runtime and GPUs it has, if a setting asks. */
void announce_process(bool has_devices);

void announce_stock_if_loaded(void);

#endif
