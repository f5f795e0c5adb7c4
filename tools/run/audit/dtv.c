#include "dtv.h"

#include <gnu/libc-version.h>
#include <stddef.h>
#include <string.h>

/* The layout is private to glibc, but the releases that need this can no longer change. The first
 * entry holds the number of modules that fit, and the second a generation. */
struct entry {
    size_t words[2];
};

enum {
    HEAD_ENTRIES = 2,
    FIRST_CAPACITY = 15,
    LARGE_CAPACITY = 4096
};

void dtv_enlarge(void)
{
#ifdef __x86_64__
    static struct entry large[HEAD_ENTRIES + LARGE_CAPACITY];
    if (strverscmp(gnu_get_libc_version(), "2.42") >= 0)
        return;
    /* The second word of the thread's control block points at the table's second entry. */
    struct entry **control = NULL;
    __asm__("mov %%fs:0, %0" : "=r"(control));
    const struct entry *table = control[1] - 1;
    size_t capacity = table->words[0];
    if (capacity <= FIRST_CAPACITY || capacity >= LARGE_CAPACITY)
        return;
    memcpy(large, table, (HEAD_ENTRIES + capacity) * sizeof(*table));
    large[0].words[0] = LARGE_CAPACITY;
    control[1] = &large[1];
#endif
}
