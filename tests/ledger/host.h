/* What the runtime makes the host's threads do, seen by replacing functions of the C library. */
#ifndef TESTS_LEDGER_HOST_H
#define TESTS_LEDGER_HOST_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* A thread of the test counts only while it is in a call of HIP. Any other thread is a helper. */
extern _Thread_local enum role {
    ROLE_HELPER,
    ROLE_CALLER,
    ROLE_TEST,
} role;

/* Whether, and not how often, since that depends on how long a wait takes. */
extern atomic_bool caller_slept;
extern atomic_bool helper_napped;

/* The bytes that threads other than simgpu's have copied to or from the watched memory. */
extern atomic_size_t bytes_staged;
void watch_copies(const void *memory, size_t size);

#endif
