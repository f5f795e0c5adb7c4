/* Copies that pass through staging buffers, which the host fills or empties. */
#ifndef LIB_COPY_STAGED_H
#define LIB_COPY_STAGED_H

#include "lib/copy/copy.h"

/* The source has been read when this returns, and `last` is the point of the last piece. */
hipError_t staged_upload(struct stream *stream, const struct copy_plan *plan,
                         enum completion completion, struct point *last);

/* The destination has been written when staged_download or staged_relay returns. */
hipError_t staged_download(struct stream *stream, const struct copy_plan *plan);
hipError_t staged_relay(struct stream *stream, const struct copy_plan *plan);

#endif
