#include "scenario.h"

#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_REQUIREMENT = 70,
    EXIT_SKIP = 77,
    HANG_SECONDS = 60,
};

void scenario_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: %s does not hold\n", file, line, condition);
    _exit(EXIT_REQUIREMENT);
}

void scenario_skip(void)
{
    _exit(EXIT_SKIP);
}

void wait_for_success(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static _Noreturn void become(scenario_fn *scenario, int variant, const char *environment,
                             int output, int reports)
{
    /* cmocka's handlers would carry on with the tests in this process. */
    const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS};
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        signal(crashes[i], SIG_DFL);
    alarm(HANG_SECONDS);
    dup2(output, STDERR_FILENO);

    static char variables[512];
    snprintf(variables, sizeof(variables), "SIMGPU_REPORT_FILE=/proc/self/fd/%d %s", reports,
             environment);
    for (char *variable = strtok(variables, " "); variable; variable = strtok(NULL, " "))
        putenv(variable);
    scenario(variant);
    _exit(EXIT_SUCCESS);
}

static void read_and_close(int fd, char *text, size_t size)
{
    ssize_t length = pread(fd, text, size - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    close(fd);
}

const struct outcome *scenario_run(scenario_fn *scenario, int variant, const char *environment)
{
    static struct outcome outcome;
    int output = memfd_create("output", 0);
    int reports = memfd_create("reports", 0);
    if (output < 0 || reports < 0)
        abort();
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        become(scenario, variant, environment, output, reports);

    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    read_and_close(output, outcome.output, sizeof(outcome.output));
    read_and_close(reports, outcome.reports, sizeof(outcome.reports));
    if (outcome.status == EXIT_SKIP)
        skip();
    return &outcome;
}

static void fail_with(const struct outcome *outcome, int variant, const char *environment)
{
    fputs(outcome->output, stderr);
    fail_msg("variant %d with \"%s\" ended with status %d", variant, environment, outcome->status);
}

void expect_clean(scenario_fn *scenario, int variant, const char *environment)
{
    const struct outcome *outcome = scenario_run(scenario, variant, environment);
    if (outcome->status != 0 || *outcome->reports)
        fail_with(outcome, variant, environment);
}

void expect_clean_on_seeds(scenario_fn *scenario, int variant, const char *environment)
{
    for (int seed = 0; seed <= 3; seed++) {
        char seeded[256];
        snprintf(seeded, sizeof(seeded), "%s SIMGPU_SEED=%d", environment, seed);
        expect_clean(scenario, variant, seeded);
    }
}

void assert_matches(const char *text, const char *pattern)
{
    char anywhere[512];
    snprintf(anywhere, sizeof(anywhere), "*%s*", pattern);
    if (fnmatch(anywhere, text, 0) != 0)
        fail_msg("expected \"%s\" in:\n%s", pattern, text);
}

void expect_report(scenario_fn *scenario, int variant, const char *environment, int status,
                   const char *pattern)
{
    const struct outcome *outcome = scenario_run(scenario, variant, environment);
    if (outcome->status != status)
        fail_with(outcome, variant, environment);
    assert_matches(outcome->reports, pattern);
    assert_matches(outcome->output, pattern);
    print_message("%s", outcome->reports);
}
