/* The replacements take libc's names as assembler names, because its headers wrap the functions. */
#include "host.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <linux/kfd_ioctl.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>

#define REPLACE(result, name, ...)                     \
    result replace_##name(__VA_ARGS__) __asm__(#name); \
    static void *_Atomic next_##name
#define NEXT(name)                                           \
    ((__typeof__(&replace_##name))(next_##name ? next_##name \
                                               : (next_##name = dlsym(RTLD_NEXT, #name))))

REPLACE(int, nanosleep, const struct timespec *duration, struct timespec *rest);
REPLACE(int, usleep, unsigned microseconds);
REPLACE(int, ioctl, int fd, unsigned long request, ...);
REPLACE(long, syscall, long number, ...);
REPLACE(void *, memcpy, void *to, const void *from, size_t size);
REPLACE(void *, memmove, void *to, const void *from, size_t size);

_Thread_local enum role role;
atomic_bool caller_slept;
atomic_bool helper_napped;
atomic_size_t bytes_staged;

static uintptr_t watched;
static size_t watched_size;

static void note_nap(void)
{
    if (role != ROLE_TEST)
        *(role == ROLE_CALLER ? &caller_slept : &helper_napped) = true;
}

int replace_nanosleep(const struct timespec *duration, struct timespec *rest)
{
    note_nap();
    return NEXT(nanosleep)(duration, rest);
}

int replace_usleep(unsigned microseconds)
{
    note_nap();
    return NEXT(usleep)(microseconds);
}

int replace_ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (role == ROLE_CALLER && request == AMDKFD_IOC_WAIT_EVENTS)
        caller_slept = true;
    return NEXT(ioctl)(fd, request, argument);
}

long replace_syscall(long number, ...)
{
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (role == ROLE_CALLER && number == SYS_futex &&
        ((int)words[1] & FUTEX_CMD_MASK) == FUTEX_WAIT)
        caller_slept = true;
    return NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

void watch_copies(const void *memory, size_t size)
{
    watched = (uintptr_t)memory;
    watched_size = size;
}

static void note_copy(const void *to, const void *from, size_t size)
{
    if ((uintptr_t)to - watched >= watched_size && (uintptr_t)from - watched >= watched_size)
        return;
    char thread[16] = "";
    prctl(PR_GET_NAME, thread);
    if (strcmp(thread, "simgpu") != 0)
        bytes_staged += size;
}

void *replace_memcpy(void *to, const void *from, size_t size)
{
    note_copy(to, from, size);
    return NEXT(memcpy)(to, from, size);
}

void *replace_memmove(void *to, const void *from, size_t size)
{
    note_copy(to, from, size);
    return NEXT(memmove)(to, from, size);
}
