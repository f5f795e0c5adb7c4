/* With an auditor, glibc sizes static TLS before it has seen the program's libraries (its bug
 * 31991). Their TLS must then fit into the surplus that is meant for dlopen. We make room for it by
 * adding to that surplus in GLIBC_TUNABLES, and by no more than is needed, since static TLS comes
 * out of every thread's stack. */
#ifndef TOOLS_RUN_TLS_ROOM_H
#define TOOLS_RUN_TLS_ROOM_H

#include <stddef.h>

#define TUNABLES "GLIBC_TUNABLES"

/* Enough for Aquila, ROCr and the runtimes of C, C++ and OpenMP. */
enum {
    TLS_ROOM_USUAL = 3072
};

/* The bytes of room in a value of GLIBC_TUNABLES, which may be NULL. */
size_t tls_room(const char *tunables);

/* The same settings with `room` bytes of room, in memory from malloc. NULL if there is none. */
char *tls_room_add(const char *tunables, size_t room);

/* Takes off the end of `tunables` what tls_room_add has put there, if that exceeds the usual. */
void tls_room_remove_unusual(char *tunables);

#endif
