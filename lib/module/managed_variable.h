/* A __managed__ variable lives in managed memory, and the code of the host and of each device
 * reaches it through a pointer that the runtime fills in. */
#ifndef LIB_MODULE_MANAGED_VARIABLE_H
#define LIB_MODULE_MANAGED_VARIABLE_H

#include "lib/device/device.h"

struct module;

struct managed_variable {
    struct managed_variable *next;
    void *storage;
    size_t size;
    /* If host code uses the variable: the host's pointer to it, and its initial value. */
    void **host_pointer;
    void *host_image;
    char name[];
};

/* Host code may use the variable at once, so this starts the runtime. After a failure the variable
 * still works on the host, but no kernel can use it. */
hipError_t managed_variables_register(struct managed_variable **list, const char *name, size_t size,
                                      size_t alignment, void **host_pointer, void *host_image);

/* Creates the managed variables of a module that was loaded without host code. */
hipError_t managed_variables_discover(struct managed_variable **list, struct module *module);

/* Stores each variable's address in the module's pointer to it. */
hipError_t managed_variables_bind(const struct managed_variable *list, struct module *module);

const struct managed_variable *managed_variables_find(const struct managed_variable *list,
                                                      const char *name);

/* Host code keeps a copy of each variable's last value, for the destructors that are still to
 * run. */
void managed_variables_destroy(struct managed_variable *list);

#endif
