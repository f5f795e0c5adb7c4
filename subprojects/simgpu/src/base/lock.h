/* One lock guards the driver and the chip. Only KFD's events have a lock of their own. */
#ifndef SIMGPU_LOCK_H
#define SIMGPU_LOCK_H

#include <stdbool.h>

void lock_acquire(void);
void lock_release(void);

/* Lets a waiting thread in. A plain mutex would let a busy engine starve every ioctl. */
void lock_yield(void);

bool lock_is_mine(void);

/* For the child of a fork, whose one thread holds the lock. */
void lock_reset(void);

#endif
