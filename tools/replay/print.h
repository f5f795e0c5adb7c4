/* --info and --list. A failure's message reads on from "cannot read X: ". */
#ifndef TOOLS_REPLAY_PRINT_H
#define TOOLS_REPLAY_PRINT_H

#include "tools/replay/options.h"
#include "tools/replay/reader.h"

#include <stdio.h>

/* print_info reads only the header and the first records, unless the file is cut short. */
hipError_t print_info(FILE *out, struct reader *reader, const struct options *options);
hipError_t print_list(FILE *out, struct reader *reader, const struct options *options);

/* Prints a recording's text as a JSON string or, if `is_bare`, without the quotes. */
void print_text(FILE *out, struct bytes text, bool is_bare);

static inline struct bytes inline_data(const struct record *record)
{
    return record->frame ? (struct bytes){record->data.data, 0} : record->data;
}

#endif
