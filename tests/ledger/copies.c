#include "ledger.h"

static void work(void)
{
    CALL(launch(shared.stream, add, shared.device, 1));
}

static void blocking(void *to, const void *from, size_t size)
{
    begin();
    CALL(hipMemcpy(to, from, size, hipMemcpyDefault));
    /* A runtime may return from an upload once it has staged the bytes. */
    CALL(hipStreamSynchronize(NULL));
    end();
}

/* Kernels on both sides bring out the fences and signals that a copy needs. */
static void between_kernels(void *to, const void *from, size_t size, hipMemcpyKind kind)
{
    hold(shared.stream);
    begin();
    CALL(hipMemcpyAsync(to, from, size, kind, shared.stream));
    release_and_follow(shared.stream);
    CALL(hipStreamSynchronize(shared.stream));
    end();
}

#define BLOCKING(name, to, from, size)          \
    static void name(void)                      \
    {                                           \
        blocking(shared.to, shared.from, size); \
    }
#define IN_STREAM(name, to, from, size, kind)                \
    static void name(void)                                   \
    {                                                        \
        between_kernels(shared.to, shared.from, size, kind); \
    }

BLOCKING(upload_small, device, pageable, KIB)
BLOCKING(upload_medium, device, pageable, 256 * KIB)
BLOCKING(upload_large, device, pageable, LARGEST_COPY)
BLOCKING(download_small, pageable, device, KIB)
BLOCKING(download_medium, pageable, device, 256 * KIB)
BLOCKING(download_large, pageable, device, LARGEST_COPY)
IN_STREAM(upload_pinned_small, device, pinned, KIB, hipMemcpyHostToDevice)
IN_STREAM(upload_pinned, device, pinned, 4 * MIB, hipMemcpyHostToDevice)
IN_STREAM(download_pinned_small, pinned, device, KIB, hipMemcpyDeviceToHost)
IN_STREAM(download_pinned, pinned, device, 4 * MIB, hipMemcpyDeviceToHost)
IN_STREAM(within_device, device2, device, MIB, hipMemcpyDeviceToDevice)
IN_STREAM(without_compute_units, device2, device, MIB, hipMemcpyDeviceToDeviceNoCU)
IN_STREAM(to_peer_small, peer, device, 64 * KIB, hipMemcpyDeviceToDevice)
IN_STREAM(to_peer, peer, device, 4 * MIB, hipMemcpyDeviceToDevice)
IN_STREAM(to_imported, imported, device, MIB, hipMemcpyDeviceToDevice)
IN_STREAM(from_imported, device, imported, MIB, hipMemcpyDeviceToDevice)

/* The stream cannot be held, since stock waits for it and then copies on the host. */
static void pinned_to_pinned(void)
{
    work();
    watch_copies(shared.pinned, MIB);
    begin();
    CALL(hipMemcpyAsync(shared.pinned2, shared.pinned, MIB, hipMemcpyDefault, shared.stream));
    CALL(hipStreamSynchronize(shared.stream));
    end();
    watch_copies(shared.pageable, LARGEST_COPY);
}

/* This is how PyTorch reads a scalar. */
static void read_result(void)
{
    work();
    begin();
    CALL(hipMemcpyWithStream(shared.pageable, shared.device, 8, hipMemcpyDeviceToHost,
                             shared.stream));
    end();
}

static void download_behind_kernel(void)
{
    hold(NULL);
    begin();
    release_during_wait();
    CALL(hipMemcpy(shared.pinned, shared.device, 4 * MIB, hipMemcpyDeviceToHost));
    end();
}

static void strided(void *to, const void *from, size_t width, hipMemcpyKind kind)
{
    hold(shared.stream);
    begin();
    CALL(hipMemcpy2DAsync(to, 2 * width, from, 4 * width, width, 512, kind, shared.stream));
    release_and_follow(shared.stream);
    CALL(hipStreamSynchronize(shared.stream));
    end();
}

static void upload_strided(void)
{
    strided(shared.device, shared.pinned, KIB, hipMemcpyHostToDevice);
}

static void download_strided(void)
{
    strided(shared.pinned, shared.device, KIB, hipMemcpyDeviceToHost);
}

static void download_narrow_rows(void)
{
    strided(shared.pinned, shared.device, 8, hipMemcpyDeviceToHost);
}

static void fill(void *memory, size_t size)
{
    work();
    begin();
    CALL(hipMemsetAsync(memory, 1, size, shared.stream));
    CALL(hipStreamSynchronize(shared.stream));
    end();
}

static void fill_device(void)
{
    fill(shared.device, MIB);
}

static void fill_odd_bytes(void)
{
    fill(shared.device + 1, 1001);
}

static void fill_pinned(void)
{
    fill(shared.pinned, MIB);
}

static void beside_waiting_copy(bool uploads)
{
    char *device[] = {shared.device, shared.device2};
    char *host[] = {shared.pinned, shared.pinned2};
    char **to = uploads ? device : host;
    char **from = uploads ? host : device;
    hold(shared.stream);
    begin();
    CALL(hipMemcpyAsync(to[0], from[0], MIB, hipMemcpyDefault, shared.stream));
    CALL(hipMemcpyAsync(to[1], from[1], MIB, hipMemcpyDefault, shared.other));
    expect_progress(shared.other);
    release();
    CALL(hipDeviceSynchronize());
    end();
}

static void upload_beside_waiting_one(void)
{
    beside_waiting_copy(true);
}

static void download_beside_waiting_one(void)
{
    beside_waiting_copy(false);
}

const struct scenario copy_scenarios[] = {
    {"Upload 1 KiB, pageable", upload_small},
    {"Upload 256 KiB, pageable", upload_medium},
    {"Upload 64 MiB, pageable", upload_large},
    {"Download 1 KiB, pageable", download_small},
    {"Download 256 KiB, pageable", download_medium},
    {"Download 64 MiB, pageable", download_large},
    {"Download a kernel's 8-byte result", read_result},
    {"Download 4 MiB, blocking behind a kernel", download_behind_kernel},
    {"Upload 1 KiB, pinned", upload_pinned_small},
    {"Upload 4 MiB, pinned", upload_pinned},
    {"Download 1 KiB, pinned", download_pinned_small},
    {"Download 4 MiB, pinned", download_pinned},
    {"Upload beside a waiting upload", upload_beside_waiting_one},
    {"Download beside a waiting download", download_beside_waiting_one},
    {"Upload 512 rows of 1 KiB", upload_strided},
    {"Download 512 rows of 1 KiB", download_strided},
    {"Download 512 rows of 8 bytes", download_narrow_rows},
    {"Copy 1 MiB, pinned to pinned", pinned_to_pinned},
    {"Copy 1 MiB within the device", within_device},
    {"Copy 1 MiB with NoCU", without_compute_units},
    {"Copy 64 KiB to a peer", to_peer_small},
    {"Copy 4 MiB to a peer", to_peer},
    {"Copy 1 MiB to a peer's IPC memory", to_imported},
    {"Copy 1 MiB from a peer's IPC memory", from_imported},
    {"Fill 1 MiB", fill_device},
    {"Fill 1,001 unaligned bytes", fill_odd_bytes},
    {"Fill 1 MiB of pinned memory", fill_pinned},
    {NULL},
};
