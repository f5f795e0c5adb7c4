/* Which kernels a GPU may have been running when it failed. A packet's body stays in its slot, so
 * this needs nothing of a launch but a note of when a ring changes hands. */
#ifndef AQL_SUSPECTS_H
#define AQL_SUSPECTS_H

#include "aql/ring.h"

#define SUSPECT_LIMIT 5

struct suspects {
    size_t count;
    bool has_more;
    struct suspect {
        const struct agent *agent;
        uint64_t kernel_object;
        const struct timeline *timeline;
    } list[SUSPECT_LIMIT];
};

/* Lists the likeliest kernel first. A null `agent` or `queue` stands for any. */
void suspects_find(const struct agent *agent, const hsa_queue_t *queue, struct suspects *suspects);

#endif
