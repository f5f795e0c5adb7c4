/* Memory for small records that their users recycle and never free. The records lie close together
 * and in large pages, so that following links among them seldom misses the TLB. */
#ifndef POOL_MAP_RECORDS_H
#define POOL_MAP_RECORDS_H

#include "base/compiler.h"

/* Zero is empty. Its user serialises calls. */
struct records {
    struct record_chunk *newest;
    char *next;
    size_t left;
};

/* Returns zeroed memory, or NULL. If every size is a multiple of CACHE_LINE, so is every
 * address. */
void *records_take(struct records *records, size_t size);

/* Frees every record at once. */
void records_finish(struct records *records);

#endif
