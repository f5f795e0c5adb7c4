/* Many actors at once. */
#ifndef TESTS_STRESS_CROWD_H
#define TESTS_STRESS_CROWD_H

#include "actor.h"

/* Starts new threads that share about that many calls, waits for them, and checks what they had in
 * common. Returns how many calls they made. */
uint64_t crowd_act(struct commons *commons, uint64_t seed, uint64_t calls);

#endif
