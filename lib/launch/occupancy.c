#include "lib/launch/occupancy.h"

#include "lib/device/device.h"

/* These hold for gfx90a, gfx942 and gfx950. A kernel's count of vector registers includes the
 * accumulators. */
enum {
    SIMDS_PER_COMPUTE_UNIT = 4,
    WAVES_PER_SIMD = 8,
    WAVE_THREADS = 64,
    VECTOR_REGISTERS = 512,
    VECTOR_GRANULE = 8,
    SCALAR_REGISTERS = 800,
    SCALAR_GRANULE = 16,
    /* KFD always installs a trap handler, which takes this many more for each wave. */
    TRAP_SCALAR_REGISTERS = 16,
    /* LDS is handed out in this many pieces: of 512 bytes, or of 1,280 on gfx950. */
    SHARED_PIECES = 128,
};

static uint64_t waves_that_fit(uint32_t available, uint32_t used, uint32_t granule)
{
    return available / max_u64(align_up(used, granule), granule);
}

static uint64_t resident_threads(const struct kernel *kernel)
{
    uint64_t waves =
        min_u64(waves_that_fit(VECTOR_REGISTERS, kernel->vector_registers, VECTOR_GRANULE),
                waves_that_fit(SCALAR_REGISTERS, kernel->scalar_registers + TRAP_SCALAR_REGISTERS,
                               SCALAR_GRANULE));
    return min_u64(waves, WAVES_PER_SIMD) * SIMDS_PER_COMPUTE_UNIT * WAVE_THREADS;
}

static uint64_t shared_piece(const struct kernel *kernel)
{
    return max_u64(agents[kernel->device].shared_bytes / SHARED_PIECES, 1);
}

uint32_t occupancy_blocks(const struct kernel *kernel, uint32_t threads, size_t shared_bytes)
{
    const struct device *device = &devices[kernel->device];
    if (threads > (uint32_t)device->properties.maxThreadsPerBlock)
        return 0;
    uint64_t blocks = resident_threads(kernel) / align_up(threads, WAVE_THREADS);
    uint64_t shared = kernel->group_bytes + min_u64(shared_bytes, UINT32_MAX);
    uint64_t pieces = (shared + shared_piece(kernel) - 1) / shared_piece(kernel);
    return (uint32_t)(pieces ? min_u64(blocks, SHARED_PIECES / pieces) : blocks);
}

uint32_t occupancy_largest_block(const struct kernel *kernel, uint32_t limit)
{
    uint64_t most = min_u64(kernel->group_item_limit,
                            (uint64_t)devices[kernel->device].properties.maxThreadsPerBlock);
    return (uint32_t)max_u64(min_u64(min_u64(limit, most), resident_threads(kernel)), 1);
}

size_t occupancy_spare_bytes(const struct kernel *kernel, uint32_t blocks)
{
    uint64_t share = blocks ? SHARED_PIECES / blocks * shared_piece(kernel) : 0;
    return min_u64(share - min_u64(share, kernel->group_bytes),
                   atomic_load_explicit(&kernel->dynamic_bytes_limit, memory_order_relaxed));
}
