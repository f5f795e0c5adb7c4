#include "tls_room.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* glibc obeys the last mention of a tunable. */
#define SURPLUS "glibc.rtld.optional_static_tls="
/* Follows a SURPLUS of ours, and says how much of it we added. glibc skips unknown names. */
#define ROOM ":aquila.tls_room="

enum {
    GLIBC_DEFAULT_SURPLUS = 512
};

struct surplus {
    const char *start; /* NULL if the tunable is not set */
    const char *end;
    size_t bytes;
    size_t room;
};

static struct surplus find_surplus(const char *tunables)
{
    struct surplus last = {.bytes = GLIBC_DEFAULT_SURPLUS};
    for (char *rest = (char *)tunables; rest && (rest = strstr(rest, SURPLUS));) {
        last.start = rest;
        last.bytes = strtoul(rest + strlen(SURPLUS), &rest, 0);
        last.room =
            strncmp(rest, ROOM, strlen(ROOM)) == 0 ? strtoul(rest + strlen(ROOM), &rest, 10) : 0;
        last.end = rest;
    }
    return last;
}

size_t tls_room(const char *tunables)
{
    return find_surplus(tunables).room;
}

char *tls_room_add(const char *tunables, size_t room)
{
    struct surplus old = find_surplus(tunables);
    const char *kept = tunables ? tunables : "";
    char *added = NULL;
    return asprintf(&added, "%s%s" SURPLUS "%zu" ROOM "%zu", kept, kept[0] ? ":" : "",
                    old.bytes - old.room + room, room) < 0
               ? NULL
               : added;
}

void tls_room_remove_unusual(char *tunables)
{
    struct surplus last = find_surplus(tunables);
    if (last.room > TLS_ROOM_USUAL && *last.end == '\0')
        tunables[last.start == tunables ? 0 : last.start - tunables - 1] = '\0';
}
