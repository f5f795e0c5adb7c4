#include "chip/errors.h"

#include <inttypes.h>
#include <simgpu/reset.h>
#include <stdio.h>

#include "base/lock.h"
#include "base/model.h"
#include "base/report.h"
#include "base/settings.h"
#include "check/findings.h"
#include "check/notes.h"
#include "chip/engine.h"
#include "chip/events.h"
#include "chip/signal.h"
#include "memory/vm.h"

/* An error is a bit of the inactive signal, or for newer runtimes one of KFD's exception codes. */
static const struct {
    uint32_t inactive_bit;
    unsigned exception;
} encodings[] = {
    [QUEUE_BAD_DIMENSIONS] = {2, 16},
    [QUEUE_BAD_GROUP_SEGMENT] = {4, 17},
    [QUEUE_BAD_CODE] = {8, 18},
    [QUEUE_BAD_PACKET] = {32, 20},
    [QUEUE_BAD_GROUP_SIZE] = {64, 21},
    [QUEUE_BAD_VENDOR_PACKET] = {256, 23},
    [QUEUE_ILLEGAL_INSTRUCTION] = {0x40000000, 4},
    [QUEUE_TRAP] = {0x80000000, 1},
};

static amd_signal_t *inactive_signal(const struct queue *queue)
{
    return signal_find(queue->setup.gpu, queue->descriptor->queue_inactive_signal);
}

void notify_queue_handler(struct queue *queue, uint64_t code)
{
    amd_signal_t *signal = inactive_signal(queue);
    if (!signal)
        return;
    /* Pairs with the acquire by which ROCr's handler reads the code. */
    atomic_store_explicit(signal_value(signal), (int64_t)code, memory_order_release);
    signal_interrupt(queue->setup.gpu, signal);
}

bool queue_handler_is_done(const struct queue *queue)
{
    amd_signal_t *signal = inactive_signal(queue);
    /* Pairs with ROCr's release of the signal, which follows its changes to the queue. */
    return signal && atomic_load_explicit(signal_value(signal), memory_order_acquire) == 0;
}

void raise_queue_error(struct queue *queue, enum queue_error error)
{
    const struct queue_setup *setup = &queue->setup;
    queue->stopped = true;
    _Atomic uint64_t *exceptions =
        vm_pointer(setup->gpu, setup->exception_address, sizeof(uint64_t), VM_WRITE);
    if (!exceptions) {
        notify_queue_handler(queue, encodings[error].inactive_bit);
        return;
    }
    /* Pairs with the acquire by which ROCr's handler reads the exceptions. */
    atomic_fetch_or_explicit(exceptions, UINT64_C(1) << (encodings[error].exception - 1),
                             memory_order_release);
    events_set(setup->exception_event);
}

static void explain_address(unsigned gpu, uint64_t address, char *text, size_t size)
{
    uint64_t start;
    uint64_t end;
    bool below = vm_mapping_below(gpu, address, &start, &end);
    if (vm_pointer(gpu, address, 1, VM_READ))
        snprintf(text, size, "which its mapping does not allow");
    else if (below && address >= end && address - end < 64 * KIB)
        snprintf(text, size,
                 "which is not mapped for this GPU: %" PRIu64 " bytes past the end of %#" PRIx64
                 "-%#" PRIx64,
                 address - end, start, end);
    else
        snprintf(text, size, "which is not mapped for this GPU");
}

static void stop_queues_of(unsigned gpu)
{
    for (struct queue *queue = engine_queues(); queue; queue = queue->next)
        queue->stopped |= queue->setup.gpu == gpu;
}

static void report_fault_in_block(const struct work *work, const char *verb, uint64_t address,
                                  const char *explanation)
{
    struct work_label label = work_label(work);
    finding_report(&(struct finding){
        .check = SIMGPU_CHECK_MEMORY,
        .title = "memory fault",
        .actor = finding_actor_at(work, &label, verb, address),
        .space = SIMGPU_SPACE_GLOBAL,
        .address = address,
        .reason = explanation,
    });
}

void raise_memory_fault(const struct work *work, uint64_t address, unsigned permissions,
                        const char *detail)
{
    unsigned gpu = work_gpu(work);
    const char *verb = "reads";
    if (permissions & (VM_WRITE | VM_EXECUTE))
        verb = permissions & VM_WRITE ? "writes" : "executes";
    char explanation[160];
    explain_address(gpu, address, explanation, sizeof(explanation));
    bool present = vm_pointer(gpu, address, 1, VM_READ) != NULL;
    /* At an address that is mapped, the interpreter knows the cause, such as a stack overflow. */
    if (noted_describe)
        report_fault_in_block(work, verb, address, present && detail ? detail : explanation);
    else
        report("memory fault: %s %s 0x%" PRIx64 ", %s%s%s", work_name(work), verb, address,
               explanation, detail ? "\n  " : "", detail ? detail : "");

    stop_queues_of(gpu);
    events_memory_fault(&(struct kfd_hsa_memory_exception_data){
        .failure.NotPresent = !present,
        .failure.ReadOnly = present && (permissions & VM_WRITE),
        .failure.NoExecute = present && (permissions & VM_EXECUTE),
        .va = page_floor(address),
        .gpu_id = kfd_gpu_id(gpu),
    });
}

static uint32_t reset_counts[MAX_GPUS];

uint32_t gpu_reset_count(unsigned gpu)
{
    return reset_counts[gpu];
}

EXPORT void simgpu_reset_gpu(unsigned gpu)
{
    settings_load();
    lock_acquire();
    if (gpu < settings.gpus) {
        stop_queues_of(gpu);
        reset_counts[gpu]++;
        events_gpu_reset(&(struct kfd_hsa_hw_exception_data){
            .reset_type = KFD_HW_EXCEPTION_WHOLE_GPU_RESET,
            .reset_cause = KFD_HW_EXCEPTION_GPU_HANG,
            .memory_lost = 1,
            .gpu_id = kfd_gpu_id(gpu),
        });
    } else {
        report("unsupported: resetting GPU %u of %u", gpu, settings.gpus);
    }
    lock_release();
}
