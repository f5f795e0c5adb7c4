#include "driver/driver.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/counters.h"
#include "base/lock.h"
#include "base/report.h"
#include "base/settings.h"
#include "check/notes.h"
#include "chip/engine.h"
#include "chip/events.h"
#include "driver/drm.h"
#include "driver/kfd.h"
#include "memory/bar.h"
#include "memory/svm.h"
#include "memory/vm.h"

/* Of the ioctls that SIMGPU_FAIL_IOCTL is about. */
static uint64_t failure_candidates;

static void before_fork(void)
{
    lock_acquire();
    events_lock();
    bar_lock();
    notes_lock();
}

static void after_fork_in_parent(void)
{
    notes_unlock();
    bar_unlock();
    events_unlock();
    lock_release();
}

/* As with KFD, a child has none of its parent's queues or memory, and may start afresh. */
static void after_fork_in_child(void)
{
    notes_unlock();
    bar_forget();
    bar_unlock();
    engine_forget();
    events_forget();
    kfd_forget();
    drm_forget();
    svm_forget();
    vm_forget();
    buffers_forget();
    counters = (struct simgpu_counters){0};
    failure_candidates = 0;
    events_unlock();
    lock_reset();
}

static bool has_ioctl_named(const struct ioctl *table, const char *name)
{
    for (size_t i = 0; i < IOCTL_NUMBERS; i++) {
        if (table[i].handle && !table[i].is_event_traffic && strcasecmp(table[i].name, name) == 0)
            return true;
    }
    return false;
}

static void start_once(void)
{
    const char *name = settings.fail_ioctl.name;
    if (*name && !has_ioctl_named(kfd_ioctls, name) && !has_ioctl_named(drm_ioctls, name)) {
        note("SIMGPU_FAIL_IOCTL: no ioctl named %s can be made to fail; expected a name such as "
             "alloc_memory_of_gpu, map_memory_to_gpu, create_queue or create_event",
             name);
        _exit(EXIT_USAGE);
    }
    svm_set_xnack(settings.svm && settings.model->is_apu);
    bar_start();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

void driver_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
}

static bool is_due_to_fail(const struct ioctl *row)
{
    const struct ioctl_failure *failure = &settings.fail_ioctl;
    if (failure->nth == 0 || (*failure->name && strcasecmp(failure->name, row->name) != 0))
        return false;
    if (++failure_candidates != failure->nth)
        return failure->and_later && failure_candidates > failure->nth;
    note("failing %s, as SIMGPU_FAIL_IOCTL asks", row->name);
    return true;
}

int driver_ioctl(const struct device_file *device, unsigned long request, void *argument)
{
    if (device->is_kfd && device->inherited)
        return -EBADF;
    const struct ioctl *row = &(device->is_kfd ? kfd_ioctls : drm_ioctls)[_IOC_NR(request)];
    if (!row->handle) {
        report("unsupported: %s ioctl %#lx (%s)", device->is_kfd ? "KFD" : "DRM", _IOC_NR(request),
               row->name ? row->name : "unknown");
        return -ENOTTY;
    }
    /* Arguments grow at their end, so a longer one will do. */
    if (_IOC_SIZE(request) < row->argument_size)
        return -EINVAL;
    if (!argument)
        return -EFAULT;
    if (row->is_event_traffic)
        return row->handle(device->gpu, argument);

    lock_acquire();
    counters.ioctls++;
    int result = is_due_to_fail(row) ? -ENOMEM : row->handle(device->gpu, argument);
    lock_release();
    return result;
}

static int map_buffer(void **address, size_t size, int protection, int flags, uint64_t offset)
{
    uint64_t start;
    const struct buffer *buffer = buffer_at_mmap_offset(offset, &start);
    if (!buffer || buffer->fd < 0 || start > buffer->size || size > buffer->size - start)
        return -EINVAL;
    if (buffer->kind == BUFFER_VRAM && !settings.large_bar)
        protection = PROT_NONE;
    *address = mmap(*address, size, protection, flags, buffer->fd, (off_t)start);
    if (*address == MAP_FAILED)
        return -errno;
    madvise(*address, size, MADV_DONTDUMP);
    bar_mapped(*address, size, protection, buffer, start);
    return 0;
}

int driver_mmap(void **address, size_t size, int protection, int flags, uint64_t offset)
{
    lock_acquire();
    int result = map_buffer(address, size, protection, flags, offset);
    lock_release();
    return result;
}

void driver_before_munmap(void *address, size_t size)
{
    bar_unmapping(address, size);
    if (!settings.svm || lock_is_mine())
        return;
    lock_acquire();
    svm_clear((uintptr_t)address, page_ceil((uintptr_t)address + size));
    lock_release();
}
