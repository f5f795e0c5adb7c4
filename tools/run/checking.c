#include "run.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *from_root(const char *file, const char *noun)
{
    const char *base = base_of(&file, noun);
    char *path = NULL;
    if (asprintf(&path, "%s%s%s", base, base[0] ? "/" : "", file) < 0)
        die("out of memory");
    return path;
}

/* Turns each "%%" into "%", as the runtime will. False if a "%p" gives each process a file. */
static bool names_one_file(char *pattern)
{
    char *out = pattern;
    for (const char *at = pattern; *at; at++) {
        if (strncmp(at, "%p", 2) == 0)
            return false;
        at += strncmp(at, "%%", 2) == 0;
        *out++ = *at;
    }
    *out = '\0';
    return true;
}

static void empty(const char *path)
{
    FILE *emptied = fopen(path, "we");
    if (!emptied || fclose(emptied) != 0)
        die("cannot write the findings to %s: %s", path, strerror(errno));
}

/* A file that all processes append to starts empty, so that it holds this run's findings. */
static void start_report(const char *file)
{
    const struct output report = {"findings", "--check-report", "AQUILA_CHECK_REPORT", ".json"};
    output_request(&report, file);
    char *path = strdup(environment_get(report.variable, ""));
    if (!path)
        die("out of memory");
    if (names_one_file(path))
        empty(path);
    free(path);
}

void checking_prepare(const struct options *options)
{
    environment_set("AQUILA_CHECK", options->checks);
    if (options->check_suppress) {
        char *path = from_root(options->check_suppress, "suppressions");
        if (access(path, R_OK) != 0)
            die("cannot read the suppressions in %s: %s", path, strerror(errno));
        environment_set("AQUILA_CHECK_SUPPRESS", path);
        free(path);
    }
    if (options->check_report)
        start_report(options->check_report);
    /* Guard pages need this, and another library may start ROCr before the runtime can set it. */
    if (options->checks && !options->simulate)
        environment_set("HSA_DISABLE_FRAGMENT_ALLOCATOR", "1");
}
