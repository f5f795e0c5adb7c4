/* The ioctls of the render nodes. */
#ifndef SIMGPU_DRM_H
#define SIMGPU_DRM_H

#include "driver/driver.h"

extern const struct ioctl drm_ioctls[IOCTL_NUMBERS];

/* drm_info.c */
int drm_info(unsigned gpu, void *argument);

void drm_forget(void);

#endif
