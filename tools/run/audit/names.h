/* The names that ROCm's libraries go by in distributions, in AMD's packages and in wheels. */
#ifndef TOOLS_RUN_AUDIT_NAMES_H
#define TOOLS_RUN_AUDIT_NAMES_H

#include <stdbool.h>

/* What follows "libamdhip64.so" in the last part of `path`, or NULL for another library. */
const char *hip_version_suffix(const char *path);

typedef bool name_test(const char *path);

bool is_hip(const char *path);
bool is_rocr(const char *path);
bool is_hsakmt(const char *path);
bool is_libdrm_amdgpu(const char *path);

#endif
