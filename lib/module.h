/* One code object, loaded onto one device. */
#ifndef LIB_MODULE_H
#define LIB_MODULE_H

#include "base/fifo.h"
#include "lib/code/image.h"
#include "lib/device.h"
#include "lib/kernel.h"

struct module {
    struct lock lock;
    struct device *device;
    struct selection code;
    struct kernel_index index;
    struct executable executable;
    struct fifo variables; /* the addresses of those that are in the address map */
};

enum image_lifetime {
    IMAGE_OUTLIVES_MODULE,
    IMAGE_IS_BORROWED
};

/* `image` may be unsized. `origin` names it in messages. */
hipError_t module_load(struct device *device, struct bytes image, enum image_lifetime lifetime,
                       const char *origin, struct module **module);

/* First waits for the device. If that fails the module stays loaded, since its code may be in use.
 */
hipError_t module_unload(struct module *module);

/* Both return hipErrorNotFound for a name that it lacks. */
hipError_t module_find_kernel(struct module *module, const char *name,
                              const struct kernel **kernel);
hipError_t module_find_variable(struct module *module, const char *name, uintptr_t *address,
                                size_t *size);

#endif
