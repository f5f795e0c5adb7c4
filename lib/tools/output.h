/* Opens the file that a setting such as AQUILA_TRACE names. */
#ifndef LIB_TOOLS_OUTPUT_H
#define LIB_TOOLS_OUTPUT_H

#include "base/text.h"

#include <limits.h>
#include <sys/types.h>

/* Appends the name that a pattern gives: "%p" stands for the process's ID, and "%%" for "%". It
 * returns whether the name has that ID in it. */
bool output_expand(struct text pattern, struct text_buffer *out);

/* If another process is using the pattern's file, this one's ID is added to the name. Returns a
 * descriptor, or -1 with errno. */
int output_open(struct text pattern, int access, mode_t mode, char path[PATH_MAX]);

/* Opens the file for appending, by any number of processes. */
int output_open_shared(struct text pattern, char path[PATH_MAX]);

/* Empties and locks a regular file. It fails with EWOULDBLOCK if another process has a lock. */
int output_open_alone(const char *path, int access, mode_t mode);

#endif
