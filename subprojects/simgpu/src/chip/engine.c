#include "chip/engine.h"

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <simgpu/counters.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/settings.h"
#include "base/util.h"
#include "check/check.h"
#include "chip/aql.h"
#include "chip/dispatch.h"
#include "chip/pace.h"
#include "chip/sdma.h"
#include "chip/workers.h"
#include "memory/vm.h"

/*
 * A doorbell is a plain store, so it has to be polled. After a short spin the engine naps for a
 * fraction of the time that it has been idle, which bounds both its latency and its cost.
 */
#define SPIN_TIME (60 * MICROSECOND)
#define TIME_SLICE (300 * MICROSECOND)
#define NAP_FRACTION 8
#define LONGEST_NAP (10 * MILLISECOND)
/* A kernel that counts out a delay in short steps loses a whole nap at each step. */
#define LONGEST_NAP_OF_A_TIMER (100 * MICROSECOND)

/* A look at a doorbell costs its producer a cache miss, so a busy one is left alone this long. */
#define NULL_POLL_INTERVAL (20 * MICROSECOND)

#define DOORBELL_NEVER_RUNG UINT64_MAX

enum nap_state {
    AWAKE,
    NAPPING,
    WOKEN,
};

/* ThreadSanitizer cannot see how signals order a GPU's accesses, so it must not judge them. */
__attribute__((weak)) void AnnotateIgnoreReadsBegin(const char *file, int line);
__attribute__((weak)) void AnnotateIgnoreWritesBegin(const char *file, int line);

static struct queue *queues;
static bool started;
static _Atomic uint64_t clock_read_at;
static uint64_t rounds_without_progress;
static atomic_uint nap_state;

struct queue *engine_queues(void)
{
    return queues;
}

void engine_wake(void)
{
    /* Pairs with the exchange and the store in nap: the engine sees the new work, or is woken. */
    if (atomic_exchange(&nap_state, WOKEN) == NAPPING)
        syscall(SYS_futex, &nap_state, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

void engine_note_clock_read(void)
{
    atomic_store_explicit(&clock_read_at, now_ns(), memory_order_relaxed);
}

/* A `duration` of 0 is until woken. */
static void nap(uint64_t duration)
{
    struct timespec timeout = {(time_t)(duration / SECOND), (long)(duration % SECOND)};
    /* This exchange and the store below pair with the exchange in engine_wake. */
    if (atomic_exchange(&nap_state, NAPPING) != WOKEN)
        syscall(SYS_futex, &nap_state, FUTEX_WAIT_PRIVATE, NAPPING, duration ? &timeout : NULL,
                NULL, 0);
    atomic_store(&nap_state, AWAKE);
}

static void spin(uint64_t duration)
{
    uint64_t end = now_ns() + duration;
    while (now_ns() < end)
        continue;
}

bool engine_fetch(void)
{
    bool any = false;
    for (struct queue *queue = queues; queue; queue = queue->next) {
        queue_poll_doorbell(queue);
        if (!queue->stopped)
            any |= queue->setup.kind == QUEUE_AQL ? aql_fetch(queue) : sdma_fetch(queue);
    }
    if (any)
        pace_host_is_busy();
    return any;
}

static bool run_round(void)
{
    bool progress = engine_fetch();
    for (struct queue *queue = queues; queue; queue = queue->next) {
        if (queue->oldest && !pace_skips_turn())
            progress |= queue->setup.kind == QUEUE_AQL ? aql_advance(queue) : sdma_advance(queue);
    }
    return workers_run(progress) || progress;
}

/* Sets `pause` if the host seems to be streaming packets rather than waiting for them. They count
 * across rounds, since an engine that keeps up sees only one in each. */
static bool run_null_round(bool *pause)
{
    bool progress = false;
    bool urgent = false;
    static uint64_t retired;
    for (struct queue *queue = queues; queue; queue = queue->next) {
        queue_poll_doorbell(queue);
        if (queue->setup.kind == QUEUE_SDMA) {
            sdma_fetch(queue);
            progress |= sdma_advance(queue);
            continue;
        }
        uint64_t before = queue->fetched;
        progress |= aql_retire_unrun(queue, &urgent);
        retired += queue->fetched - before;
        urgent |= queue->fetched < queue->rung || queue->fetched - before > queue->ring_size / 4;
    }
    *pause = progress && retired > 1 && !urgent;
    if (urgent)
        retired = 0;
    return progress;
}

/*
 * The host often spins while it waits. If the two share a core, a short time slice lets the engine
 * cut in when its nap ends (Linux 6.12 and later).
 */
static void ask_for_prompt_wake_ups(void)
{
    struct {
        uint32_t size;
        uint32_t policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice;
        uint64_t deadline_and_period[2];
    } attributes;
    prctl(PR_SET_TIMERSLACK, MICROSECOND);
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.slice = TIME_SLICE;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void engine_adopt_thread(const char *name)
{
    pthread_setname_np(pthread_self(), name);
    if (AnnotateIgnoreReadsBegin && AnnotateIgnoreWritesBegin) {
        AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    }
}

static void *run(void *unused UNUSED)
{
    engine_adopt_thread("simgpu");
    ask_for_prompt_wake_ups();

    uint64_t busy_at = now_ns();
    uint64_t idle = 0;
    lock_acquire();
    for (;;) {
        bool pause = false;
        bool progress = settings.null ? run_null_round(&pause) : run_round();
        uint64_t now = now_ns();
        rounds_without_progress = progress ? 0 : rounds_without_progress + 1;
        if (progress)
            busy_at = now;
        if (!progress)
            check_idle(idle, now - busy_at);
        idle = now - busy_at;
        if (!pause && idle < SPIN_TIME) {
            lock_yield();
            continue;
        }

        bool has_queues = queues != NULL;
        uint64_t clock_unread = now - atomic_load_explicit(&clock_read_at, memory_order_relaxed);
        uint64_t longest = clock_unread < 2 * LONGEST_NAP ? LONGEST_NAP_OF_A_TIMER : LONGEST_NAP;
        lock_release();
        if (pause)
            spin(NULL_POLL_INTERVAL);
        else
            nap(has_queues ? min_u64(idle / NAP_FRACTION, longest) : 0);
        lock_acquire();
    }
    return NULL;
}

EXPORT void simgpu_settle(void)
{
    /* One round is not enough, since a kernel may do some work in the step in which it yields. */
    const uint64_t enough_rounds = 3;
    lock_acquire();
    rounds_without_progress = 0;
    while (queues && rounds_without_progress < enough_rounds) {
        lock_release();
        engine_wake();
        usleep(1);
        lock_acquire();
    }
    lock_release();
}

static void before_unmap(unsigned gpu, const struct region *region)
{
    dispatch_drop_code(gpu, region);
    check_unmap(gpu, region);
}

static int start(void)
{
    /* The program's signal handlers must not run on this thread, but a crash should be seen. */
    sigset_t blocked;
    sigset_t original;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &original);
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &original, NULL);
    if (error)
        return -error;

    pthread_detach(thread);
    pace_start();
    vm_set_unmap_hook(before_unmap);
    started = true;
    return 0;
}

int engine_add_queue(struct queue *queue, _Atomic uint64_t *doorbell)
{
    int error = started ? 0 : start();
    if (error)
        return error;
    queue->doorbell = doorbell;
    queue->last_doorbell = DOORBELL_NEVER_RUNG;
    atomic_store_explicit(doorbell, DOORBELL_NEVER_RUNG, memory_order_relaxed);
    struct queue **link = &queues;
    while (*link)
        link = &(*link)->next;
    *link = queue;
    engine_wake();
    return 0;
}

void engine_remove_queue(struct queue *queue)
{
    struct queue **link = &queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
}

void engine_forget(void)
{
    check_forget();
    while (queues) {
        struct queue *queue = queues;
        queues = queue->next;
        queue_destroy(queue);
    }
    dispatch_forget();
    workers_forget();
    started = false;
}
