// Apart from the other kernels, since a __managed__ variable starts the runtime before main.
#include <hip/hip_runtime.h>

extern "C" {

__managed__ unsigned int tally[2] = {40, 2};

__global__ void add_up_tally()
{
    tally[0] += tally[1];
}

unsigned int *tally_on_host()
{
    return tally;
}

void launch_add_up_tally()
{
    add_up_tally<<<1, 1>>>();
}
}
