/* Chooses an SDMA engine for each copy. An engine waits for a copy's dependency inside its own
 * ring, and blocks every later copy meanwhile. So no copy goes behind another timeline's unmet
 * wait. */
#ifndef AQL_ENGINE_H
#define AQL_ENGINE_H

#include "aql/operation.h"
#include "aql/signal.h"

struct engine_copy {
    const struct timeline *timeline;
    const struct copy *copy;
    struct signal *awaited; /* the marker or copy before it, or NULL */
    struct signal *blocker; /* the marker that it waits for, even through other copies, or NULL */
    struct signal *done;
};

enum engine_result {
    ENGINE_STARTED,
    ENGINE_BUSY,    /* Every engine that could take the copy is blocked by another timeline. */
    ENGINE_REFUSED, /* No engine can take it. */
};

/* Looks up the calls with which ROCr lets an engine be chosen, from ROCm 5.6 on. */
void engines_discover(void);

/* Whether an engine can make a pitched copy between the host and a GPU. */
bool engine_takes_rectangle(const struct pitched *to, const struct pitched *from);

enum engine_result engine_start(const struct engine_copy *request);

#endif
