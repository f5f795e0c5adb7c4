/*
 * KFD's events, which turn a GPU's interrupts into wake-ups.
 *
 * events_set(), events_reset() and events_wait() need no lock; the rest need simgpu's. Functions
 * that return int return 0 or a negative errno.
 */
#ifndef SIMGPU_EVENTS_H
#define SIMGPU_EVENTS_H

#include <linux/kfd_ioctl.h>
#include <stdbool.h>
#include <stdint.h>

#include "memory/buffer.h"

/* A GPU writes an event's mailbox before it interrupts, to say which event it means. */
int events_set_mailboxes(struct buffer *page);
const struct buffer *events_mailboxes(void);

int events_create(uint32_t type, bool auto_reset, uint32_t *id);
int events_destroy(uint32_t id);
int events_set(uint32_t id);
int events_reset(uint32_t id);
int events_wait(struct kfd_ioctl_wait_events_args *args);

/* `hint` is an event ID, or its low bits. */
void events_interrupt(uint32_t hint);
void events_memory_fault(const struct kfd_hsa_memory_exception_data *fault);
void events_gpu_reset(const struct kfd_hsa_hw_exception_data *reset);

/* Around a fork. The child forgets, then unlocks. */
void events_lock(void);
void events_unlock(void);
void events_forget(void);

#endif
