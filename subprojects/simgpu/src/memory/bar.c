/*
 * The host's mappings are kept closed, so that each access faults. The handler takes note, opens
 * the page and sets the CPU's trap flag; the trap after that one instruction closes the page again.
 */
#include "memory/bar.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "base/settings.h"
#include "base/spans.h"
#include "base/util.h"

enum {
    TRAP_FLAG = 0x100,
    FAULT_WAS_WRITE = 2,
    REP_PREFIX = 0xf3,
    MOVSB = 0xa4,
    STOSB = 0xaa,
    /* A CPU reads at most a cache line at a time. */
    LONGEST_READ = 64,
    /* Beyond this the oldest are taken to have arrived. */
    MAX_POSTED_WRITES = 4096,
};

struct window {
    unsigned gpu;
    int protection;
    uintptr_t to_own; /* turns the program's address into simgpu's own for the same byte */
};

struct posted_writes {
    struct {
        uintptr_t start;
        uintptr_t end;
    } ranges[MAX_POSTED_WRITES];
    size_t count;
};

static atomic_bool watching;
static struct sigaction original_on_fault;
static struct sigaction original_on_trap;

/* A thread holds this from its fault to its trap. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct spans windows; /* of struct window */
static struct posted_writes posted[MAX_GPUS];
static uint64_t reads;

/* One instruction has at most two operands in memory, and each may straddle two pages. */
static _Thread_local struct {
    void *pages[4];
    size_t count;
} opened;

void bar_lock(void)
{
    pthread_mutex_lock(&mutex);
}

void bar_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

static void note_access(const struct window *window, uint64_t address, uint64_t size, bool writes)
{
    struct posted_writes *writes_of_gpu = &posted[window->gpu];
    if (writes) {
        size_t slot = writes_of_gpu->count++ % MAX_POSTED_WRITES;
        writes_of_gpu->ranges[slot].start = address + window->to_own;
        writes_of_gpu->ranges[slot].end = address + window->to_own + size;
    } else {
        reads += (size + LONGEST_READ - 1) / LONGEST_READ;
        writes_of_gpu->count = 0;
    }
}

/* Notes a string instruction's access if it is through the BAR, and returns where to make it. */
static void *reach(uint64_t address, uint64_t size, bool writes)
{
    const struct span *span = spans_find(&windows, address);
    if (!span)
        return (void *)address;
    const struct window *window = span->value;
    note_access(window, address, size, writes);
    return (void *)(address + window->to_own);
}

/* memcpy and memset use these two for long runs, and the CPU would trap after every byte. */
static bool run_string_instruction(greg_t *registers)
{
    const unsigned char *code = (const unsigned char *)registers[REG_RIP];
    if (code[0] != REP_PREFIX || (code[1] != MOVSB && code[1] != STOSB))
        return false;
    /* The instruction starts again for what lies beyond this page. */
    uint64_t to = (uint64_t)registers[REG_RDI];
    uint64_t size = min_u64((uint64_t)registers[REG_RCX], PAGE_BYTES - to % PAGE_BYTES);
    if (code[1] == STOSB) {
        memset(reach(to, size, true), (unsigned char)registers[REG_RAX], size);
    } else {
        uint64_t from = (uint64_t)registers[REG_RSI];
        size = min_u64(size, PAGE_BYTES - from % PAGE_BYTES);
        const void *source = reach(from, size, false);
        memmove(reach(to, size, true), source, size);
        registers[REG_RSI] += (greg_t)size;
    }
    registers[REG_RDI] += (greg_t)size;
    registers[REG_RCX] -= (greg_t)size;
    return true;
}

static void end_step(greg_t *registers)
{
    while (opened.count > 0)
        mprotect(opened.pages[--opened.count], PAGE_BYTES, PROT_NONE);
    registers[REG_EFL] &= ~TRAP_FLAG;
    bar_unlock();
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    uint64_t address = (uintptr_t)info->si_addr;
    bool writes = registers[REG_ERR] & FAULT_WAS_WRITE;
    if (opened.count == 0)
        bar_lock();
    const struct span *span = spans_find(&windows, address);
    const struct window *window = span ? span->value : NULL;
    if (!window || (writes && !(window->protection & PROT_WRITE)) ||
        opened.count == ARRAY_SIZE(opened.pages)) {
        /* The fault is the program's own, and happens again under the handler that it had. */
        end_step(registers);
        sigaction(number, &original_on_fault, NULL);
    } else if (run_string_instruction(registers)) {
        end_step(registers);
    } else {
        note_access(window, address, 1, writes);
        opened.pages[opened.count] = (void *)page_floor(address);
        mprotect(opened.pages[opened.count++], PAGE_BYTES, window->protection);
        registers[REG_EFL] |= TRAP_FLAG;
    }
    errno = saved_errno;
}

static void on_trap(int number, siginfo_t *info UNUSED, void *context)
{
    if (opened.count > 0) {
        end_step(((ucontext_t *)context)->uc_mcontext.gregs);
        return;
    }
    sigaction(number, &original_on_trap, NULL);
    raise(number);
}

void bar_start(void)
{
    /* A host on xGMI is coherent with the GPU's memory, and has no PCIe to cross. */
    if (!settings.counting || settings.model->has_xgmi_to_host)
        return;
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, &original_on_fault);
    action.sa_sigaction = on_trap;
    sigaction(SIGTRAP, &action, &original_on_trap);
    atomic_store_explicit(&watching, true, memory_order_relaxed);
}

bool bar_is_watched(void)
{
    return atomic_load_explicit(&watching, memory_order_relaxed);
}

void bar_mapped(void *address, size_t size, int protection, const struct buffer *buffer,
                uint64_t offset)
{
    bar_unmapping(address, size);
    if (!bar_is_watched() || protection == PROT_NONE ||
        (buffer->kind != BUFFER_VRAM && buffer->kind != BUFFER_FLUSH_REGISTERS))
        return;
    uint64_t start = (uintptr_t)address;
    struct window window = {buffer->gpu, protection, (uintptr_t)buffer->host + offset - start};
    bar_lock();
    spans_insert_copy(&windows, start, page_ceil(start + size), &window, sizeof(window));
    mprotect(address, size, PROT_NONE);
    bar_unlock();
}

void bar_unmapping(void *address, size_t size)
{
    if (!bar_is_watched())
        return;
    uint64_t start = (uintptr_t)address;
    bar_lock();
    spans_cut(&windows, start, page_ceil(start + size), sizeof(struct window));
    bar_unlock();
}

uint64_t bar_reads(void)
{
    bar_lock();
    uint64_t count = reads;
    bar_unlock();
    return count;
}

size_t bar_find_posted(unsigned gpu, const void *bytes, size_t size)
{
    if (!bar_is_watched())
        return size;
    uintptr_t start = (uintptr_t)bytes;
    uintptr_t first = start + size;
    bar_lock();
    for (size_t i = 0; i < min_u64(posted[gpu].count, MAX_POSTED_WRITES); i++) {
        if (posted[gpu].ranges[i].end > start)
            first = min_u64(first, max_u64(posted[gpu].ranges[i].start, start));
    }
    bar_unlock();
    return first - start;
}

void bar_forget(void)
{
    spans_free_all(&windows);
    for (unsigned gpu = 0; gpu < MAX_GPUS; gpu++)
        posted[gpu].count = 0;
    reads = 0;
}
