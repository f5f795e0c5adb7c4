/* What the program does to an open device. */
#ifndef SIMGPU_DRIVER_H
#define SIMGPU_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "driver/files.h"

/* Called on every open of a device. */
void driver_start(void);

/* These return 0 or a negative errno. */
int driver_ioctl(const struct device_file *device, unsigned long request, void *argument);
int driver_mmap(void **address, size_t size, int protection, int flags, uint64_t offset);

/* The program is about to unmap some of its own memory. */
void driver_before_munmap(void *address, size_t size);

/* A row of an ioctl table, which is indexed by ioctl number. */
struct ioctl {
    const char *name;
    /* Returns 0 or a negative errno. NULL if the ioctl is known by name alone. */
    int (*handle)(unsigned gpu, void *argument);
    size_t argument_size;
    /* Runs without the lock, and as often as timing has it, so it is not counted. */
    bool is_event_traffic;
};

#define HANDLED(name, handler, type) {#name, handler, sizeof(type), false}
#define UNSUPPORTED(name) {#name, NULL, 0, false}

enum {
    IOCTL_NUMBERS = 256,
};

#endif
