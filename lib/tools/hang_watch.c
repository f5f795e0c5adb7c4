#include "lib/tools/hang_watch.h"

#include "base/callers.h"
#include "base/clock.h"
#include "base/settings.h"
#include "base/text.h"
#include "base/worker.h"
#include "lib/tools/hang_report.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

#define LOOK_NANOSECONDS (NANOSECONDS_PER_SECOND / 10)

static struct {
    uint64_t patience; /* in nanoseconds, or zero */
    uint64_t reported; /* when the latest report of a long wait was printed */
    sem_t requests;
    struct sigaction displaced;
} watch;

/* Reads "30", "0.5", "30s" or "5 min". strtod would go by the program's locale. */
static bool parse_time(struct text text, uint64_t *nanoseconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"sec", 1}, {"ms", 1e-3}, {"m", 60}, {"min", 60}, {"h", 3600}};
    double number = 0;
    double divisor = 0; /* zero before the point */
    size_t digits = 0;
    for (; text.length > 0; text = (struct text){text.start + 1, text.length - 1}) {
        char character = text.start[0];
        if (character == '.' && divisor == 0) {
            divisor = 1;
            continue;
        }
        if (character < '0' || character > '9')
            break;
        number = number * 10 + (character - '0');
        divisor *= 10;
        digits++;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(units) && digits > 0 && digits < 10; i++) {
        double seconds = number / (divisor > 0 ? divisor : 1) * units[i].seconds;
        if (text_equals_ignoring_case(text_trim(text), units[i].name) && seconds < 1e9) {
            *nanoseconds = (uint64_t)(seconds * 1e9);
            return true;
        }
    }
    return false;
}

/* Returns zero for any other signal, each of which has a meaning that a handler would take away. */
static int parse_signal(struct text text)
{
    static const struct {
        const char *name;
        int number;
    } signals[] = {{"SIGUSR1", SIGUSR1}, {"SIGUSR2", SIGUSR2}, {"SIGQUIT", SIGQUIT}};
    uint64_t number = 0;
    (void)text_to_number(text, &number);
    for (size_t i = 0; i < ARRAY_LENGTH(signals); i++) {
        if (text_equals_ignoring_case(text, signals[i].name) ||
            text_equals_ignoring_case(text, signals[i].name + strlen("SIG")) ||
            number == (uint64_t)signals[i].number)
            return signals[i].number;
    }
    return number >= (uint64_t)SIGRTMIN && number <= (uint64_t)SIGRTMAX ? (int)number : 0;
}

/* A handler that the program had installed still runs. */
static void on_signal(int number, siginfo_t *details, void *context)
{
    int saved_errno = errno;
    sem_post(&watch.requests);
    errno = saved_errno;
    if (watch.displaced.sa_handler == SIG_DFL || watch.displaced.sa_handler == SIG_IGN)
        return;
    if (watch.displaced.sa_flags & SA_SIGINFO)
        watch.displaced.sa_sigaction(number, details, context);
    else
        watch.displaced.sa_handler(number);
}

/* A wait that a report has shown causes no other. */
static void note_if_overdue(const struct caller *caller, void *is_overdue)
{
    *(bool *)is_overdue |=
        caller->since > watch.reported && clock_nanoseconds() - caller->since >= watch.patience;
}

static void keep_watch(struct job *job)
{
    (void)job;
    for (;;) {
        if (watch.patience)
            clock_nap(LOOK_NANOSECONDS);
        if ((watch.patience ? sem_trywait : sem_wait)(&watch.requests) == 0)
            hang_report_print("a signal asks what HIP is doing");
        bool is_overdue = false;
        if (watch.patience)
            callers_visit(note_if_overdue, &is_overdue);
        if (is_overdue) {
            watch.reported = clock_nanoseconds();
            hang_report_print("a call has lasted longer than AQUILA_HANG_SECONDS");
        }
    }
}

static void start(void)
{
    static struct job job = {.run = keep_watch};
    struct text time = setting_trimmed(SETTING_HANG_SECONDS);
    struct text name = setting_trimmed(SETTING_HANG_SIGNAL);
    int signal = parse_signal(name);
    if (time.length > 0 && !parse_time(time, &watch.patience))
        setting_report_mistake(SETTING_HANG_SECONDS, "a time such as 30, 0.5 or 10min");
    if (name.length > 0 && !signal)
        setting_report_mistake(SETTING_HANG_SIGNAL,
                               "USR1, USR2, QUIT or the number of a real-time signal");
    if ((!watch.patience && !signal) || sem_init(&watch.requests, 0, 0) != 0 || worker_start(&job))
        return;
    atomic_store_explicit(&callers_note_waits, true, memory_order_relaxed);
    if (!signal)
        return;
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(signal, NULL, &watch.displaced);
    sigaction(signal, &action, NULL);
}

static void attach(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}

static bool is_on(void)
{
    return atomic_load_explicit(&callers_note_waits, memory_order_relaxed);
}

static void note_call(struct call *call)
{
    struct caller outer = callers_enter(call, call->began);
    call->proceed(call);
    callers_leave(outer);
}

/* A launch stays direct. It blocks only in a wait, which notes itself. */
static bool wants(const struct entry_point *entry)
{
    return entry->starts_runtime && !strstr(entry->name, "Launch");
}

const struct layer hang_layer = {attach, is_on, note_call, wants};
