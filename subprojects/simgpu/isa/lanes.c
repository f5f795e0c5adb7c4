/* Chooses between the two builds of each lane loop. */
#include "lanes.h"

bool isa_use_avx2;

void isa_detect_host_features(void)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    isa_use_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                   __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                   __builtin_cpu_supports("popcnt");
#endif
}
