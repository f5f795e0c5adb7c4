#include "graph/stream/ipc_event.h"

#include "aql/fault.h"
#include "base/log.h"
#include "graph/stream/gate.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    /* Records in different streams complete in any order. A waiter would be released early only by
     * one that is this many records later than its own. */
    SLOTS = 4096,
    /* A fault wakes nobody here, so sleepers look for one this often. */
    FAULT_CHECK_NANOSECONDS = 50000000,
    ADDRESS_MAGIC = 0x41514556,
};

struct ipc_event_page {
    _Atomic uint32_t changes; /* the futex */
    _Atomic uint64_t latest;
    _Atomic uint64_t completed[SLOTS]; /* the greatest such record, by its number modulo SLOTS */
};

/* What a handle holds. The file has no name, so a process that is killed leaves nothing behind. */
struct address {
    uint32_t magic;
    int32_t process;
    int64_t descriptor;
    uint64_t inode; /* tells it from a later file with the same descriptor */
};

struct ipc_event {
    _Atomic uint32_t references;
    int descriptor;
    uint64_t inode;
    struct ipc_event_page *page;
};

struct record {
    struct ipc_event *ipc_event;
    uint64_t number;
};

/* Takes over the descriptor, even after a failure. */
static hipError_t map_page(int descriptor, uint64_t inode, struct ipc_event **mapped)
{
    struct ipc_event *ipc_event = malloc(sizeof(*ipc_event));
    void *page = ipc_event ? mmap(NULL, sizeof(struct ipc_event_page), PROT_READ | PROT_WRITE,
                                  MAP_SHARED, descriptor, 0)
                           : MAP_FAILED;
    if (page == MAP_FAILED) {
        free(ipc_event);
        close(descriptor);
        return fail_no_host_memory();
    }
    *ipc_event =
        (struct ipc_event){.references = 1, .descriptor = descriptor, .inode = inode, .page = page};
    *mapped = ipc_event;
    return hipSuccess;
}

hipError_t ipc_event_create(struct ipc_event **ipc_event)
{
    struct stat file;
    int descriptor = memfd_create("aquila-event", MFD_CLOEXEC);
    if (descriptor >= 0 && ftruncate(descriptor, sizeof(struct ipc_event_page)) == 0 &&
        fstat(descriptor, &file) == 0)
        return map_page(descriptor, file.st_ino, ipc_event);
    hipError_t error = fail_loudly(hipErrorOperatingSystem, "cannot make an interprocess event: %s",
                                   strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return error;
}

void ipc_event_export(const struct ipc_event *ipc_event, hipIpcEventHandle_t *handle)
{
    *handle = (hipIpcEventHandle_t){{0}};
    memcpy(handle,
           &(struct address){ADDRESS_MAGIC, getpid(), ipc_event->descriptor, ipc_event->inode},
           sizeof(struct address));
}

static bool is_page(const struct stat *file, const struct address *address)
{
    return S_ISREG(file->st_mode) && file->st_ino == address->inode &&
           file->st_size == sizeof(struct ipc_event_page);
}

hipError_t ipc_event_open(const hipIpcEventHandle_t *handle, struct ipc_event **ipc_event)
{
    struct address address;
    memcpy(&address, handle, sizeof(address));
    if (address.magic != ADDRESS_MAGIC)
        return fail(
            hipErrorInvalidValue,
            "the handle is not from hipIpcGetEventHandle in a process that also runs on Aquila");
    if (address.process == getpid())
        return fail(hipErrorInvalidContext, "a process cannot open its own handle");

    char path[64];
    struct stat file;
    text_append(&TEXT_BUFFER(path), "/proc/%d/fd/%d", address.process, (int)address.descriptor);
    /* The file is checked before it is opened, since opening another file can have effects. */
    int descriptor =
        stat(path, &file) == 0 && is_page(&file, &address) ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (descriptor >= 0 && fstat(descriptor, &file) == 0 && is_page(&file, &address))
        return map_page(descriptor, address.inode, ipc_event);
    if (descriptor >= 0)
        close(descriptor);
    return fail(hipErrorInvalidValue,
                "cannot open the event at %s: it was destroyed, or its process is not ours to see",
                path);
}

void ipc_event_release(struct ipc_event *ipc_event)
{
    /* Acquire-release pairs with itself: the last holder follows every other holder's use. */
    if (!ipc_event ||
        atomic_fetch_sub_explicit(&ipc_event->references, 1, memory_order_acq_rel) != 1)
        return;
    munmap(ipc_event->page, sizeof(struct ipc_event_page));
    close(ipc_event->descriptor);
    free(ipc_event);
}

static uint64_t latest(const struct ipc_event *ipc_event)
{
    return atomic_load_explicit(&ipc_event->page->latest, memory_order_relaxed);
}

static void complete(struct ipc_event_page *page, uint64_t number)
{
    _Atomic uint64_t *slot = &page->completed[number % SLOTS];
    uint64_t seen = atomic_load_explicit(slot, memory_order_relaxed);
    /* The releases pair with the acquires in check and await. */
    while (seen < number && !atomic_compare_exchange_weak_explicit(
                                slot, &seen, number, memory_order_release, memory_order_relaxed))
        continue;
    atomic_fetch_add_explicit(&page->changes, 1, memory_order_release);
    syscall(SYS_futex, &page->changes, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}

static hipError_t check(struct ipc_event_page *page, uint64_t number)
{
    hipError_t error = fault_check();
    if (error)
        return error;
    /* Acquire pairs with the release in complete. */
    if (atomic_load_explicit(&page->completed[number % SLOTS], memory_order_acquire) < number)
        return hipErrorNotReady;
    fence_begin_epoch();
    return hipSuccess;
}

static hipError_t await(struct ipc_event_page *page, uint64_t number)
{
    lock_check_may_block();
    for (;;) {
        /* Acquire pairs with the release in complete. */
        uint32_t changes = atomic_load_explicit(&page->changes, memory_order_acquire);
        hipError_t error = check(page, number);
        if (error != hipErrorNotReady)
            return error;
        syscall(SYS_futex, &page->changes, FUTEX_WAIT, changes,
                &(struct timespec){.tv_nsec = FAULT_CHECK_NANOSECONDS}, NULL, 0);
    }
}

/* The record completes after a fault too, or the other processes would wait for ever. */
static void run_record(void *data, hipError_t status)
{
    (void)status;
    struct record *record = data;
    complete(record->ipc_event->page, record->number);
    ipc_event_release(record->ipc_event);
    free(record);
}

static void run_wait(void *data, hipError_t status)
{
    struct record *record = data;
    if (!status)
        (void)await(record->ipc_event->page, record->number);
    ipc_event_release(record->ipc_event);
    free(record);
}

static hipError_t submit(struct stream *stream, void (*function)(void *, hipError_t),
                         struct record record)
{
    atomic_fetch_add_explicit(&record.ipc_event->references, 1, memory_order_relaxed);
    hipError_t error = gate_submit_host_call(stream, function, &record, sizeof(record));
    /* The caller's reference remains. */
    if (error)
        atomic_fetch_sub_explicit(&record.ipc_event->references, 1, memory_order_relaxed);
    return error;
}

hipError_t ipc_event_record(struct ipc_event *ipc_event, struct stream *stream)
{
    uint64_t number =
        atomic_fetch_add_explicit(&ipc_event->page->latest, 1, memory_order_relaxed) + 1;
    hipError_t error = submit(stream, run_record, (struct record){ipc_event, number});
    /* Others may already be waiting for that number. */
    if (error)
        complete(ipc_event->page, number);
    return error;
}

hipError_t ipc_event_enqueue_wait(struct ipc_event *ipc_event, struct stream *stream)
{
    uint64_t number = latest(ipc_event);
    hipError_t error = check(ipc_event->page, number);
    return error == hipErrorNotReady ? submit(stream, run_wait, (struct record){ipc_event, number})
                                     : error;
}

hipError_t ipc_event_query(const struct ipc_event *ipc_event)
{
    return check(ipc_event->page, latest(ipc_event));
}

hipError_t ipc_event_synchronize(const struct ipc_event *ipc_event)
{
    return await(ipc_event->page, latest(ipc_event));
}
