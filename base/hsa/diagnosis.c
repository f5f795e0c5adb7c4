#include "base/hsa/diagnosis.h"

#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_RENDER_MINOR = 128,
    LAST_RENDER_MINOR = 255
};

/* Returns zero if the device can be opened, or else the errno. */
static int try_device(const char *path)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    close(descriptor);
    return 0;
}

static bool is_refusal(int reason)
{
    return reason == EACCES || reason == EPERM;
}

static hipError_t explain_refusal(const char *path)
{
    struct stat file;
    struct group entry;
    struct group *owner = NULL;
    char storage[4096];
    if (stat(path, &file) == 0 && file.st_gid != 0)
        getgrgid_r(file.st_gid, &entry, storage, sizeof(storage), &owner);
    const char *group = owner ? owner->gr_name : "render";
    return fail_loudly(hipErrorNoDevice,
                       "no permission to open %s; join the group \"%s\" (sudo usermod -aG %s "
                       "$USER) and log in again, "
                       "or ask the batch system or container for a GPU",
                       path, group, group);
}

static hipError_t diagnose_render_nodes(hsa_status_t status)
{
    char refused[32] = "";
    bool any_usable = false;
    for (uint32_t minor = FIRST_RENDER_MINOR; minor <= LAST_RENDER_MINOR; minor++) {
        char path[sizeof(refused)];
        (void)snprintf(path, sizeof(path), "/dev/dri/renderD%u", minor);
        int reason = try_device(path);
        any_usable |= reason == 0;
        if (is_refusal(reason) && !refused[0])
            memcpy(refused, path, sizeof(refused));
    }

    const char *hidden = getenv("ROCR_VISIBLE_DEVICES");
    if (hidden && any_usable && status == HSA_STATUS_SUCCESS)
        return fail_loudly(hipErrorNoDevice,
                           "no GPU: ROCR_VISIBLE_DEVICES=\"%.64s\" leaves none; unset it, or list "
                           "GPUs that rocminfo shows without it",
                           hidden);
    if (refused[0])
        return explain_refusal(refused);
    if (!any_usable)
        return fail_loudly(hipErrorNoDevice,
                           "no GPU: the driver has no render node in /dev/dri; look for amdgpu "
                           "errors in dmesg, or give the container --device /dev/dri");
    if (status != HSA_STATUS_SUCCESS)
        return fail_loudly(hipErrorNoDevice,
                           "ROCr cannot start (%s); check that it is new enough for this GPU, and "
                           "run rocminfo with HSAKMT_DEBUG_LEVEL=7",
                           rocr_status_text(status));
    return fail_loudly(hipErrorNoDevice, "no GPU: ROCr finds none that it supports; install a ROCr "
                                         "that is new enough for this GPU (MI300 needs 6.0)");
}

hipError_t diagnose_missing_gpu(hsa_status_t status)
{
    static const char kfd[] = "/dev/kfd";
    int reason = try_device(kfd);
    if (reason == 0)
        return diagnose_render_nodes(status);
    if (is_refusal(reason))
        return explain_refusal(kfd);
    if (reason == ENOENT)
        return fail_loudly(hipErrorNoDevice,
                           "no GPU: %s does not exist; load the amdgpu driver, give the container "
                           "--device /dev/kfd --device /dev/dri, "
                           "or run without a GPU through aquila-run --sim",
                           kfd);
    return fail_loudly(hipErrorNoDevice,
                       "no GPU: cannot open %s (%s); look for amdgpu errors in dmesg", kfd,
                       strerror(reason));
}
