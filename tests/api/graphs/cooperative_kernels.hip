#include <hip/hip_runtime.h>

#include <hip/hip_cooperative_groups.h>

namespace groups = cooperative_groups;

// Each block takes its neighbour's word, which is right only if all have stored theirs.
__global__ void rotate_in_grid(uint32_t *words, uint32_t rounds)
{
    groups::grid_group grid = groups::this_grid();
    for (uint32_t round = 0; round < rounds; round++) {
        uint32_t taken = words[(blockIdx.x + 1) % gridDim.x];
        grid.sync();
        words[blockIdx.x] = taken;
        grid.sync();
    }
}

// The same among grids, whose words are in host memory.
__global__ void rotate_among_grids(volatile uint32_t *words)
{
    groups::multi_grid_group grids = groups::this_multi_grid();
    uint32_t taken = words[(grids.grid_rank() + 1) % grids.num_grids()];
    grids.sync();
    if (blockIdx.x == 0 && threadIdx.x == 0)
        words[grids.grid_rank()] = taken + static_cast<uint32_t>(grids.size());
}

#ifndef __HIP_DEVICE_COMPILE__
extern "C" {
extern void *const rotate_in_grid_stub = reinterpret_cast<void *>(rotate_in_grid);
extern void *const rotate_among_grids_stub = reinterpret_cast<void *>(rotate_among_grids);
}
#endif
