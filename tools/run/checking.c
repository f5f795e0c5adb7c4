#include "lib/tools/output.h"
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
    char path[PATH_MAX];
    bool is_per_process =
        output_expand(text_of(environment_get(report.variable, "")), &TEXT_BUFFER(path));
    if (!is_per_process)
        empty(path);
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
