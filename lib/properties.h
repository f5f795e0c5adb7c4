/* What devices report about themselves. A feature that Aquila lacks is reported as absent. */
#ifndef LIB_PROPERTIES_H
#define LIB_PROPERTIES_H

#include "base/hsa/agent.h"

#include <aquila/hip/properties.h>

void properties_fill(const struct agent *agent, hipDeviceProp_tR0600 *properties);
void properties_to_old_layout(const struct agent *agent, const hipDeviceProp_tR0600 *properties,
                              hipDeviceProp_tR0000 *old);

#endif
