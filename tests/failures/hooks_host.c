/* The C library's calls, as the runtime makes them. ROCr's own use of them is untouched. */
#include "aql/signal.h"
#include "base/handles.h"
#include "base/log.h"
#include "base/worker.h"
#include "hooks.h"
#include "injector.h"
#include "ledger.h"
#include "pool/map/address_map.h"
#include "pool/tlsf.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum {
    /* Wipes out old pointers, which would hide leaks, and spoils a use of what was not set. */
    SCRIBBLE = 0xa5,
    NAP_NANOSECONDS = 20000,
};

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */

static bool is_short(const char *name, hipError_t error)
{
    bool fails = step_fails(name, error);
    if (fails)
        errno = ENOMEM;
    return fails;
}

#define NO_MEMORY is_short(__func__, hipErrorOutOfMemory)
#define NO_SYSTEM_RESOURCE is_short(__func__, hipErrorOperatingSystem)

static void *enter(void *memory, size_t set, size_t size, const void *caller)
{
    if (memory && set < size)
        memset((char *)memory + set, SCRIBBLE, size - set);
    if (memory)
        ledger_add(RESOURCE_HOST_MEMORY, (uintptr_t)memory, size, caller);
    return memory;
}

static char *enter_text(char *text, const void *caller)
{
    return text ? enter(text, SIZE_MAX, strlen(text) + 1, caller) : NULL;
}

WRAP(void *, malloc, size_t size)
{
    return NO_MEMORY ? NULL : enter(__real_malloc(size), 0, size, CALLER);
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return NO_MEMORY ? NULL : enter(__real_calloc(count, size), SIZE_MAX, count * size, CALLER);
}

WRAP(void *, aligned_alloc, size_t alignment, size_t size)
{
    return NO_MEMORY ? NULL : enter(__real_aligned_alloc(alignment, size), 0, size, CALLER);
}

WRAP(void *, realloc, void *memory, size_t size)
{
    if (NO_MEMORY)
        return NULL;
    size_t before = ledger_drop(RESOURCE_HOST_MEMORY, (uintptr_t)memory);
    return enter(__real_realloc(memory, size), before, size, CALLER);
}

WRAP(char *, strdup, const char *text)
{
    return NO_MEMORY ? NULL : enter_text(__real_strdup(text), CALLER);
}

WRAP(char *, strndup, const char *text, size_t limit)
{
    return NO_MEMORY ? NULL : enter_text(__real_strndup(text, limit), CALLER);
}

/* What the C library allocated for a memory stream is not in the ledger. */
WRAP(void, free, void *memory)
{
    ledger_drop(RESOURCE_HOST_MEMORY, (uintptr_t)memory);
    __real_free(memory);
}

WRAP(FILE *, open_memstream, char **text, size_t *size)
{
    return NO_MEMORY ? NULL : __real_open_memstream(text, size);
}

WRAP(FILE *, fopencookie, void *cookie, const char *mode, cookie_io_functions_t functions)
{
    return NO_MEMORY ? NULL : __real_fopencookie(cookie, mode, functions);
}

WRAP(void *, mmap64, void *hint, size_t size, int access, int flags, int file, off64_t offset)
{
    void *base =
        NO_SYSTEM_RESOURCE ? MAP_FAILED : __real_mmap64(hint, size, access, flags, file, offset);
    if (base != MAP_FAILED)
        ledger_add(RESOURCE_MAPPED_FILE, (uintptr_t)base, size, CALLER);
    return base;
}

WRAP(int, munmap, void *base, size_t size)
{
    ledger_drop(RESOURCE_MAPPED_FILE, (uintptr_t)base);
    return __real_munmap(base, size);
}

WRAP(int, memfd_create, const char *name, unsigned int flags)
{
    return NO_SYSTEM_RESOURCE ? (errno = EMFILE, -1) : __real_memfd_create(name, flags);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *data)
{
    return NO_SYSTEM_RESOURCE ? EAGAIN : __real_pthread_create(thread, attributes, run, data);
}

WRAP(int, pthread_setspecific, pthread_key_t key, const void *value)
{
    return NO_MEMORY ? ENOMEM : __real_pthread_setspecific(key, value);
}

/* The runtime adds up the naps that it asks for, so its patience runs out in a moment. */
WRAP(int, nanosleep, const struct timespec *nap, struct timespec *left)
{
    (void)nap;
    return __real_nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, left);
}

/* The runtime's own stores of things mostly have one in stock. Each can fail all the same, so every
 * caller must be ready for it. */

WRAP(hipError_t, handle_create_tagged, enum handle_kind kind, void *object, uint32_t tag,
     void **handle)
{
    return NO_MEMORY ? fail_no_host_memory()
                     : __real_handle_create_tagged(kind, object, tag, handle);
}

WRAP(hipError_t, signal_acquire, bool interrupts, struct signal **signal)
{
    return NO_MEMORY ? fail_no_host_memory() : __real_signal_acquire(interrupts, signal);
}

WRAP(hipError_t, signal_acquire_many, struct signal *signals[], size_t count)
{
    return NO_MEMORY ? fail_no_host_memory() : __real_signal_acquire_many(signals, count);
}

WRAP(hipError_t, address_map_insert, const struct allocation *allocation)
{
    return NO_MEMORY ? fail_no_host_memory() : __real_address_map_insert(allocation);
}

WRAP(bool, tlsf_reserve, struct tlsf *tlsf)
{
    return !NO_MEMORY && __real_tlsf_reserve(tlsf);
}

WRAP(hipError_t, worker_prepare, void)
{
    return NO_SYSTEM_RESOURCE ? fail(hipErrorOperatingSystem, "cannot start a service thread")
                              : __real_worker_prepare();
}

WRAP(hipError_t, worker_start, struct job *job)
{
    return NO_SYSTEM_RESOURCE ? fail(hipErrorOperatingSystem, "cannot start a service thread")
                              : __real_worker_start(job);
}

/* NOLINTEND(bugprone-reserved-identifier) */
