#include "aql/fault.h"

#include "base/hsa/agent.h"
#include "base/log.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

_Atomic hipError_t fault_sticky_error;

static atomic_flag claimed = ATOMIC_FLAG_INIT;
static char description[MESSAGE_SIZE];

void fault_raise(hipError_t error, const char *format, ...)
{
    if (atomic_flag_test_and_set_explicit(&claimed, memory_order_relaxed))
        return;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(description, sizeof(description), format, arguments);
    va_end(arguments);
    log_line(LOG_NOTICE, "%s", description);
    /* Release pairs with the acquire in fault_explain, which reads the description. */
    atomic_store_explicit(&fault_sticky_error, error, memory_order_release);
}

hipError_t fault_explain(void)
{
    /* Acquire pairs with the release in fault_raise. */
    hipError_t error = atomic_load_explicit(&fault_sticky_error, memory_order_acquire);
    return fail(error, "%s", description);
}

void fault_on_queue_error(hsa_status_t status, hsa_queue_t *queue, void *agent)
{
    (void)queue;
    hipError_t error = hipErrorLaunchFailure;
    if (status == HSA_STATUS_ERROR_OUT_OF_RESOURCES)
        error = hipErrorLaunchOutOfResources;
    else if ((uint32_t)status == HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION ||
             (uint32_t)status == HSA_STATUS_ERROR_MEMORY_FAULT)
        error = hipErrorIllegalAddress;
    fault_raise(error,
                "a kernel on device %u was stopped (%s); HIP_LAUNCH_BLOCKING=1 makes its launch "
                "return the error",
                ((const struct agent *)agent)->ordinal, rocr_status_text(status));
}

static void raise_memory_fault(const hsa_amd_gpu_memory_fault_info_t *fault)
{
    char where[32] = "a hidden device";
    for (uint32_t i = 0; i < agent_count; i++) {
        if (agents[i].gpu.handle == fault->agent.handle)
            (void)snprintf(where, sizeof(where), "device %u", i);
    }
    bool read_only = fault->fault_reason_mask & HSA_AMD_MEMORY_FAULT_READ_ONLY;
    fault_raise(hipErrorIllegalAddress,
                "memory fault on %s: address 0x%" PRIx64
                " is %s; HIP_LAUNCH_BLOCKING=1 makes the launch that caused it return the error",
                where, fault->virtual_address, read_only ? "read-only" : "not mapped for it");
}

static hsa_status_t on_system_event(const hsa_amd_event_t *event, void *unused)
{
    (void)unused;
    if (event->event_type == HSA_AMD_GPU_MEMORY_FAULT_EVENT)
        raise_memory_fault(&event->memory_fault);
    else if ((uint32_t)event->event_type == ROCR_EVENT_HARDWARE_EXCEPTION)
        fault_raise(hipErrorLaunchFailure,
                    "a GPU was reset and its memory is lost; dmesg gives the reason");
    else
        fault_raise(hipErrorRuntimeOther, "ROCr reports a GPU error of type %u; see dmesg",
                    (uint32_t)event->event_type);
    return HSA_STATUS_SUCCESS;
}

hipError_t fault_watch(void)
{
    return rocr_check(rocr.amd_register_system_event_handler(on_system_event, NULL),
                      "watch for GPU faults");
}
