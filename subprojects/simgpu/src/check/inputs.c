/* What the host hands over must stay as it is until the GPU has finished with it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/report.h"
#include "base/util.h"
#include "check/findings.h"
#include "check/record.h"
#include "chip/packet.h"
#include "isa.h"
#include "memory/bar.h"
#include "memory/vm.h"

#define MAX_KERNARG_BYTES (64 * KIB)
#define MAX_SOURCE_BYTES (4 * MIB)

static uint64_t kernarg_address(const struct work *work)
{
    return (uintptr_t)work->packet.dispatch.kernarg_address;
}

static void report_change(const struct work *work, enum finding_kind change, uint64_t address,
                          const char *rule)
{
    static const char *const inputs[] = {
        [FINDING_CHANGED_PACKET] = "packet",
        [FINDING_CHANGED_KERNARGS] = "kernargs",
        [FINDING_CHANGED_CODE] = "code",
        [FINDING_CHANGED_SOURCE] = "source",
    };
    struct work_label label = work_label(work);
    if (finding_is_new(change, &label))
        report("%s changed in use: %s, at %#" PRIx64 "\n  %s", inputs[change], label_name(&label),
               address, rule);
}

/* Memory that is no longer mapped has a hash of its own. */
static uint64_t hash_memory(unsigned gpu, uint64_t address, uint64_t size)
{
    const void *bytes = vm_pointer(gpu, address, size, VM_READ);
    return bytes ? hash_bytes(bytes, size) : 0;
}

void inputs_fetch(struct work *work, uint64_t address)
{
    struct inputs *inputs = &work->record->inputs;
    address -= address % ISA_FETCH_BYTES;
    if (inputs->code_lines > 0 && inputs->code[0].address == address)
        return;
    inputs->code = must_realloc(inputs->code, inputs->code_lines + 1, sizeof(*inputs->code));
    inputs->code[inputs->code_lines++] =
        (struct code_line){address, hash_memory(work_gpu(work), address, ISA_FETCH_BYTES)};
}

/* A packet that travels through the same BAR as its kernargs cannot overtake them. */
static size_t count_flushed(const struct work *work, const void *kernargs, size_t size)
{
    struct region ring;
    if (bar_is_watched() &&
        vm_translate(work_gpu(work), work->queue->setup.ring_address, VM_READ, &ring) &&
        ring.in_host_memory)
        return bar_find_posted(work_gpu(work), kernargs, size);
    return size;
}

void inputs_publish(struct work *work)
{
    struct inputs *inputs = &work->record->inputs;
    uint64_t descriptor = work->packet.dispatch.kernel_object;
    if (work->kind != WORK_DISPATCH ||
        !vm_read(work_gpu(work), descriptor, &inputs->descriptor, sizeof(inputs->descriptor)))
        return;
    inputs_fetch(work, descriptor + (uint64_t)inputs->descriptor.entry_offset);

    size_t size = inputs->descriptor.kernarg_size;
    const void *kernargs = vm_pointer(work_gpu(work), kernarg_address(work), size, VM_READ);
    if (kernargs && size > 0 && size <= MAX_KERNARG_BYTES) {
        inputs->kernargs = memcpy(must_calloc(size, 1), kernargs, size);
        inputs->kernargs_read_start = (uint32_t)size;
        inputs->kernargs_flushed = (uint32_t)count_flushed(work, kernargs, size);
    }
}

/* Only what the kernel reads counts, so that a runtime may leave the rest out. */
void inputs_read(struct work *work, const struct isa_range *ranges, size_t count)
{
    struct inputs *inputs = &work->record->inputs;
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = ranges[i].address - kernarg_address(work);
        if (offset >= inputs->descriptor.kernarg_size)
            continue;
        uint64_t end = min_u64(offset + ranges[i].size, inputs->descriptor.kernarg_size);
        inputs->kernargs_read_start = (uint32_t)min_u64(inputs->kernargs_read_start, offset);
        inputs->kernargs_read_end = (uint32_t)max_u64(inputs->kernargs_read_end, end);
    }
}

static uint64_t hash_source(const struct work *work)
{
    return hash_memory(work_gpu(work), work->transfer.from.address,
                       min_u64(work->transfer.row_bytes, MAX_SOURCE_BYTES));
}

void inputs_launch(struct work *work)
{
    const struct queue *queue = work->queue;
    if (queue->setup.kind == QUEUE_AQL) {
        const void *slot = packet_slot(queue, work->index);
        if (memcmp(slot, &work->packet.barrier, sizeof(work->packet.barrier)) != 0)
            report_change(work, FINDING_CHANGED_PACKET, packet_address(queue, work->index),
                          "its header became valid before its body, or its slot was reused before "
                          "the read index had passed");
        return;
    }

    /* A copy that has waited for everything is worth watching only while it is held back. */
    const struct transfer *transfer = &work->transfer;
    struct region region;
    if (work->kind == WORK_COPY && work->held_since &&
        vm_translate(work_gpu(work), transfer->from.address, VM_READ, &region) &&
        region.in_host_memory) {
        work->record->inputs.has_source_hash = true;
        work->record->inputs.source_hash = hash_source(work);
    }
}

static void verify_kernargs(const struct work *work)
{
    const struct inputs *inputs = &work->record->inputs;
    const unsigned char *now =
        vm_pointer(work_gpu(work), kernarg_address(work), inputs->descriptor.kernarg_size, VM_READ);
    if (!inputs->kernargs || !now)
        return;
    for (uint32_t i = inputs->kernargs_read_start; i < inputs->kernargs_read_end; i++) {
        if (now[i] != inputs->kernargs[i]) {
            report_change(work, FINDING_CHANGED_KERNARGS, kernarg_address(work) + i,
                          "they belong to the kernel until a signal at or after it has completed");
            return;
        }
    }
}

static void verify_flush(const struct work *work)
{
    const struct inputs *inputs = &work->record->inputs;
    struct work_label label = work_label(work);
    if (inputs->kernargs && inputs->kernargs_flushed < inputs->kernargs_read_end &&
        finding_is_new(FINDING_UNFLUSHED_KERNARGS, &label))
        report("kernargs not flushed: %s, at %#" PRIx64
               "\n  the host wrote them to VRAM, and read nothing back before it published the "
               "packet",
               label_name(&label), kernarg_address(work) + inputs->kernargs_flushed);
}

static void verify_code(const struct work *work)
{
    static const char rule[] =
        "it belongs to the kernel until a signal at or after it has completed";
    const struct inputs *inputs = &work->record->inputs;
    uint64_t descriptor = work->packet.dispatch.kernel_object;
    if (inputs->code_lines > 0 &&
        hash_memory(work_gpu(work), descriptor, sizeof(inputs->descriptor)) !=
            hash_bytes(&inputs->descriptor, sizeof(inputs->descriptor)))
        report_change(work, FINDING_CHANGED_CODE, descriptor, rule);
    for (size_t i = 0; i < inputs->code_lines; i++) {
        const struct code_line *line = &inputs->code[i];
        if (hash_memory(work_gpu(work), line->address, ISA_FETCH_BYTES) != line->hash)
            report_change(work, FINDING_CHANGED_CODE, line->address, rule);
    }
}

void inputs_verify(struct work *work)
{
    struct inputs *inputs = &work->record->inputs;
    if (work->kind == WORK_DISPATCH) {
        verify_kernargs(work);
        verify_flush(work);
        verify_code(work);
    } else if (inputs->has_source_hash) {
        inputs->has_source_hash = false;
        if (hash_source(work) != inputs->source_hash)
            report_change(work, FINDING_CHANGED_SOURCE, work->transfer.from.address,
                          "it belongs to the copy until the copy's signal has completed");
    }
}

void inputs_discard(struct inputs *inputs)
{
    free(inputs->kernargs);
    free(inputs->code);
}
