/*
 * The C library's functions that simgpu replaces. Each passes a call on untouched unless it is for
 * one of simgpu's paths or descriptors, so a process that never looks for a GPU starts nothing.
 *
 * The replacements have names of their own and take libc's as assembler names, because libc's
 * headers rename and wrap these functions in several ways.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"
#include "driver/driver.h"
#include "driver/files.h"
#include "memory/bar.h"

_Static_assert(sizeof(long) == 8, "the functions named *64 must be the same as the plain ones");

typedef void any_function(void);

static any_function *find_next(any_function *_Atomic *cache, const char *name)
{
    any_function *function = atomic_load_explicit(cache, memory_order_relaxed);
    if (!function) {
        void *symbol = dlsym(RTLD_NEXT, name);
        memcpy(&function, &symbol, sizeof(function));
        atomic_store_explicit(cache, function, memory_order_relaxed);
    }
    return function;
}

/* Declares replace_NAME, which takes the place of NAME, and makes NEXT(NAME) the original. */
#define REPLACE(result, name, ...)                            \
    EXPORT result replace_##name(__VA_ARGS__) __asm__(#name); \
    static any_function *_Atomic next_##name
#define NEXT(name) ((__typeof__(&replace_##name))find_next(&next_##name, #name))
#define ALSO_REPLACE(other, name) \
    EXPORT __typeof__(replace_##name) replace_##other __asm__(#other) __attribute__((alias(#name)))

REPLACE(int, open, const char *path, int flags, ...);
REPLACE(int, __open_2, const char *path, int flags);
REPLACE(int, openat, int directory, const char *path, int flags, ...);
REPLACE(FILE *, fopen, const char *path, const char *mode);
REPLACE(int, stat, const char *path, struct stat *status);
REPLACE(int, fstat, int fd, struct stat *status);
REPLACE(int, access, const char *path, int mode);
REPLACE(DIR *, opendir, const char *path);
REPLACE(struct dirent *, readdir, DIR *stream);
REPLACE(int, closedir, DIR *stream);
REPLACE(int, ioctl, int fd, unsigned long request, ...);
REPLACE(void *, mmap, void *address, size_t size, int protection, int flags, int fd, off_t offset);
REPLACE(int, munmap, void *address, size_t size);
REPLACE(int, pthread_sigmask, int how, const sigset_t *set, sigset_t *old);

static int to_errno(int result)
{
    if (result >= 0)
        return result;
    errno = -result;
    return -1;
}

static bool takes_mode(int flags)
{
    return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
}

int replace_open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = takes_mode(flags) ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return files_claim(path) ? to_errno(files_open(path, flags)) : NEXT(open)(path, flags, mode);
}

/* What open() becomes under _FORTIFY_SOURCE. */
int replace___open_2(const char *path, int flags)
{
    return files_claim(path) ? to_errno(files_open(path, flags)) : NEXT(__open_2)(path, flags);
}

int replace_openat(int directory, const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = takes_mode(flags) ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (files_claim(path))
        return to_errno(files_open(path, flags));
    return NEXT(openat)(directory, path, flags, mode);
}

static ssize_t refuse_read(void *cookie UNUSED, char *bytes UNUSED, size_t size UNUSED)
{
    return to_errno(-EPERM);
}

FILE *replace_fopen(const char *path, const char *mode)
{
    if (!files_claim(path))
        return NEXT(fopen)(path, mode);
    bool reads_only = mode[0] == 'r' && !strchr(mode, '+');
    /* libhsakmt passes over a GPU whose ID it cannot read, but gives up if it cannot open it. */
    if (reads_only && files_fails_on_read(path))
        return fopencookie(NULL, mode, (cookie_io_functions_t){.read = refuse_read});
    int fd = to_errno(files_open(path, (reads_only ? O_RDONLY : O_RDWR) | O_CLOEXEC));
    if (fd < 0)
        return NULL;
    FILE *stream = fdopen(fd, mode);
    if (!stream)
        close(fd);
    return stream;
}

int replace_stat(const char *path, struct stat *status)
{
    return files_claim(path) ? to_errno(files_stat(path, status)) : NEXT(stat)(path, status);
}

int replace_fstat(int fd, struct stat *status)
{
    int result = NEXT(fstat)(fd, status);
    struct device_file device;
    if (result == 0 && files_in_use() && files_recognise(status, &device))
        files_describe_device(&device, status);
    return result;
}

int replace_access(const char *path, int mode)
{
    return files_claim(path) ? to_errno(files_access(path, mode)) : NEXT(access)(path, mode);
}

/* A listing rides on a real stream, so that the functions that are not replaced accept it. */
static struct open_listing {
    DIR *_Atomic stream; /* NULL while the slot is free */
    struct listing listing;
    struct dirent entry;
} listings[16];

static struct open_listing *find_listing(const DIR *stream)
{
    for (size_t i = 0; stream && i < ARRAY_SIZE(listings); i++) {
        if (atomic_load_explicit(&listings[i].stream, memory_order_relaxed) == stream)
            return &listings[i];
    }
    return NULL;
}

DIR *replace_opendir(const char *path)
{
    if (!files_claim(path))
        return NEXT(opendir)(path);
    struct listing listing;
    if (to_errno(files_list(path, &listing)) < 0)
        return NULL;
    DIR *stream = NEXT(opendir)("/");
    if (!stream)
        return NULL;
    for (size_t i = 0; i < ARRAY_SIZE(listings); i++) {
        DIR *free_slot = NULL;
        /* Pairs with the release in replace_closedir. */
        if (atomic_compare_exchange_strong_explicit(&listings[i].stream, &free_slot, stream,
                                                    memory_order_acquire, memory_order_relaxed)) {
            listings[i].listing = listing;
            return stream;
        }
    }
    NEXT(closedir)(stream);
    errno = EMFILE;
    return NULL;
}

struct dirent *replace_readdir(DIR *stream)
{
    struct open_listing *ours = find_listing(stream);
    if (!ours)
        return NEXT(readdir)(stream);
    return files_next(&ours->listing, &ours->entry) ? &ours->entry : NULL;
}

int replace_closedir(DIR *stream)
{
    struct open_listing *ours = find_listing(stream);
    /* Pairs with the acquire in replace_opendir. */
    if (ours)
        atomic_store_explicit(&ours->stream, NULL, memory_order_release);
    return NEXT(closedir)(stream);
}

static bool is_device(int fd, struct device_file *device)
{
    struct stat status;
    return fd >= 0 && files_in_use() && NEXT(fstat)(fd, &status) == 0 &&
           files_recognise(&status, device);
}

int replace_ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);

    struct device_file device;
    unsigned long family = _IOC_TYPE(request);
    if ((family == 'K' || family == 'd') && is_device(fd, &device))
        return to_errno(driver_ioctl(&device, request, argument));
    return NEXT(ioctl)(fd, request, argument);
}

void *replace_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    struct device_file device;
    if (flags & MAP_FIXED)
        bar_unmapping(address, size);
    if ((flags & MAP_ANONYMOUS) || !is_device(fd, &device))
        return NEXT(mmap)(address, size, protection, flags, fd, offset);
    if (to_errno(driver_mmap(&address, size, protection, flags, (uint64_t)offset)) < 0)
        return MAP_FAILED;
    return address;
}

int replace_munmap(void *address, size_t size)
{
    if (files_in_use())
        driver_before_munmap(address, size);
    return NEXT(munmap)(address, size);
}

/* A runtime's own threads block every signal, and would die of an access to a watched BAR. */
int replace_pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    if (!set || how == SIG_UNBLOCK || !bar_is_watched())
        return NEXT(pthread_sigmask)(how, set, old);
    sigset_t others = *set;
    sigdelset(&others, SIGSEGV);
    sigdelset(&others, SIGTRAP);
    return NEXT(pthread_sigmask)(how, &others, old);
}

ALSO_REPLACE(open64, open);
ALSO_REPLACE(__open64_2, __open_2);
ALSO_REPLACE(openat64, openat);
ALSO_REPLACE(fopen64, fopen);
ALSO_REPLACE(stat64, stat);
ALSO_REPLACE(fstat64, fstat);
ALSO_REPLACE(readdir64, readdir);
ALSO_REPLACE(mmap64, mmap);

/* AddressSanitizer refuses to start behind a preloaded library, unless it is told this. */
EXPORT const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
