/* What the parts of the checker share. It is constant once the runtime has started. */
#ifndef LIB_CHECK_STATE_H
#define LIB_CHECK_STATE_H

#include "lib/check/check_list.h"

#include <simgpu/notes.h>

extern uint32_t checks_on;

/* NULL unless simgpu is checking. */
extern const struct simgpu_notes *notes;

#endif
