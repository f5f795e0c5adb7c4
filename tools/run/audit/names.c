#include "names.h"

#include <string.h>

/* What follows `stem` and ".so". A Python wheel's private copy may have a hash between them. */
static const char *version_suffix(const char *path, const char *stem)
{
    const char *name = basename(path);
    if (strncmp(name, stem, strlen(stem)) != 0)
        return NULL;
    name += strlen(stem);
    while (*name == '-')
        name += 1 + strspn(name + 1, "0123456789abcdef");
    if (strncmp(name, ".so", strlen(".so")) != 0)
        return NULL;
    name += strlen(".so");
    return *name == '\0' || (*name == '.' && name[1] >= '0' && name[1] <= '9') ? name : NULL;
}

const char *hip_version_suffix(const char *path)
{
    return version_suffix(path, "libamdhip64");
}

bool is_hip(const char *path)
{
    return hip_version_suffix(path) != NULL;
}

bool is_rocr(const char *path)
{
    return version_suffix(path, "libhsa-runtime64") != NULL;
}

bool is_hsakmt(const char *path)
{
    return version_suffix(path, "libhsakmt") != NULL;
}

/* TheRock puts a prefix on the libraries that it bundles. */
bool is_libdrm_amdgpu(const char *path)
{
    return version_suffix(path, "libdrm_amdgpu") ||
           version_suffix(path, "librocm_sysdeps_drm_amdgpu");
}
