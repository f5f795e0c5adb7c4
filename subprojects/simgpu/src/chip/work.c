#include "chip/work.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/util.h"
#include "check/notes.h"
#include "chip/kernel_name.h"
#include "chip/queue.h"
#include "memory/vm.h"

struct work_label work_label(const struct work *work)
{
    const struct work_note *note = notes_find(work);
    return (struct work_label){
        .kind = work->kind,
        .gpu = work_gpu(work),
        .queue_number = work->queue->number,
        .index = work->index,
        .kernel_descriptor = work->kind == WORK_DISPATCH ? work->packet.dispatch.kernel_object : 0,
        .name = note ? note->work.name : NULL,
        .origin = note ? note->work.origin : (struct simgpu_origin){0},
    };
}

char *label_noun(const struct work_label *label)
{
    static const char *const kinds[] = {
        [WORK_BARRIER_AND] = "barrier-AND",
        [WORK_BARRIER_OR] = "barrier-OR",
        [WORK_BARRIER_VALUE] = "barrier-value",
        [WORK_PM4] = "PM4 packet",
        [WORK_COPY] = "SDMA copy",
        [WORK_FILL] = "SDMA fill",
        [WORK_POLL] = "SDMA wait",
        [WORK_STORE] = "SDMA store",
        [WORK_ADD] = "SDMA signal",
        [WORK_TIMESTAMP] = "SDMA timestamp",
        [WORK_INTERRUPT] = "SDMA interrupt",
        [WORK_NOTHING] = "SDMA padding",
        [WORK_UNKNOWN] = "unknown packet",
    };
    if (label->kind == WORK_DISPATCH && !label->name)
        return kernel_name(label->gpu, label->kernel_descriptor);
    return must_format("%s", label->name ? label->name : kinds[label->kind]);
}

char *label_packet(const struct work_label *label)
{
    bool is_sdma = label->kind >= WORK_COPY && label->kind <= WORK_NOTHING;
    return must_format("GPU %u, queue %u, %s %" PRIu64, label->gpu, label->queue_number,
                       is_sdma ? "offset" : "packet", label->index);
}

const char *label_name(const struct work_label *label)
{
    static char *recent[4];
    static unsigned count;
    char **name = &recent[count++ % ARRAY_SIZE(recent)];
    char *noun = label_noun(label);
    char *packet = label_packet(label);
    const char *stream = label->origin.stream;
    free(*name);
    *name = must_format("%s%s%s (%s)", noun, stream ? " in " : "", stream ? stream : "", packet);
    free(noun);
    free(packet);
    return *name;
}

const char *work_name(const struct work *work)
{
    struct work_label label = work_label(work);
    return label_name(&label);
}

bool condition_accepts(const struct condition *condition, int64_t value)
{
    value = (int64_t)((uint64_t)value & condition->mask);
    switch (condition->compare) {
    case HSA_SIGNAL_CONDITION_EQ:
        return value == condition->reference;
    case HSA_SIGNAL_CONDITION_NE:
        return value != condition->reference;
    case HSA_SIGNAL_CONDITION_LT:
        return value < condition->reference;
    case HSA_SIGNAL_CONDITION_GTE:
        return value >= condition->reference;
    default:
        return false;
    }
}

bool condition_read(unsigned gpu, const struct condition *condition, int64_t *value)
{
    size_t size = condition->is_32_bit ? sizeof(uint32_t) : sizeof(int64_t);
    void *word = vm_pointer(gpu, condition->address, size, VM_READ);
    if (!word || condition->address % size != 0)
        return false;
    /* Pairs with the release by which the host changes a signal. */
    if (condition->is_32_bit)
        *value = atomic_load_explicit((_Atomic uint32_t *)word, memory_order_acquire);
    else
        *value = atomic_load_explicit((_Atomic int64_t *)word, memory_order_acquire);
    return true;
}
