/* <linux/kfd_ioctl.h> includes the kernel's copy of this, which Debian leaves to libdrm. */
#include <drm.h>
