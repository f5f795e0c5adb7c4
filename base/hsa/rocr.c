#include "base/hsa/rocr.h"

#include "base/log.h"

#define ROCR_ADDRESS(name) .name = hsa_##name,
struct rocr rocr = {ROCR_ENTRY_POINTS(ROCR_ADDRESS)};

bool rocr_is_recent(void)
{
    uint16_t minor = 0;
    rocr.system_get_info((hsa_system_info_t)ROCR_SYSTEM_EXTENSION_MINOR_VERSION, &minor);
    return minor >= ROCR_EXTENSION_OF_ROCM_6_2;
}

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
