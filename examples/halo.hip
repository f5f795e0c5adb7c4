// A halo exchange between MPI ranks on one node, each with a GPU. A rank owns a band of a periodic
// grid. After each step it writes its edge rows straight into its neighbours' memory, through HIP
// IPC, and interprocess events order the steps. MPI carries no halo, and no rank waits for its GPU
// before the end. Rank 0 checks the result against one rank doing it all, and against the CPU.
//
//   hipcc $(mpicc --showme:compile) halo.hip $(mpicc --showme:link) -o halo
//   mpirun -n 4 aquila-run ./halo
#define OMPI_SKIP_MPICXX
#include <hip/hip_runtime.h>
#include <mpi.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) check(call, #call)

namespace
{

constexpr unsigned int width = 256;
constexpr size_t band_rows = 16;
constexpr size_t row_bytes = width * sizeof(uint32_t);
constexpr int steps = 40;

using Cells = std::vector<uint32_t>;

// Rows between two halo rows. Even and odd steps have a grid and an event each, so that a rank may
// be a step ahead of its neighbours.
struct Band {
    size_t rows;
    uint32_t *grids[2];
    hipEvent_t halos_sent[2];
};

struct BandHandles {
    hipIpcMemHandle_t grids[2];
    hipIpcEventHandle_t halos_sent[2];
};

void check(hipError_t error, const char *call)
{
    if (error != hipSuccess) {
        (void)std::fprintf(stderr, "%s: %s\n", call, hipGetErrorString(error));
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

// Wrapping integer arithmetic is exact, and never forgets a stale halo.
__host__ __device__ uint32_t next_value(const uint32_t *above, const uint32_t *row,
                                        const uint32_t *below, unsigned int x)
{
    return 3 * row[x] + row[(x + 1) % width] + row[(x + width - 1) % width] + 5 * above[x] +
           7 * below[x];
}

__global__ void advance(uint32_t *next, const uint32_t *grid)
{
    size_t at = (size_t{blockIdx.x} + 1) * width;
    next[at + threadIdx.x] =
        next_value(grid + at - width, grid + at, grid + at + width, threadIdx.x);
}

Cells first_values(size_t first_row, size_t rows, size_t total_rows)
{
    Cells cells(rows * width);
    for (size_t i = 0; i < cells.size(); i++) {
        size_t cell = (first_row * width + i) % (total_rows * width);
        cells[i] = static_cast<uint32_t>(cell * cell % 65521);
    }
    return cells;
}

Band create_band(size_t first_row, size_t rows, size_t total_rows)
{
    Band band{rows, {}, {}};
    for (int parity = 0; parity < 2; parity++) {
        CHECK(hipMalloc(&band.grids[parity], (rows + 2) * row_bytes));
        CHECK(hipEventCreateWithFlags(&band.halos_sent[parity],
                                      hipEventInterprocess | hipEventDisableTiming));
    }
    Cells cells = first_values(first_row + total_rows - 1, rows + 2, total_rows);
    CHECK(hipMemcpy(band.grids[0], cells.data(), (rows + 2) * row_bytes, hipMemcpyHostToDevice));
    return band;
}

BandHandles export_band(const Band &band)
{
    BandHandles handles{};
    for (int parity = 0; parity < 2; parity++) {
        CHECK(hipIpcGetMemHandle(&handles.grids[parity], band.grids[parity]));
        CHECK(hipIpcGetEventHandle(&handles.halos_sent[parity], band.halos_sent[parity]));
    }
    return handles;
}

Band open_band(const BandHandles &handles)
{
    Band band{band_rows, {}, {}};
    for (int parity = 0; parity < 2; parity++) {
        CHECK(hipIpcOpenMemHandle(reinterpret_cast<void **>(&band.grids[parity]),
                                  handles.grids[parity], hipIpcMemLazyEnablePeerAccess));
        CHECK(hipIpcOpenEventHandle(&band.halos_sent[parity], handles.halos_sent[parity]));
    }
    return band;
}

// `release` is hipFree for a band of one's own, and hipIpcCloseMemHandle for a neighbour's.
void release_band(const Band &band, hipError_t (*release)(void *))
{
    for (int parity = 0; parity < 2; parity++) {
        CHECK(release(band.grids[parity]));
        CHECK(hipEventDestroy(band.halos_sent[parity]));
    }
}

Cells simulate(const Band &own, const Band &above, const Band &below, MPI_Comm ranks)
{
    hipStream_t stream = nullptr;
    CHECK(hipStreamCreate(&stream));
    for (int step = 1; step <= steps; step++) {
        int now = step % 2;
        uint32_t *grid = own.grids[now];
        advance<<<own.rows, width, 0, stream>>>(grid, own.grids[1 - now]);
        CHECK(hipGetLastError());
        CHECK(hipMemcpyAsync(above.grids[now] + (above.rows + 1) * width, grid + width, row_bytes,
                             hipMemcpyDeviceToDevice, stream));
        CHECK(hipMemcpyAsync(below.grids[now], grid + own.rows * width, row_bytes,
                             hipMemcpyDeviceToDevice, stream));
        CHECK(hipEventRecord(own.halos_sent[now], stream));
        // A wait is for the latest record that has been called, though it need not have happened.
        MPI_Barrier(ranks);
        CHECK(hipStreamWaitEvent(stream, above.halos_sent[now], 0));
        CHECK(hipStreamWaitEvent(stream, below.halos_sent[now], 0));
    }
    Cells result(own.rows * width);
    CHECK(hipStreamSynchronize(stream));
    CHECK(hipMemcpy(result.data(), own.grids[steps % 2] + width, own.rows * row_bytes,
                    hipMemcpyDeviceToHost));
    CHECK(hipStreamDestroy(stream));
    return result;
}

Cells simulate_alone(size_t rows)
{
    Band whole = create_band(0, rows, rows);
    Cells result = simulate(whole, whole, whole, MPI_COMM_SELF);
    release_band(whole, hipFree);
    return result;
}

// Returns this rank's band.
Cells simulate_together(int rank, int ranks)
{
    if (ranks == 1)
        return simulate_alone(band_rows);
    Band own = create_band(rank * band_rows, band_rows, ranks * band_rows);
    BandHandles exported = export_band(own);
    std::vector<BandHandles> handles(ranks);
    MPI_Allgather(&exported, sizeof(exported), MPI_BYTE, handles.data(), sizeof(exported), MPI_BYTE,
                  MPI_COMM_WORLD);
    // A handle is opened once, even if one neighbour is on both sides.
    Band above = open_band(handles[(rank + ranks - 1) % ranks]);
    Band below = ranks > 2 ? open_band(handles[(rank + 1) % ranks]) : above;

    Cells result = simulate(own, above, below, MPI_COMM_WORLD);

    release_band(above, hipIpcCloseMemHandle);
    if (ranks > 2)
        release_band(below, hipIpcCloseMemHandle);
    MPI_Barrier(MPI_COMM_WORLD);
    release_band(own, hipFree);
    return result;
}

Cells simulate_on_cpu(size_t rows)
{
    Cells grid = first_values(0, rows, rows);
    Cells next(grid.size());
    for (int step = 0; step < steps; step++, grid.swap(next)) {
        for (size_t y = 0; y < rows; y++) {
            for (unsigned int x = 0; x < width; x++) {
                next[y * width + x] =
                    next_value(&grid[(y + rows - 1) % rows * width], &grid[y * width],
                               &grid[(y + 1) % rows * width], x);
            }
        }
    }
    return grid;
}

void choose_gpu(int rank, int ranks)
{
    MPI_Comm node = MPI_COMM_NULL;
    int on_node = 0;
    int gpus = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &on_node);
    MPI_Comm_free(&node);
    if (on_node != ranks) {
        (void)std::fputs("HIP IPC works within a node; run every rank on one\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    char bus_id[32];
    CHECK(hipGetDeviceCount(&gpus));
    CHECK(hipSetDevice(rank % gpus));
    CHECK(hipDeviceGetPCIBusId(bus_id, sizeof(bus_id), rank % gpus));
    std::printf("rank %d uses the GPU at %s\n", rank, bus_id);
}

} // namespace

int main(int argc, char **argv)
{
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    choose_gpu(rank, ranks);

    size_t rows = ranks * band_rows;
    Cells band = simulate_together(rank, ranks);
    Cells together(rows * width);
    MPI_Gather(band.data(), band_rows * width, MPI_UINT32_T, together.data(), band_rows * width,
               MPI_UINT32_T, 0, MPI_COMM_WORLD);

    bool right = true;
    if (rank == 0) {
        bool as_one_rank = together == simulate_alone(rows);
        bool as_cpu = together == simulate_on_cpu(rows);
        right = as_one_rank && as_cpu;
        std::printf("%d steps on %d ranks: %s one rank's result, %s the CPU's\n%s\n", steps, ranks,
                    as_one_rank ? "equals" : "differs from", as_cpu ? "equals" : "differs from",
                    right ? "PASS" : "FAIL");
    }
    MPI_Finalize();
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
