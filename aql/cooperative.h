/* The ring for kernels whose blocks wait for each other. The driver keeps such a grid resident, and
 * gives it a hardware barrier, only on one queue of each GPU. */
#ifndef AQL_COOPERATIVE_H
#define AQL_COOPERATIVE_H

#include "aql/ring.h"

struct cooperative {
    struct lock lock;
    struct ring *_Atomic ring;
    const struct timeline *_Atomic first_user;
    _Atomic bool has_other_users;
};

bool cooperative_is_supported(const struct agent *agent);

/* Makes the ring on first use. */
hipError_t cooperative_prepare(struct cooperative *cooperative, const struct agent *agent);

/* Notes a use, and returns whether the timeline may make the ring wait for its earlier work. Only a
 * timeline that has had the ring to itself before may, since no other stream seems to need it. */
bool cooperative_may_block(struct cooperative *cooperative, const struct timeline *timeline);

/* Publishes a cooperative dispatch and a marker behind it. It may return RETRY_AFTER_STALL. */
hipError_t cooperative_publish(struct ring *ring, const struct timeline *author,
                               const struct dispatch *dispatch, uint64_t *position,
                               struct stall *stall);

#endif
