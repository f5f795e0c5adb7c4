/* One lock guards the driver and the chip. KFD's events, the BAR and the notes on work that is yet
 * to be published have locks of their own. */
#ifndef SIMGPU_LOCK_H
#define SIMGPU_LOCK_H

#include <stdbool.h>

void lock_acquire(void);
void lock_release(void);

/* Lets a waiting thread in. A plain mutex would let a busy engine starve every ioctl. */
void lock_yield(void);

/* Whether another thread waits for the lock. */
bool lock_is_wanted(void);

bool lock_is_mine(void);

/* For a thread that only ever works on behalf of the lock's holder. */
void lock_borrow(void);

/* For the child of a fork, whose one thread holds the lock. */
void lock_reset(void);

#endif
