#include "base/hsa/rocr.h"

#include "base/log.h"

#define ROCR_ADDRESS(name) .name = hsa_##name,
struct rocr rocr = {ROCR_ENTRY_POINTS(ROCR_ADDRESS)};

const char *rocr_status_text(hsa_status_t status)
{
    const char *text = NULL;
    return rocr.status_string(status, &text) == HSA_STATUS_SUCCESS && text
               ? text
               : "an error that ROCr does not name";
}

hipError_t rocr_check(hsa_status_t status, const char *action)
{
    if (LIKELY(status == HSA_STATUS_SUCCESS))
        return hipSuccess;
    if (status == HSA_STATUS_ERROR_OUT_OF_RESOURCES ||
        status == HSA_STATUS_ERROR_INVALID_ALLOCATION)
        return fail(hipErrorOutOfMemory, "cannot %s: out of memory or resources", action);
    return fail_loudly(hipErrorRuntimeOther, "cannot %s: %s", action, rocr_status_text(status));
}
