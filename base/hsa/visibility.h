/* The lists of HIP_VISIBLE_DEVICES and CUDA_VISIBLE_DEVICES. */
#ifndef BASE_HSA_VISIBILITY_H
#define BASE_HSA_VISIBILITY_H

#include <stdint.h>

/* Writes the indices that `list` picks into `order`, and returns how many. A null list picks all.
 * As in stock HIP and CUDA, the first entry that names no GPU ends the list. */
uint32_t visibility_choose(const char *variable, const char *list, const char *const *uuids,
                           uint32_t gpu_count, uint32_t *order);

#endif
