/* A tool for HSA_TOOLS_LIB, which calls HIP while ROCr loads it. */
#include <aquila/hip.h>
#include <stdbool.h>

bool OnLoad(void *table, uint64_t version, uint64_t failure_count, const char *const *failures);

/* The program that loads the tool defines this. */
extern hipError_t result_within_tool;

bool OnLoad(void *table, uint64_t version, uint64_t failure_count, const char *const *failures)
{
    (void)table, (void)version, (void)failure_count, (void)failures;
    result_within_tool = hipSetDevice(0);
    return true;
}
