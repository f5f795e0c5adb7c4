#include "chip/signal.h"

#include "base/counters.h"
#include "check/check.h"
#include "chip/events.h"
#include "memory/vm.h"

amd_signal_t *signal_find(unsigned gpu, hsa_signal_t handle)
{
    if (handle.handle % AMD_SIGNAL_ALIGN_BYTES != 0)
        return NULL;
    return vm_pointer(gpu, handle.handle, sizeof(amd_signal_t), VM_READ | VM_WRITE);
}

void signal_interrupt(unsigned gpu, const amd_signal_t *signal)
{
    if (!signal->event_mailbox_ptr)
        return;
    _Atomic uint64_t *mailbox =
        vm_pointer(gpu, signal->event_mailbox_ptr, sizeof(uint64_t), VM_WRITE);
    if (!mailbox)
        return;
    /* Pairs with the exchange that empties the mailbox in events.c. */
    atomic_store_explicit(mailbox, signal->event_id, memory_order_release);
    counters.interrupts++;
    events_interrupt(signal->event_id);
}

void signal_add(struct work *work, _Atomic int64_t *value, int64_t addend)
{
    check_signalling(work);
    /* Pairs with the acquire by which the host waits for the signal. */
    int64_t before = atomic_fetch_add_explicit(value, addend, memory_order_release);
    check_signalled(work, before, (int64_t)((uint64_t)before + (uint64_t)addend));
}

void signal_store(struct work *work, _Atomic uint32_t *value, uint32_t stored)
{
    check_signalling(work);
    /* Pairs with the acquire by which the host waits for the signal. */
    uint32_t before = atomic_exchange_explicit(value, stored, memory_order_release);
    check_signalled(work, before, stored);
}
