/* The device nodes and the parts of sysfs that simgpu stands in for. */
#ifndef SIMGPU_FILES_H
#define SIMGPU_FILES_H

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

enum {
    DRM_MAJOR_NUMBER = 226,
    FIRST_RENDER_MINOR = 128,
};

struct device_file {
    bool is_kfd;
    unsigned gpu;   /* of a render node */
    bool inherited; /* another process opened it */
};

/* Whether a path is simgpu's to answer for. Cheap, and starts nothing. */
bool files_claim(const char *path);

/* For claimed paths. These return a descriptor or 0, or else a negative errno. */
int files_open(const char *path, int flags);
int files_stat(const char *path, struct stat *status);
int files_access(const char *path, int mode);

/* Starts a listing of a directory, and continues it until files_next() returns false. */
struct listing {
    size_t directory;
    size_t next;
};
int files_list(const char *path, struct listing *listing);
bool files_next(struct listing *listing, struct dirent *entry);

/* Whether this process has opened a device. Until it has, no descriptor needs a look. */
bool files_in_use(void);

/* Recognises a descriptor of ours by what the real fstat() says of it. */
bool files_recognise(const struct stat *status, struct device_file *device);

/* Turns that into what fstat() says of the device. */
void files_describe_device(const struct device_file *device, struct stat *status);

/* Whether the real file would open, and refuse each read with EPERM. files_open refuses at once. */
bool files_fails_on_read(const char *path);

#endif
