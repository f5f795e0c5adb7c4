/* What the runtime has asked of ROCr. The library must be named in HSA_TOOLS_LIB. */
#ifndef TESTS_LEDGER_REQUESTS_H
#define TESTS_LEDGER_REQUESTS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct request {
    bool is_on_gpu;
    uint32_t pool_flags; /* hsa_amd_memory_pool_global_flag_t */
    uint32_t flags;      /* hsa_amd_memory_pool_flag_t */
};

/* Finds the live allocation or lock that holds a host address. */
bool request_find(const void *address, struct request *request);

#ifdef __cplusplus
}
#endif

#endif
