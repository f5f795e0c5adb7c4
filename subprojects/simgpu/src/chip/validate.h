/* What makes an AQL packet malformed. */
#ifndef SIMGPU_CHIP_VALIDATE_H
#define SIMGPU_CHIP_VALIDATE_H

#include "chip/errors.h"
#include "chip/work.h"

/* Reports what is wrong with a packet, if anything is. */
enum queue_error packet_validate(const struct work *work);

#endif
