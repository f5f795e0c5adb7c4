/* Turns addresses of code into functions and lines, through llvm-symbolizer. The caller makes sure
 * that one thread is here at a time. */
#ifndef LIB_CHECK_SYMBOLS_H
#define LIB_CHECK_SYMBOLS_H

#include "base/bytes.h"

struct loaded_code {
    const void *module;
    uintptr_t base;
    size_t size;
    struct bytes elf;
};

struct source_line {
    const char *function; /* or NULL */
    const char *file;     /* or NULL */
    uint32_t line;
    uint32_t column;
};

/* What one address is. It has at least one line, and the innermost inlined function is first. */
struct location {
    const char *object; /* the host's file, or NULL for device code and for code that has gone */
    uint64_t offset;    /* in that file, or in the code object */
    size_t count;
    const struct source_line *lines;
};

/* Looks up those of these return addresses that are new, in one run of the symbolizer. */
void symbols_look_up(const void *const addresses[], size_t count);

/* An address that has not been looked up gets no names. The result lasts for ever. */
struct location symbols_of_host(const void *address);

/* `code` may be NULL. The result is for symbols_release, which also accepts a zeroed one. */
struct location symbols_of_device(const struct loaded_code *code, uint64_t pc);
void symbols_release(const struct location *location);

#endif
