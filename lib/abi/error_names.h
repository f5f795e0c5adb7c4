/* The names and descriptions of hipError_t's values. */
#ifndef LIB_ABI_ERROR_NAMES_H
#define LIB_ABI_ERROR_NAMES_H

#include <aquila/hip/error.h>
#include <stdbool.h>

bool error_is_known(hipError_t error);

/* A value that is not known counts as hipErrorUnknown. */
const char *error_name(hipError_t error);
const char *error_description(hipError_t error);

#endif
