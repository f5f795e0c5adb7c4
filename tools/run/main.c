#include "run.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    dprintf(STDERR_FILENO, "aquila-run: ");
    vdprintf(STDERR_FILENO, format, arguments);
    dprintf(STDERR_FILENO, "\n");
    va_end(arguments);
    _exit(EXIT_OURS);
}

static const char *advice_for_missing(const char *program)
{
    if (!strchr(program, '/') && access(program, X_OK) == 0)
        return "; for the one in this folder, put ./ before it";
    return strchr(program, '=') ? "; set variables before aquila-run" : "";
}

void execute(char **command)
{
    execvp(command[0], command);
    int reason = errno;
    dprintf(STDERR_FILENO, "aquila-run: cannot run %s: %s%s\n", command[0], strerror(reason),
            reason == ENOENT ? advice_for_missing(command[0]) : "");
    _exit(reason == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static const char *setting_or(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value && value[0] ? value : fallback;
}

int main(int count, char **arguments)
{
    struct options options;
    options_parse(count, arguments, &options);
    environment_prepare(&options);
    if (!options.simulate)
        execute(options.command);

    dprintf(STDERR_FILENO, "aquila-run: %s on %s simulated %s, not on real hardware%s\n",
            options.stock ? "stock HIP" : "Aquila", setting_or("SIMGPU_GPUS", "1"),
            setting_or("SIMGPU_TARGET", "gfx90a"),
            options.null_device ? "; kernels are skipped" : "");
    supervise(options.command);
}
