#include "tools/replay/hip.h"

#include "lib/abi/error_names.h"
#include "tools/replay/player.h"
#include "tools/replay/verdict.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define LIBRARY "libamdhip64.so.7"

struct hip hip;

static struct {
    int ordinal;
    char target[256];
} gpus[DEVICE_LIMIT];

/* A fault is sticky, and so a call that has nothing to do with it returns it too. */
void hip_check(hipError_t error, const char *call)
{
    if (LIKELY(!error))
        return;
    if (hip.StreamQuery(NULL) == error)
        verdict_fault(error);
    refuse_here("%s gave %s%s", call, error_name(error),
                error == hipErrorOutOfMemory ? "; it needs a GPU with more free memory" : "");
}

void hip_finish(hipError_t error, const char *call)
{
    stopwatch_leave_hip(call);
    flags_leave_hip();
    hip_check(error, call);
}

static void *find(void *library, const char *name)
{
    void *function = dlsym(library, name);
    if (!function)
        refuse_here(LIBRARY " lacks %s; start the replay with aquila-run", name);
    return function;
}

/* A recording does not say which blocks its program freed, and the replay's own are no leaks. */
static void leave_leaks_unchecked(void)
{
    const char *checks = getenv("AQUILA_CHECK");
    char *fewer = NULL;
    if (checks && text_trim(text_of(checks)).length > 0 &&
        asprintf(&fewer, "%s,-leaks", checks) >= 0) {
        setenv("AQUILA_CHECK", fewer, true);
        free(fewer);
    }
}

static void open_library(void)
{
    leave_leaks_unchecked();
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        refuse_here("a replay needs Aquila or the HIP of ROCm 7 (%s); start it with aquila-run",
                    dlerror());
#define FIND(name) hip.name = (__typeof__(hip.name))find(library, "hip" #name);
    HIP_CALLS(FIND)
    /* Stock HIP lets a stream queue behind another's waiting kernel, and a replay has a stream for
     * each of the program's and for each branch of its graphs. */
    if (!dlsym(library, "aquila_version"))
        setenv("GPU_MAX_HW_QUEUES", "16", false);
}

static struct text processor_of(const char *target)
{
    return text_take_field(&(struct text){target, strlen(target)}, ":");
}

static _Noreturn void refuse_machine(const char *what, uint32_t device)
{
    int needed = __builtin_popcountll(player.survey.devices);
    struct text processor = processor_of(player.survey.targets[device]);
    refuse_here(
        "it needs %d of %.*s, and this machine has %s; to simulate %s, start the replay with "
        "aquila-run --sim=%.*s --gpus %d",
        needed, TEXT_ARGUMENT(processor), what, needed > 1 ? "them" : "it",
        TEXT_ARGUMENT(processor), needed);
}

/* Devices keep their numbers if they can, since a user may suspect one of them. */
void hip_start(void)
{
    uint64_t used = player.survey.devices;
    if (!used)
        return;
    open_library();
    int count = 0;
    char what[300];
    if (hip.GetDeviceCount(&count) || count < __builtin_popcountll(used)) {
        text_append(&TEXT_BUFFER(what), "%d usable GPU%s", count, count == 1 ? "" : "s");
        refuse_machine(what, lowest_bit(used));
    }
    int next = 0;
    for (uint64_t left = used; left; left &= left - 1) {
        uint32_t device = lowest_bit(left);
        hipDeviceProp_tR0600 properties;
        gpus[device].ordinal = (int)highest_bit(used) < count ? (int)device : next++;
        HIP(GetDevicePropertiesR0600, &properties, gpus[device].ordinal);
        text_append(&TEXT_BUFFER(gpus[device].target), "%s", properties.gcnArchName);
        if (!text_same(processor_of(properties.gcnArchName),
                       processor_of(player.survey.targets[device])))
            refuse_machine(gpus[device].target, device);
    }
}

int hip_ordinal(uint64_t device)
{
    if (device >= DEVICE_LIMIT || !(player.survey.devices >> device & 1))
        refuse_damaged("it uses device %" PRIu64 " before declaring it", device);
    return gpus[device].ordinal;
}

const char *hip_target(uint64_t device)
{
    (void)hip_ordinal(device);
    return gpus[device].target;
}

void hip_select(uint64_t device)
{
    static int selected = -1;
    if (hip_ordinal(device) != selected)
        HIP(SetDevice, selected = hip_ordinal(device));
}
