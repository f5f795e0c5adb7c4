/* Decides who wrote exposed memory, which nothing tells. It is compared with its shadow whenever a
 * thread enters or leaves the runtime: what changed while only the host ran is recorded, and what
 * changed while only GPUs ran is hashed. */
#ifndef LIB_RECORD_EXPOSURE_H
#define LIB_RECORD_EXPOSURE_H

#include "lib/record/shadows.h"
#include "lib/record/streams.h"

/* Notes that the stream's latest work may write host memory. Other memory may become exposed
 * before that work is complete. */
void exposure_note_work(struct stream *stream, bool is_exposed);

/* Whether such work has outlasted exposure_await, and so may be waiting for the host. */
bool exposure_is_stuck(void);

/* Takes the turn, and records what has changed. It may release the lock meanwhile. */
void exposure_update(void);

/* These enclose the time in which this thread runs none of the program's code. */
void exposure_pause_thread(void);
void exposure_resume_thread(void);

/* These enclose one of the program's callbacks, on a service thread. */
void exposure_adopt_thread(void);
void exposure_dismiss_thread(void);

/* Waits for the point, but gives up once exposed memory stops changing, or after ten seconds. The
 * caller has dropped the turn, and the lock is released meanwhile. */
void exposure_await(struct point point);

#endif
