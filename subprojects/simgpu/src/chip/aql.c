#include "chip/aql.h"

#include "base/model.h"
#include "base/report.h"
#include "base/util.h"
#include "check/check.h"
#include "chip/dispatch.h"
#include "chip/pace.h"
#include "chip/packet.h"
#include "chip/scratch.h"
#include "chip/validate.h"
#include "memory/vm.h"

enum {
    MAX_RUNNING_DISPATCHES = 8,
    MAX_LAUNCHES_PER_TURN = 16,
    READ_INDEX_LAG = 5,

    PM4_TYPE = 3,
    PM4_NOP = 0x10,
    PM4_INDIRECT_BUFFER = 0x3f,
    PM4_ACQUIRE_MEM = 0x58,
};

bool aql_fetch(struct queue *queue)
{
    uint64_t first = queue->fetched;
    uint64_t end = min_u64(atomic_load_explicit(queue->write_index, memory_order_relaxed),
                           queue->released + queue->ring_size);
    struct work work;
    while (queue->fetched < end && packet_decode(queue, queue->fetched, &work)) {
        packet_count(queue, work.kind, &work.packet);
        queue_append(queue, &work);
    }
    return queue->fetched != first;
}

static void finish(struct work *work)
{
    work->state = WORK_DONE;
    check_finished(work);
    packet_signal_completion(work);
}

/* ROCr's only use of PM4 is to write back and invalidate every cache after it has loaded code. */
static bool run_pm4(struct work *work)
{
    const uint32_t *jump = work->packet.pm4.jump;
    uint64_t address = join_words(jump[1], bit_field(jump[2], 0, 16));
    uint64_t end = address + sizeof(uint32_t) * bit_field(jump[3], 0, 20);
    uint32_t header = jump[0];
    bool understood = bit_field(header, 8, 8) == PM4_INDIRECT_BUFFER;
    while (understood && address < end) {
        if (!vm_read(work_gpu(work), address, &header, sizeof(header))) {
            raise_memory_fault(work, address, VM_READ, NULL);
            return false;
        }
        uint32_t opcode = bit_field(header, 8, 8);
        understood = header >> 30 == PM4_TYPE && (opcode == PM4_NOP || opcode == PM4_ACQUIRE_MEM);
        if (opcode == PM4_ACQUIRE_MEM)
            work->acquire = work->release = HSA_FENCE_SCOPE_SYSTEM;
        address += sizeof(uint32_t) * (bit_field(header, 16, 14) + 2);
    }
    if (!understood) {
        report("unsupported: PM4 opcode %#x in %s", bit_field(header, 8, 8), work_name(work));
        raise_queue_error(work->queue, QUEUE_BAD_VENDOR_PACKET);
    }
    return understood;
}

static bool launch(struct work *work)
{
    struct queue *queue = work->queue;
    bool runs_alone = work->waits_for_earlier || !pace.overlaps;
    if (queue->running_dispatches >= (runs_alone ? 1 : MAX_RUNNING_DISPATCHES))
        return false;
    enum queue_error error = packet_validate(work);
    if (error != QUEUE_OK) {
        raise_queue_error(queue, error);
        return false;
    }
    if (!scratch_is_ready(work))
        return false;

    work->state = WORK_LAUNCHED;
    work->start_ticks = gpu_clock_now();
    pace_launch(work);
    check_launched(work);
    return true;
}

/* A dispatch lets the next packet launch. Any other packet keeps it back until it has finished. */
static bool launch_packets(struct queue *queue)
{
    bool progress = false;
    for (unsigned i = 0; i < MAX_LAUNCHES_PER_TURN; i++) {
        struct work *work = queue_launchable(queue);
        if (!work || (work->state == WORK_QUEUED && !launch(work)))
            break;
        if (work->kind == WORK_DISPATCH) {
            queue->running_dispatches++;
        } else {
            if (pace_holds(work) || !work_conditions_hold(work))
                break;
            if (work->kind == WORK_PM4 && !run_pm4(work))
                break;
            finish(work);
        }
        queue->next_to_launch = work->next;
        progress = true;
    }
    return progress;
}

static bool step_dispatches(struct queue *queue)
{
    bool progress = false;
    for (struct work *work = queue->oldest; work != queue->next_to_launch; work = work->next) {
        if (queue->stopped || queue->suspended)
            break;
        if (work->state != WORK_LAUNCHED || pace_holds(work))
            continue;
        enum isa_status status = dispatch_step(work);
        progress |= status != ISA_YIELDING;
        if (status == ISA_DONE) {
            queue->running_dispatches--;
            scratch_after_dispatch(work);
            finish(work);
        }
    }
    return progress;
}

/*
 * Kernels read their packets, so even an early read index passes only the oldest one: producers
 * keep one slot free for that. ROCr does not, so its queues are left exact.
 */
static void move_read_index(struct queue *queue, bool progress)
{
    uint64_t index = queue_retire(queue);
    const struct work *oldest = queue->oldest;
    if (queue->writer == WRITER_PROGRAM && oldest) {
        if (pace.read_index == READ_INDEX_EARLY && oldest->state == WORK_LAUNCHED &&
            !scratch_holds_read_index(oldest))
            index++;
        if (pace.read_index == READ_INDEX_LATE && progress &&
            index < queue->released + READ_INDEX_LAG)
            return;
    }
    packet_release_slots(queue, index);
}

bool aql_advance(struct queue *queue)
{
    bool progress = launch_packets(queue);
    move_read_index(queue, true);
    progress |= step_dispatches(queue);
    move_read_index(queue, progress);
    return progress;
}
