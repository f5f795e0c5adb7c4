/* Null, stale and foreign pointers, bad handles, bad flags and overflowing sizes, for the calls on
 * plain memory. Each is refused with a cause, and leaves the memory as it was. */
#include "tests/api/support.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define BAD_FLAGS 0x100
#define INVALID(call) EXPECT(hipErrorInvalidValue, call)

enum {
    SIZE = 1024,
    MARK = 0x5a
};

static uint8_t *device;
static uint8_t *pinned;
static uint8_t *managed;
static uint8_t *stale;
static uint8_t plain[SIZE];

static int set_up(void **state)
{
    (void)state;
    device = device_alloc(SIZE);
    stale = device_alloc(SIZE);
    pinned = memset(pinned_alloc(SIZE, 0), MARK, SIZE);
    OK(hipMallocManaged((void **)&managed, SIZE, hipMemAttachGlobal));
    OK(hipMemset(device, MARK, SIZE));
    OK(hipFree(stale));
    memset(plain, MARK, SIZE);
    return 0;
}

static int check_nothing_changed(void **state)
{
    (void)state;
    uint8_t expected[SIZE];
    uint8_t on_device[SIZE];
    memset(expected, MARK, SIZE);
    OK(hipDeviceSynchronize());
    OK(hipMemcpy(on_device, device, SIZE, hipMemcpyDeviceToHost));
    return memcmp(on_device, expected, SIZE) != 0 || memcmp(pinned, expected, SIZE) != 0 ||
           memcmp(plain, expected, SIZE) != 0;
}

TEST(allocations)
{
    void *out = NULL;
    size_t pitch = 0;
    hipPitchedPtr pitched = {0};
    INVALID(hipMalloc(NULL, 1));
    INVALID(hipExtMallocWithFlags(NULL, 1, 0));
    INVALID(hipExtMallocWithFlags(&out, 1, BAD_FLAGS));
    INVALID(hipHostMalloc(NULL, 1, 0));
    INVALID(hipHostMalloc(&out, 1, BAD_FLAGS));
    INVALID(hipMallocHost(NULL, 1));
    INVALID(hipMallocManaged(NULL, 1, hipMemAttachGlobal));
    INVALID(hipMallocManaged(&out, 1, BAD_FLAGS));
    INVALID(hipMallocPitch(NULL, &pitch, 1, 1));
    INVALID(hipMallocPitch(&out, NULL, 1, 1));
    INVALID(hipMallocPitch(&out, &pitch, SIZE_MAX - 1, 1));
    INVALID(hipMemAllocPitch(&out, &pitch, SIZE_MAX / 2, 4, 4));
    INVALID(hipMalloc3D(NULL, (hipExtent){1, 1, 1}));
    INVALID(hipMalloc3D(&pitched, (hipExtent){(size_t)1 << 22, (size_t)1 << 21, (size_t)1 << 21}));
    const size_t too_much[] = {SIZE_MAX, SIZE_MAX - 4096, (size_t)1 << 63, (size_t)1 << 47};
    for (size_t i = 0; i < LENGTH(too_much); i++) {
        EXPECT(hipErrorOutOfMemory, hipMalloc(&out, too_much[i]));
        EXPECT(hipErrorOutOfMemory, hipExtMallocWithFlags(&out, too_much[i], 1));
        EXPECT(hipErrorOutOfMemory, hipHostMalloc(&out, too_much[i], 0));
        EXPECT(hipErrorOutOfMemory, hipMallocManaged(&out, too_much[i], hipMemAttachGlobal));
        EXPECT(hipErrorOutOfMemory, hipMallocAsync(&out, too_much[i], NULL));
    }
    assert_true(!out && pitch == 0 && !pitched.ptr);
}

/* A GPU on PCIe may have none, and then it is coarse-grained. */
TEST(fine_grained_memory_is_never_refused)
{
    uint32_t *word = NULL;
    OK(hipExtMallocWithFlags((void **)&word, sizeof(*word), hipDeviceMallocFinegrained));
    launch_store(NULL, word, 3);
    assert_int_equal(read_word(word), 3);
    OK(hipFree(word));
}

TEST(frees_and_registrations)
{
    void *const not_blocks[] = {stale, plain, device + 1, pinned + 1, managed + 1, (void *)-1};
    for (size_t i = 0; i < LENGTH(not_blocks); i++) {
        INVALID(hipFree(not_blocks[i]));
        INVALID(hipHostFree(not_blocks[i]));
        INVALID(hipFreeAsync(not_blocks[i], NULL));
        INVALID(hipIpcCloseMemHandle(not_blocks[i]));
        EXPECT(hipErrorHostMemoryNotRegistered, hipHostUnregister(not_blocks[i]));
    }
    INVALID(hipHostUnregister(NULL));
    INVALID(hipHostRegister(NULL, SIZE, 0));
    INVALID(hipHostRegister(plain, SIZE, BAD_FLAGS));
    INVALID(hipHostRegister(plain, SIZE_MAX, 0));
    INVALID(hipHostRegister(device, SIZE, 0));
    EXPECT(hipErrorHostMemoryAlreadyRegistered, hipHostRegister(pinned, SIZE, 0));
}

TEST(queries)
{
    void *out = NULL;
    size_t size = 0;
    uint32_t flags = 0;
    hipIpcMemHandle_t handle = {{0}};
    hipPointer_attribute attribute = HIP_POINTER_ATTRIBUTE_DEVICE_POINTER;
    INVALID(hipPointerGetAttributes(NULL, device));
    INVALID(hipPointerGetAttribute(NULL, attribute, device));
    INVALID(hipPointerGetAttribute(&out, attribute, NULL));
    INVALID(hipPointerGetAttribute(&out, attribute, stale));
    INVALID(hipPointerGetAttribute(&out, (hipPointer_attribute)BAD_FLAGS, device));
    INVALID(hipDrvPointerGetAttributes(0, &attribute, (void *[]){&out}, device));
    INVALID(hipDrvPointerGetAttributes(1, NULL, (void *[]){&out}, device));
    INVALID(hipDrvPointerGetAttributes(1, &attribute, &out, device));
    INVALID(hipMemPtrGetInfo(device, NULL));
    INVALID(hipMemPtrGetInfo(stale, &size));
    EXPECT(hipErrorNotFound, hipMemGetAddressRange(&out, &size, stale));
    EXPECT(hipErrorNotFound, hipMemGetAddressRange(&out, &size, NULL));
    INVALID(hipHostGetDevicePointer(NULL, pinned, 0));
    INVALID(hipHostGetDevicePointer(&out, pinned, BAD_FLAGS));
    INVALID(hipHostGetDevicePointer(&out, device, 0));
    INVALID(hipHostGetFlags(NULL, pinned));
    INVALID(hipHostGetFlags(&flags, plain));
    INVALID(hipIpcGetMemHandle(NULL, device));
    INVALID(hipIpcGetMemHandle(&handle, stale));
    INVALID(hipIpcGetMemHandle(&handle, pinned));
    INVALID(hipIpcOpenMemHandle(NULL, handle, hipIpcMemLazyEnablePeerAccess));
    INVALID(hipGetSymbolAddress(NULL, kernels.table));
    EXPECT(hipErrorInvalidSymbol, hipGetSymbolAddress(&out, plain));
    EXPECT(hipErrorInvalidSymbol, hipGetSymbolSize(&size, NULL));
    assert_true(!out && size == 0 && flags == 0);
}

struct transfer {
    uint8_t *to;
    uint8_t *from;
    size_t size;
};

static hip_Memcpy2D as_2d(struct transfer transfer)
{
    return (hip_Memcpy2D){.srcMemoryType = hipMemoryTypeDevice,
                          .srcDevice = transfer.from,
                          .dstMemoryType = hipMemoryTypeDevice,
                          .dstDevice = transfer.to,
                          .WidthInBytes = transfer.size,
                          .Height = 1};
}

static hipMemcpy3DParms as_3d(struct transfer transfer)
{
    return (hipMemcpy3DParms){.srcPtr = {transfer.from, transfer.size, transfer.size, 1},
                              .dstPtr = {transfer.to, transfer.size, transfer.size, 1},
                              .extent = {transfer.size, 1, 1},
                              .kind = hipMemcpyDeviceToDevice};
}

static void expect_of_copies(hipError_t error, struct transfer t, hipStream_t stream)
{
    const hipMemcpyKind kind = hipMemcpyDeviceToDevice;
    hip_Memcpy2D flat = as_2d(t);
    hipMemcpy3DParms pitched = as_3d(t);
    EXPECT(error, hipMemcpyAsync(t.to, t.from, t.size, kind, stream));
    EXPECT(error, hipMemcpyWithStream(t.to, t.from, t.size, kind, stream));
    EXPECT(error, hipMemcpyHtoDAsync(t.to, t.from, t.size, stream));
    EXPECT(error, hipMemcpyDtoHAsync(t.to, t.from, t.size, stream));
    EXPECT(error, hipMemcpyDtoDAsync(t.to, t.from, t.size, stream));
    EXPECT(error, hipMemcpyPeerAsync(t.to, 0, t.from, 0, t.size, stream));
    EXPECT(error, hipMemcpy2DAsync(t.to, t.size, t.from, t.size, t.size, 1, kind, stream));
    EXPECT(error, hipMemcpyParam2DAsync(&flat, stream));
    EXPECT(error, hipMemcpy3DAsync(&pitched, stream));
    if (stream)
        return;
    EXPECT(error, hipMemcpy(t.to, t.from, t.size, kind));
    EXPECT(error, hipMemcpyHtoD(t.to, t.from, t.size));
    EXPECT(error, hipMemcpyDtoH(t.to, t.from, t.size));
    EXPECT(error, hipMemcpyDtoD(t.to, t.from, t.size));
    EXPECT(error, hipMemcpyPeer(t.to, 0, t.from, 0, t.size));
    EXPECT(error, hipMemcpy2D(t.to, t.size, t.from, t.size, t.size, 1, kind));
    EXPECT(error, hipMemcpyParam2D(&flat));
    EXPECT(error, hipMemcpy3D(&pitched));
}

static void expect_of_fills(hipError_t error, uint8_t *to, size_t size, hipStream_t stream)
{
    hipPitchedPtr pitched = {to, size, size, 1};
    EXPECT(error, hipMemsetAsync(to, 0, size, stream));
    EXPECT(error, hipMemsetD8Async(to, 0, size, stream));
    EXPECT(error, hipMemsetD16Async(to, 0, size, stream));
    EXPECT(error, hipMemsetD32Async(to, 0, size, stream));
    EXPECT(error, hipMemset2DAsync(to, size, 0, size, 1, stream));
    EXPECT(error, hipMemset3DAsync(pitched, 0, (hipExtent){size, 1, 1}, stream));
    if (stream)
        return;
    EXPECT(error, hipMemset(to, 0, size));
    EXPECT(error, hipMemsetD8(to, 0, size));
    EXPECT(error, hipMemsetD16(to, 0, size));
    EXPECT(error, hipMemsetD32(to, 0, size));
    EXPECT(error, hipMemset2D(to, size, 0, size, 1));
    EXPECT(error, hipMemset3D(pitched, 0, (hipExtent){size, 1, 1}));
}

TEST(copies_and_fills)
{
    const struct transfer wrong[] = {
        {NULL, managed, 1},          {device + 1, managed, SIZE},       {pinned, managed, SIZE + 1},
        {device, managed, SIZE_MAX}, {device, plain, SIZE_MAX / 2 + 1}, {stale, plain, 1},
    };
    for (size_t i = 0; i < LENGTH(wrong); i++) {
        expect_of_copies(hipErrorInvalidValue, wrong[i], NULL);
        expect_of_copies(hipErrorInvalidValue,
                         (struct transfer){wrong[i].from, wrong[i].to, wrong[i].size}, NULL);
        expect_of_fills(hipErrorInvalidValue, wrong[i].to, wrong[i].size, NULL);
    }
    hip_Memcpy2D no_array = as_2d((struct transfer){device, managed, 1});
    no_array.srcMemoryType = hipMemoryTypeArray;
    INVALID(hipMemcpyParam2D(&no_array));
    INVALID(hipMemcpyParam2D(NULL));
    INVALID(hipDrvMemcpy3D(NULL));
    INVALID(hipDrvMemcpy3DAsync(NULL, NULL));
    INVALID(hipMemcpy2D(device, SIZE_MAX / 2, managed, 1, 1, 4, hipMemcpyDefault));
    INVALID(hipMemcpyToSymbol(kernels.table, plain, 4, SIZE_MAX, hipMemcpyDefault));
    INVALID(hipMemcpyFromSymbol(plain, kernels.table, SIZE_MAX, 4, hipMemcpyDefault));
    INVALID(hipMemcpyFromSymbol(NULL, kernels.table, 4, 0, hipMemcpyDefault));
    EXPECT(hipErrorInvalidSymbol, hipMemcpyFromSymbol(plain, plain, 4, 0, hipMemcpyDefault));
    EXPECT(hipErrorInvalidMemcpyDirection, hipMemcpy(device, managed, 1, (hipMemcpyKind)BAD_FLAGS));
    EXPECT(hipErrorInvalidDevice, hipMemcpyPeerAsync(device, 0, managed, 99, 1, NULL));
}

TEST(streams)
{
    hipEvent_t event = new_event(0);
    hipStream_t wrong[] = {new_stream(0), (hipStream_t)event, (hipStream_t)plain, (hipStream_t)-1};
    const hipError_t error = hipErrorContextIsDestroyed;
    OK(hipStreamDestroy(wrong[0]));
    for (size_t i = 0; i < LENGTH(wrong); i++) {
        expect_of_copies(error, (struct transfer){device, managed, 1}, wrong[i]);
        expect_of_fills(error, device, 1, wrong[i]);
        EXPECT(error,
               hipMemcpyToSymbolAsync(kernels.table, plain, 4, 0, hipMemcpyDefault, wrong[i]));
        EXPECT(error,
               hipMemcpyFromSymbolAsync(plain, kernels.table, 4, 0, hipMemcpyDefault, wrong[i]));
        EXPECT(error, hipMemPrefetchAsync(managed, 1, 0, wrong[i]));
        EXPECT(hipErrorInvalidHandle, hipFreeAsync(device, wrong[i]));
    }
    OK(hipEventDestroy(event));
}

TEST(advice_and_peers)
{
    int value = -1;
    uint32_t number = 0;
    const hipMemRangeAttribute attribute = hipMemRangeAttributeReadMostly;
    INVALID(hipMemAdvise(NULL, 1, hipMemAdviseSetReadMostly, 0));
    INVALID(hipMemAdvise(managed, SIZE_MAX, hipMemAdviseSetReadMostly, 0));
    INVALID(hipMemAdvise(managed, 1, (hipMemoryAdvise)BAD_FLAGS, 0));
    EXPECT(hipErrorInvalidDevice, hipMemAdvise(managed, 1, hipMemAdviseSetAccessedBy, 99));
    INVALID(hipMemPrefetchAsync(NULL, 1, 0, NULL));
    INVALID(hipMemPrefetchAsync(managed, SIZE_MAX, 0, NULL));
    EXPECT(hipErrorInvalidDevice, hipMemPrefetchAsync(managed, 1, -5, NULL));
    INVALID(hipMemRangeGetAttribute(NULL, sizeof(value), attribute, managed, 1));
    INVALID(hipMemRangeGetAttribute(&value, 3, attribute, managed, 1));
    INVALID(hipMemRangeGetAttribute(&value, sizeof(value), attribute, managed, SIZE_MAX));
    INVALID(hipMemRangeGetAttribute(&value, sizeof(value), attribute, stale, 1));
    INVALID(hipMemRangeGetAttribute(&value, sizeof(value), (hipMemRangeAttribute)BAD_FLAGS, managed,
                                    1));
    INVALID(hipMemRangeGetAttributes(NULL, NULL, NULL, 1, managed, 1));
    INVALID(hipStreamAttachMemAsync(NULL, (void *)managed, 0, BAD_FLAGS));
    INVALID(hipStreamAttachMemAsync(NULL, NULL, 0, hipMemAttachGlobal));

    INVALID(hipDeviceCanAccessPeer(NULL, 0, 0));
    INVALID(hipDeviceEnablePeerAccess(0, BAD_FLAGS));
    INVALID(hipDeviceGetP2PAttribute(NULL, hipDevP2PAttrAccessSupported, 0, 1));
    INVALID(hipExtGetLinkTypeAndHopCount(0, 1, NULL, &number));
    EXPECT(hipErrorInvalidDevice, hipDeviceCanAccessPeer(&value, -1, 0));
    EXPECT(hipErrorInvalidDevice, hipDeviceEnablePeerAccess(99, 0));
    EXPECT(hipErrorInvalidDevice, hipDeviceDisablePeerAccess(99));
    EXPECT(hipErrorInvalidDevice,
           hipDeviceGetP2PAttribute(&value, hipDevP2PAttrAccessSupported, 0, 99));
    EXPECT(hipErrorInvalidDevice, hipExtGetLinkTypeAndHopCount(0, 99, &number, &number));
    assert_true(value == -1 && number == 0);
}

int main(void)
{
#define CASE(name) cmocka_unit_test_teardown(name, check_nothing_changed)
    const struct CMUnitTest tests[] = {
        CASE(allocations),
        CASE(fine_grained_memory_is_never_refused),
        CASE(frees_and_registrations),
        CASE(queries),
        CASE(copies_and_fills),
        CASE(streams),
        CASE(advice_and_peers),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
