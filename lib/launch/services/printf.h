/* Device printf. A work-item sends a message in pieces of up to seven words: a control word, the
 * format, and the arguments. */
#ifndef LIB_LAUNCH_SERVICES_PRINTF_H
#define LIB_LAUNCH_SERVICES_PRINTF_H

#include "base/bytes.h"

#include <stdio.h>

/* Takes one piece, and leaves the reply in `words`. Only the hostcall thread calls it. */
void printf_serve(uint64_t words[8]);

/* `words` holds the format and the arguments. A conversion that is unknown, or that has no argument
 * left, is printed as it stands. */
void printf_format(FILE *out, const uint64_t *words, size_t count);

/* Prints the records of buffered printf. `formats` is the metadata's list of literal formats. False
 * if a record is damaged, and the rest were not printed. */
bool printf_records(FILE *out, FILE *errors, struct bytes records, struct bytes formats);

#endif
