#include "shared.h"

__global__ void triple(int *word)
{
    *word *= 3;
}

// Returns with its kernels still pending.
extern "C" void plugin_launch(int *word)
{
    triple<<<1, 1>>>(word);
    add<<<1, 1>>>(word, 1);
}
