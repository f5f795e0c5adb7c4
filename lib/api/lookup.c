#include "base/text.h"
#include "lib/abi/abi.h"
#include "lib/abi/entry.h"
#include "lib/api.h"
#include "lib/checks.h"

#include <stdlib.h>

/* Programs give 100 * major + minor, or HIP_VERSION. */
enum {
    FIRST_VERSION_OF_R0600 = 600,
    FIRST_FULL_VERSION = 10000000,
    FIRST_FULL_VERSION_OF_R0600 = 60000000,
};

static int compare_name(const void *name, const void *entry)
{
    return strcmp(name, ((const struct entry_address *)entry)->name);
}

static const struct entry_address *find(const char *name, const char *suffix)
{
    char whole[256];
    text_append(&TEXT_BUFFER(whole), "%s%s", name, suffix);
    return bsearch(whole, entry_addresses, entry_count, sizeof(entry_addresses[0]), compare_name);
}

hipError_t api_hipGetProcAddress(const char *name, void **function, int version, uint64_t flags,
                                 hipDriverProcAddressQueryResult *status,
                                 hipStream_t default_stream)
{
    if (!name || !function)
        return name ? fail_null(function) : fail_null(name);
    if (flags > hipEnablePerThreadDefaultStream)
        return fail(hipErrorInvalidValue, "the flags name no default stream");

    if (flags == hipEnableDefault && default_stream == hipStreamPerThread)
        flags = hipEnablePerThreadDefaultStream;
    const struct entry_address *entry = NULL;
    if (version >=
        (version < FIRST_FULL_VERSION ? FIRST_VERSION_OF_R0600 : FIRST_FULL_VERSION_OF_R0600))
        entry = find(name, "R0600");
    if (!entry && flags == hipEnablePerThreadDefaultStream)
        entry = find(name, "_spt");
    if (!entry)
        entry = find(name, "");
    *function = entry ? (void *)entry->function : NULL;
    if (status)
        *status = entry ? HIP_GET_PROC_ADDRESS_SUCCESS : HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return entry ? hipSuccess
                 : fail(hipErrorInvalidValue, "HIP has no entry point \"%.200s\"", name);
}

/* A name is resolved as this ABI's headers would resolve it. hipDriverEntryPointQueryResult and
 * hipDriverProcAddressQueryResult have equal values. */
hipError_t api_hipGetDriverEntryPoint(const char *name, void **function, unsigned long long flags,
                                      hipDriverEntryPointQueryResult *status,
                                      hipStream_t default_stream)
{
    return api_hipGetProcAddress(name, function, abi.version, flags,
                                 (hipDriverProcAddressQueryResult *)status, default_stream);
}
