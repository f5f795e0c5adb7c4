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

struct board {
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

struct beacon {
    _Atomic uint32_t references;
    int descriptor;
    uint64_t inode;
    struct board *board;
};

struct record {
    struct beacon *beacon;
    uint64_t number;
};

/* Takes over the descriptor, even after a failure. */
static hipError_t map_board(int descriptor, uint64_t inode, struct beacon **mapped)
{
    struct beacon *beacon = malloc(sizeof(*beacon));
    void *board =
        beacon ? mmap(NULL, sizeof(struct board), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
               : MAP_FAILED;
    if (board == MAP_FAILED) {
        free(beacon);
        close(descriptor);
        return fail_no_host_memory();
    }
    *beacon =
        (struct beacon){.references = 1, .descriptor = descriptor, .inode = inode, .board = board};
    *mapped = beacon;
    return hipSuccess;
}

hipError_t beacon_create(struct beacon **beacon)
{
    struct stat file;
    int descriptor = memfd_create("aquila-event", MFD_CLOEXEC);
    if (descriptor >= 0 && ftruncate(descriptor, sizeof(struct board)) == 0 &&
        fstat(descriptor, &file) == 0)
        return map_board(descriptor, file.st_ino, beacon);
    hipError_t error = fail_loudly(hipErrorOperatingSystem, "cannot make an interprocess event: %s",
                                   strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return error;
}

void beacon_export(const struct beacon *beacon, hipIpcEventHandle_t *handle)
{
    *handle = (hipIpcEventHandle_t){{0}};
    memcpy(handle, &(struct address){ADDRESS_MAGIC, getpid(), beacon->descriptor, beacon->inode},
           sizeof(struct address));
}

static bool is_board(const struct stat *file, const struct address *address)
{
    return S_ISREG(file->st_mode) && file->st_ino == address->inode &&
           file->st_size == sizeof(struct board);
}

hipError_t beacon_open(const hipIpcEventHandle_t *handle, struct beacon **beacon)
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
    /* Looked at first, since merely opening some other file can have effects. */
    int descriptor =
        stat(path, &file) == 0 && is_board(&file, &address) ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (descriptor >= 0 && fstat(descriptor, &file) == 0 && is_board(&file, &address))
        return map_board(descriptor, address.inode, beacon);
    if (descriptor >= 0)
        close(descriptor);
    return fail(hipErrorInvalidValue,
                "cannot open the event at %s: it was destroyed, or its process is not ours to see",
                path);
}

void beacon_release(struct beacon *beacon)
{
    /* Acquire-release pairs with itself: the last holder follows every other holder's use. */
    if (!beacon || atomic_fetch_sub_explicit(&beacon->references, 1, memory_order_acq_rel) != 1)
        return;
    munmap(beacon->board, sizeof(struct board));
    close(beacon->descriptor);
    free(beacon);
}

static uint64_t latest(const struct beacon *beacon)
{
    return atomic_load_explicit(&beacon->board->latest, memory_order_relaxed);
}

static void complete(struct board *board, uint64_t number)
{
    _Atomic uint64_t *slot = &board->completed[number % SLOTS];
    uint64_t seen = atomic_load_explicit(slot, memory_order_relaxed);
    /* The releases pair with the acquires in check and await. */
    while (seen < number && !atomic_compare_exchange_weak_explicit(
                                slot, &seen, number, memory_order_release, memory_order_relaxed))
        continue;
    atomic_fetch_add_explicit(&board->changes, 1, memory_order_release);
    syscall(SYS_futex, &board->changes, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}

static hipError_t check(struct board *board, uint64_t number)
{
    hipError_t error = fault_check();
    if (error)
        return error;
    /* Acquire pairs with the release in complete. */
    if (atomic_load_explicit(&board->completed[number % SLOTS], memory_order_acquire) < number)
        return hipErrorNotReady;
    fence_begin_epoch();
    return hipSuccess;
}

static hipError_t await(struct board *board, uint64_t number)
{
    lock_check_may_block();
    for (;;) {
        /* Acquire pairs with the release in complete. */
        uint32_t changes = atomic_load_explicit(&board->changes, memory_order_acquire);
        hipError_t error = check(board, number);
        if (error != hipErrorNotReady)
            return error;
        syscall(SYS_futex, &board->changes, FUTEX_WAIT, changes,
                &(struct timespec){.tv_nsec = FAULT_CHECK_NANOSECONDS}, NULL, 0);
    }
}

/* After a fault too, or the other processes would wait for ever. */
static void run_record(void *data, hipError_t status)
{
    (void)status;
    struct record *record = data;
    complete(record->beacon->board, record->number);
    beacon_release(record->beacon);
    free(record);
}

static void run_wait(void *data, hipError_t status)
{
    struct record *record = data;
    if (!status)
        (void)await(record->beacon->board, record->number);
    beacon_release(record->beacon);
    free(record);
}

static hipError_t submit(struct stream *stream, void (*function)(void *, hipError_t),
                         struct record record)
{
    atomic_fetch_add_explicit(&record.beacon->references, 1, memory_order_relaxed);
    hipError_t error = gate_submit_host_call(stream, function, &record, sizeof(record));
    /* The caller's reference remains. */
    if (error)
        atomic_fetch_sub_explicit(&record.beacon->references, 1, memory_order_relaxed);
    return error;
}

hipError_t beacon_record(struct beacon *beacon, struct stream *stream)
{
    uint64_t number =
        atomic_fetch_add_explicit(&beacon->board->latest, 1, memory_order_relaxed) + 1;
    hipError_t error = submit(stream, run_record, (struct record){beacon, number});
    /* Others may already be waiting for that number. */
    if (error)
        complete(beacon->board, number);
    return error;
}

hipError_t beacon_enqueue_wait(struct beacon *beacon, struct stream *stream)
{
    uint64_t number = latest(beacon);
    hipError_t error = check(beacon->board, number);
    return error == hipErrorNotReady ? submit(stream, run_wait, (struct record){beacon, number})
                                     : error;
}

hipError_t beacon_query(const struct beacon *beacon)
{
    return check(beacon->board, latest(beacon));
}

hipError_t beacon_synchronize(const struct beacon *beacon)
{
    return await(beacon->board, latest(beacon));
}
