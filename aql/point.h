/* What the host can learn about a point, and how it waits for one. */
#ifndef AQL_POINT_H
#define AQL_POINT_H

#include "aql/timeline.h"

/* Whether it is already known to be released. Reads no signal and takes no lock. */
static inline bool point_is_known(struct point point)
{
    return !point.timeline || trail_is_complete(&point.timeline->trail, point.sequence);
}

/* Whether the markers sent so far show it to be released. Sends none. */
bool point_poll(struct point point);

/* Success or hipErrorNotReady. Sends a marker if none covers it, so that asking again can succeed.
 */
hipError_t point_query(struct point point, enum reach reach);

/* The first waits in the style that the program chose for the point's GPU. */
hipError_t point_wait(struct point point, enum reach reach);
hipError_t point_wait_asleep(struct point point, enum reach reach);

/* The host knows that the point is complete, and may now act on that. The calls above do this.
 */
void point_note_seen(struct point point);

/* False while it is parked. Otherwise the caller owns a reference to the place's signal. */
bool point_locate(struct point point, struct place *place);

bool point_is_parked(struct point point);
hipError_t point_wait_published(struct point point);

#endif
