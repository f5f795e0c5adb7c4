/* The HIP runtime that replays: Aquila under aquila-run, and otherwise the system's. It is opened
 * late, since the recorded addresses must be claimed before it takes any. */
#ifndef TOOLS_REPLAY_HIP_H
#define TOOLS_REPLAY_HIP_H

#include "tools/replay/flags.h"
#include "tools/replay/stopwatch.h"

#include <aquila/hip.h>

/* Without their "hip" prefix. */
#define HIP_CALLS(X)                 \
    X(DeviceEnablePeerAccess)        \
    X(DeviceGetAttribute)            \
    X(DeviceSetLimit)                \
    X(EventCreateWithFlags)          \
    X(EventDestroy)                  \
    X(EventElapsedTime)              \
    X(EventQuery)                    \
    X(EventRecord)                   \
    X(EventSynchronize)              \
    X(ExtMallocWithFlags)            \
    X(ExtModuleLaunchKernel)         \
    X(ExtStreamCreateWithCUMask)     \
    X(Free)                          \
    X(FreeAsync)                     \
    X(GetDeviceCount)                \
    X(GetDevicePropertiesR0600)      \
    X(HostGetDevicePointer)          \
    X(HostRegister)                  \
    X(HostUnregister)                \
    X(MallocAsync)                   \
    X(MemAddressFree)                \
    X(MemAddressReserve)             \
    X(MemCreate)                     \
    X(MemGetAddressRange)            \
    X(MemMap)                        \
    X(MemRelease)                    \
    X(MemSetAccess)                  \
    X(MemUnmap)                      \
    X(Memcpy2DAsync)                 \
    X(MemcpyAsync)                   \
    X(Memset2DAsync)                 \
    X(MemsetAsync)                   \
    X(MemsetD16Async)                \
    X(MemsetD32Async)                \
    X(ModuleGetFunction)             \
    X(ModuleGetGlobal)               \
    X(ModuleLaunchCooperativeKernel) \
    X(ModuleLoadData)                \
    X(ModuleUnload)                  \
    X(SetDevice)                     \
    X(StreamCreateWithPriority)      \
    X(StreamDestroy)                 \
    X(StreamQuery)                   \
    X(StreamSynchronize)             \
    X(StreamWaitEvent)               \
    X(StreamWaitValue32)             \
    X(StreamWaitValue64)             \
    X(StreamWriteValue32)            \
    X(StreamWriteValue64)

extern struct hip {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument names a member. */
#define HIP_MEMBER(name) __typeof__(hip##name) *name;
    HIP_CALLS(HIP_MEMBER)
#undef HIP_MEMBER
} hip;

/* Makes a call that must succeed. A GPU fault ends the replay with a verdict. */
#define HIP(name, ...) \
    (flags_enter_hip(), stopwatch_enter_hip(), hip_finish(hip.name(__VA_ARGS__), "hip" #name))
void hip_finish(hipError_t error, const char *call);
void hip_check(hipError_t error, const char *call);

/* Opens the runtime, and finds a GPU for each that the recording uses. */
void hip_start(void);

/* These take a device's number in the recording. */
int hip_ordinal(uint64_t device);
const char *hip_target(uint64_t device);
void hip_select(uint64_t device);

#endif
