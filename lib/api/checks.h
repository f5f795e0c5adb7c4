/* Checks that many calls share. */
#ifndef LIB_API_CHECKS_H
#define LIB_API_CHECKS_H

#include "base/log.h"

#define fail_null(parameter) fail(hipErrorInvalidValue, "`%s` is null", #parameter)

static inline hipError_t check_flags(uint32_t flags, uint32_t known)
{
    return flags & ~known
               ? fail(hipErrorInvalidValue, "the flags 0x%x have no meaning here", flags & ~known)
               : hipSuccess;
}

#endif
