/* What a fault's message says beyond the driver's own account. */
#ifndef LIB_TOOLS_FAULT_REPORT_H
#define LIB_TOOLS_FAULT_REPORT_H

#include "aql/fault.h"

/* Appends what the address is near, and the kernels that may have been running. */
void fault_report_explain(const struct gpu_fault *fault, struct text_buffer *out);

#endif
