#include "restart.h"

#include "../tls_room.h"
#include "elf_file.h"

#include <argz.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_FILE "/proc/self/exe"

/* As the kernel passed them. If ld.so was run as a command, they include its own. */
static char **read_arguments(void)
{
    static char *text;
    FILE *file = fopen("/proc/self/cmdline", "re");
    if (!file)
        return NULL;
    size_t size = 0;
    FILE *copy = open_memstream(&text, &size);
    for (int byte = 0; copy && (byte = getc(file)) != EOF;)
        (void)putc(byte, copy);
    (void)fclose(file);
    if (!copy || fclose(copy) != 0)
        return NULL;
    char **arguments = calloc(argz_count(text, size) + 1, sizeof(*arguments));
    if (arguments)
        argz_extract(text, size, arguments);
    return arguments;
}

static bool is_own_file(const char *path)
{
    struct stat file;
    struct stat own;
    return stat(path, &file) == 0 && stat(OWN_FILE, &own) == 0 && file.st_dev == own.st_dev &&
           file.st_ino == own.st_ino;
}

/* Repeats the first execve if it can, so that the process keeps its name. */
static void execute_again(char **arguments)
{
    const char *path = (const char *)getauxval(AT_EXECFN);
    bool loader_is_the_command = getauxval(AT_BASE) == 0;
    if (is_own_file(path)) {
        execv(path, arguments);
    } else if (!loader_is_the_command) {
        /* It is a script, and the kernel has put its interpreter before it. */
        char **own = arguments;
        while (*own && strcmp(*own, path) != 0)
            own++;
        if (*own)
            execv(path, own);
    }
    execv(OWN_FILE, arguments);
}

void restart_unless_tls_fits(const char *library)
{
    static size_t needed;
    static bool has_failed;
    struct elf_file file;
    elf_open(&file, library);
    needed += elf_tls_size(&file);
    elf_close(&file);
    char *tunables = getenv(TUNABLES);
    if (needed <= tls_room(tunables) || has_failed)
        return;

    tls_room_remove_unusual(tunables);
    /* The usual room is for the libraries still to come. */
    char *larger = tls_room_add(tunables, needed + TLS_ROOM_USUAL);
    char **arguments = read_arguments();
    if (larger && arguments && setenv(TUNABLES, larger, 1) == 0)
        execute_again(arguments);

    /* The program may run all the same, since not all TLS has to be static. */
    has_failed = true;
    dprintf(STDERR_FILENO,
            "aquila-run: cannot start the program again, to make room for the TLS of %s: %s\n",
            library, strerror(errno));
    free(larger);
    free(arguments);
}

/* In place, since the program's own libc is about to take over this environment. */
void restart_finish(void)
{
    tls_room_remove_unusual(getenv(TUNABLES));
}
