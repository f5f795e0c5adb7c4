/* Gives the recorded work to streams, in its order. Work that follows a hold stays here until the
 * hold is left, so nothing that HIP has been given waits for this thread. The null stream's order
 * is kept here too, on a stream like any other. */
#ifndef TOOLS_REPLAY_STREAMS_H
#define TOOLS_REPLAY_STREAMS_H

#include "lib/record/format.h"

/* Takes the types from RECORD_STREAM to RECORD_LEAVE. ENTER sets `player.origin` to its hold's. */
void streams_replay(const struct record *record);

/* These wait for the work that HIP has been given. */
void streams_sync_device(uint64_t device);
void streams_sync_all(void);

/* Whether the host has waited for all the work that HIP has been given. */
bool streams_are_idle(void);

/* SYNCs in a row share one --patience, so each other record calls this. */
void streams_renew_patience(void);

#endif
