/* What devices report about themselves. A feature that Aquila lacks is reported as absent. */
#ifndef LIB_DEVICE_PROPERTIES_H
#define LIB_DEVICE_PROPERTIES_H

#include "base/hsa/agent.h"

#include <aquila/hip/properties.h>

void properties_fill(const struct agent *agent, hipDeviceProp_tR0600 *properties);
/* How many of the wanted sizes and rates the device meets. */
uint32_t properties_score(const hipDeviceProp_tR0600 *properties,
                          const hipDeviceProp_tR0600 *wanted);

void properties_from_old_layout(const hipDeviceProp_tR0000 *old, hipDeviceProp_tR0600 *properties);
void properties_to_old_layout(const struct agent *agent, const hipDeviceProp_tR0600 *properties,
                              hipDeviceProp_tR0000 *old);

#endif
