/* Device printf. A work-item sends a message in pieces of up to seven words: a control word, the
 * format, and the arguments. Only the hostcall thread calls these. */
#ifndef LIB_SERVICES_PRINTF_H
#define LIB_SERVICES_PRINTF_H

#include <stdint.h>
#include <stdio.h>

/* Takes one piece, and leaves the reply in `words`. */
void printf_serve(uint64_t words[8]);

/* `words` holds the format and the arguments. A conversion that is unknown, or that has no argument
 * left, is printed as it stands. */
void printf_format(FILE *out, const uint64_t *words, size_t count);

#endif
