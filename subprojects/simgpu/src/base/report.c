#include "base/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/settings.h"

enum {
    /* One bug in a loop would otherwise bury the first message, which is the useful one. */
    MAX_PRINTED_REPORTS = 50,
};

struct message {
    char text[4096];
    size_t length;
};

static atomic_uint_least64_t reports;

/* Without nonnull, gcc warns of the path that UBSan adds for a null format. */
__attribute__((format(printf, 2, 0), nonnull)) static void
compose(struct message *message, const char *format, va_list arguments)
{
    static const char prefix[] = "simgpu: ";
    memcpy(message->text, prefix, sizeof(prefix));
    vsnprintf(message->text + strlen(prefix), sizeof(message->text) - sizeof(prefix), format,
              arguments);
    message->length = strlen(message->text);
    message->text[message->length++] = '\n';
}

/* One write, so that messages of several threads and processes stay whole. */
static bool emit(int fd, const struct message *message)
{
    return write(fd, message->text, message->length) == (ssize_t)message->length;
}

static void append_to_report_file(const struct message *message)
{
    int fd = open(settings.report_file, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0 || !emit(fd, message))
        note("cannot write to SIMGPU_REPORT_FILE=%s: %s", settings.report_file, strerror(errno));
    if (fd >= 0)
        close(fd);
}

/* Only the hashes themselves pass between threads here, so no ordering is needed. */
static bool is_worth_printing(const struct message *message)
{
    static atomic_uint_least64_t printed[MAX_PRINTED_REPORTS];
    static atomic_flag limit_was_announced = ATOMIC_FLAG_INIT;
    uint64_t hash = hash_bytes(message->text, message->length) | 1;
    for (size_t i = 0; i < MAX_PRINTED_REPORTS; i++) {
        uint_least64_t found = 0;
        if (atomic_compare_exchange_strong_explicit(&printed[i], &found, hash, memory_order_relaxed,
                                                    memory_order_relaxed))
            return true;
        if (found == hash)
            return false;
    }
    if (!atomic_flag_test_and_set_explicit(&limit_was_announced, memory_order_relaxed))
        note("further reports are counted but not printed");
    return false;
}

void report(const char *format, ...)
{
    atomic_fetch_add_explicit(&reports, 1, memory_order_relaxed);
    struct message message;
    va_list arguments;
    va_start(arguments, format);
    compose(&message, format, arguments);
    va_end(arguments);
    if (!is_worth_printing(&message))
        return;
    emit(STDERR_FILENO, &message);
    if (settings.report_file)
        append_to_report_file(&message);
}

void note(const char *format, ...)
{
    struct message message;
    va_list arguments;
    va_start(arguments, format);
    compose(&message, format, arguments);
    va_end(arguments);
    emit(STDERR_FILENO, &message);
}

uint64_t report_count(void)
{
    return atomic_load_explicit(&reports, memory_order_relaxed);
}
