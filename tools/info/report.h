/* Writes nested facts to standard output, as indented text or as JSON. */
#ifndef TOOLS_INFO_REPORT_H
#define TOOLS_INFO_REPORT_H

#include "base/compiler.h"

struct report {
    bool json;
    bool is_first; /* nothing has been written at this level */
    uint32_t depth;
    uint32_t lists; /* a bit for each open level that is a list */
};

/* `key` is NULL for the whole report and for an item of a list. */
void report_open(struct report *report, const char *key, bool is_list);
void report_close(struct report *report);

/* `text` may be NULL, and may hold any bytes. */
void report_text(struct report *report, const char *key, const char *text);
void report_number(struct report *report, const char *key, uint64_t number);
void report_flag(struct report *report, const char *key, bool flag);

#endif
