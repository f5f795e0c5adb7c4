#include "lib/device/device.h"

#include "graph/model/capture.h"
#include "lib/abi/abi.h"
#include "lib/api.h"
#include "lib/checks.h"
#include "lib/device/properties.h"
#include "lib/memory/reclaim.h"
#include "lib/runtime.h"

const char *api_aquila_version(void)
{
    return AQUILA_VERSION;
}

hipError_t api_hipInit(unsigned int flags)
{
    return check_flags(flags, 0);
}

hipError_t api_hipRuntimeGetVersion(int *version)
{
    if (!version)
        return fail_null(version);
    *version = abi.version;
    return hipSuccess;
}

hipError_t api_hipGetDeviceCount(int *count)
{
    if (!count)
        return fail_null(count);
    hipError_t error = runtime_enter();
    *count = error ? 0 : (int)agent_count;
    return error;
}

hipError_t api_hipGetDevice(int *device)
{
    if (!device)
        return fail_null(device);
    *device = (int)this_thread.device;
    return hipSuccess;
}

hipError_t api_hipSetDevice(int device)
{
    struct device *chosen = NULL;
    hipError_t error = device_resolve(device, &chosen);
    if (error)
        return error;
    this_thread.device = (uint32_t)device;
    this_thread.has_chosen_device = true;
    device_note_use(chosen);
    return hipSuccess;
}

/* Any number of processes can share an MI GPU, so the first candidate always serves. */
hipError_t api_hipSetValidDevices(int *candidates, int count)
{
    if (count < 0 || (uint32_t)count > agent_count)
        return fail(hipErrorInvalidValue, "%d cannot be a count of the %u devices", count,
                    agent_count);
    struct device *found = NULL;
    hipError_t error = candidates || count == 0 ? hipSuccess : fail_null(candidates);
    for (int i = 0; i < count && !error; i++)
        error = device_resolve(candidates[i], &found);
    if (!error && !this_thread.has_chosen_device)
        this_thread.device = count > 0 ? (uint32_t)candidates[0] : 0;
    return error;
}

hipError_t api_hipDeviceSynchronize(void)
{
    hipError_t error =
        capture_forbid_device_wait(&device_current()->streams, abi.capture_is_strict);
    return error ? error : devices_synchronize(agent_bit(device_current()->agent));
}

hipError_t api_hipDeviceGet(hipDevice_t *device, int ordinal)
{
    struct device *found = NULL;
    hipError_t error = device ? device_resolve(ordinal, &found) : fail_null(device);
    if (!error)
        *device = ordinal;
    return error;
}

hipError_t api_hipGetDevicePropertiesR0600(hipDeviceProp_tR0600 *properties, int device)
{
    struct device *found = NULL;
    hipError_t error = properties ? device_resolve(device, &found) : fail_null(properties);
    if (!error)
        *properties = found->properties;
    return error;
}

hipError_t api_hipGetDevicePropertiesR0000(hipDeviceProp_tR0000 *properties, int device)
{
    struct device *found = NULL;
    hipError_t error = properties ? device_resolve(device, &found) : fail_null(properties);
    if (!error)
        properties_to_old_layout(found->agent, &found->properties, properties);
    return error;
}

hipError_t api_hipChooseDeviceR0600(int *device, const hipDeviceProp_tR0600 *wanted)
{
    if (!device || !wanted)
        return device ? fail_null(wanted) : fail_null(device);
    uint32_t best = 0;
    for (uint32_t i = 1; i < agent_count; i++) {
        if (properties_score(&devices[i].properties, wanted) >
            properties_score(&devices[best].properties, wanted))
            best = i;
    }
    *device = (int)best;
    return hipSuccess;
}

hipError_t api_hipChooseDeviceR0000(int *device, const hipDeviceProp_tR0000 *wanted)
{
    if (!wanted)
        return fail_null(wanted);
    hipDeviceProp_tR0600 converted;
    properties_from_old_layout(wanted, &converted);
    return api_hipChooseDeviceR0600(device, &converted);
}

hipError_t api_hipDeviceGetName(char *name, int length, hipDevice_t device)
{
    if (length <= 0)
        return fail(hipErrorInvalidValue, "a length of %d has no room for a name", length);
    struct device *found = NULL;
    hipError_t error = name ? device_resolve(device, &found) : fail_null(name);
    if (!error)
        text_append(&(struct text_buffer){name, (size_t)length, 0}, "%s", found->properties.name);
    return error;
}

hipError_t api_hipDeviceGetUuid(hipUUID *uuid, hipDevice_t device)
{
    struct device *found = NULL;
    hipError_t error = uuid ? device_resolve(device, &found) : fail_null(uuid);
    if (!error)
        *uuid = found->properties.uuid;
    return error;
}

hipError_t api_hipDeviceTotalMem(size_t *bytes, hipDevice_t device)
{
    struct device *found = NULL;
    hipError_t error = bytes ? device_resolve(device, &found) : fail_null(bytes);
    if (!error)
        *bytes = found->properties.totalGlobalMem;
    return error;
}

hipError_t api_hipDeviceComputeCapability(int *major, int *minor, hipDevice_t device)
{
    if (!major || !minor)
        return minor ? fail_null(major) : fail_null(minor);
    struct device *found = NULL;
    hipError_t error = device_resolve(device, &found);
    if (!error) {
        *major = found->properties.major;
        *minor = found->properties.minor;
    }
    return error;
}

/* Domain, bus, device and function. The partitions of one GPU differ only in the last. */
static void pci_address(const struct device *device, uint64_t parts[4])
{
    parts[0] = (uint64_t)device->properties.pciDomainID;
    parts[1] = (uint64_t)device->properties.pciBusID;
    parts[2] = (uint64_t)device->properties.pciDeviceID;
    parts[3] = agent_number(device->agent, HSA_AMD_AGENT_INFO_BDFID) & 7;
}

hipError_t api_hipDeviceGetPCIBusId(char *bus_id, int length, int device)
{
    struct device *found = NULL;
    hipError_t error = bus_id ? device_resolve(device, &found) : fail_null(bus_id);
    if (error)
        return error;
    uint64_t parts[4];
    char text[32];
    pci_address(found, parts);
    text_append(&TEXT_BUFFER(text), "%04x:%02x:%02x.%x", (uint32_t)parts[0], (uint32_t)parts[1],
                (uint32_t)parts[2], (uint32_t)parts[3]);
    if (length > 0)
        text_append(&(struct text_buffer){bus_id, (size_t)length, 0}, "%s", text);
    return length > (int)strlen(text)
               ? hipSuccess
               : fail(hipErrorInvalidValue, "%s does not fit %d bytes", text, length);
}

/* "[domain:]bus:device[.function]", in hexadecimal. */
static bool parse_pci_address(struct text text, uint64_t parts[4])
{
    size_t colons = 0;
    for (size_t i = 0; i < text.length; i++)
        colons += text.start[i] == ':';
    if (colons != 1 && colons != 2)
        return false;
    for (size_t part = 2 - colons; part < 3 || (part < 4 && text.length > 0); part++) {
        char digits[24];
        struct text field = text_take_field(&text, part < 2 ? ":" : ".");
        text_append(&TEXT_BUFFER(digits), "0x%.*s", TEXT_ARGUMENT(field));
        if (!text_to_number(text_of(digits), &parts[part]))
            return false;
    }
    return text.length == 0;
}

hipError_t api_hipDeviceGetByPCIBusId(int *device, const char *bus_id)
{
    uint64_t wanted[4] = {0};
    if (!device || !bus_id)
        return device ? fail_null(bus_id) : fail_null(device);
    if (!parse_pci_address(text_trim(text_of(bus_id)), wanted))
        return fail(hipErrorInvalidValue, "\"%.64s\" is not a PCI address such as 0000:c1:00.0",
                    bus_id);
    for (uint32_t i = 0; i < agent_count; i++) {
        uint64_t parts[4];
        pci_address(&devices[i], parts);
        if (memcmp(parts, wanted, sizeof(parts)) == 0) {
            *device = (int)i;
            return hipSuccess;
        }
    }
    return fail(hipErrorInvalidValue, "no visible GPU is at %.64s", bus_id);
}
