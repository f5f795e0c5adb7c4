#include "driver/files.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/counters.h"
#include "base/lock.h"
#include "base/settings.h"
#include "base/util.h"
#include "driver/driver.h"
#include "driver/topology.h"

#define KFD_CLASS "/sys/class/kfd"
#define KFD_DEVICE "/sys/devices/virtual/kfd"
#define KFD_NODES KFD_DEVICE "/kfd/topology/nodes/"
#define DRM_CHAR_DEVICES "/sys/dev/char/226:"

enum {
    KFD_MAJOR_NUMBER = 241,
    MAX_PATH_BYTES = 160,
    KFD_NODE = 0xff,
};

/*
 * An open device is an empty, sparse memfd whose length is this tag, the opener's process ID and
 * the node. So it is recognised after any dup(), and close() need not be watched.
 */
#define DEVICE_TAG UINT64_C(0x51a6)
#define DEVICE_TAG_SHIFT 40
#define DEVICE_PID_SHIFT 8

struct node {
    char *path;
    mode_t type;
    char *text;                /* S_IFREG */
    struct device_file device; /* S_IFCHR */
};

/* Built once and then constant. A directory precedes what it holds. */
static struct node *nodes;
static size_t node_count;
static atomic_bool device_opened;

static bool is_within(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    return strncmp(path, directory, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

bool files_claim(const char *path)
{
    if (!path || path[0] != '/')
        return false;
    if (path[1] == 'd')
        return is_within(path, "/dev/kfd") || is_within(path, "/dev/dri");
    if (path[1] == 'p')
        return strcmp(path, "/proc/modules") == 0;
    return path[1] == 's' && (is_within(path, KFD_DEVICE) || is_within(path, KFD_CLASS) ||
                              is_within(path, "/sys/module/amdgpu") ||
                              strncmp(path, DRM_CHAR_DEVICES, strlen(DRM_CHAR_DEVICES)) == 0);
}

static char *copy_text(const char *text, size_t length)
{
    return memcpy(must_calloc(length + 1, 1), text, length);
}

static struct node *find_exactly(const char *path, size_t length)
{
    for (size_t i = node_count; i-- > 0;) {
        if (strncmp(nodes[i].path, path, length) == 0 && nodes[i].path[length] == '\0')
            return &nodes[i];
    }
    return NULL;
}

static struct node *append_node(const char *path, size_t length, mode_t type)
{
    nodes = must_realloc(nodes, node_count + 1, sizeof(*nodes));
    nodes[node_count] = (struct node){.path = copy_text(path, length), .type = type};
    return &nodes[node_count++];
}

static struct node *add_node(const char *path, mode_t type)
{
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        if (!find_exactly(path, (size_t)(slash - path)))
            append_node(path, (size_t)(slash - path), S_IFDIR);
    }
    return append_node(path, strlen(path), type);
}

static void add_topology_file(const char *name, const char *text)
{
    char path[MAX_PATH_BYTES];
    snprintf(path, sizeof(path), KFD_DEVICE "/kfd/topology/%s", name);
    add_node(path, S_IFREG)->text = copy_text(text, strlen(text));
}

static void add_render_node(unsigned gpu)
{
    char path[MAX_PATH_BYTES];
    unsigned minor = FIRST_RENDER_MINOR + gpu;
    snprintf(path, sizeof(path), "/dev/dri/renderD%u", minor);
    add_node(path, S_IFCHR)->device.gpu = gpu;
    snprintf(path, sizeof(path), DRM_CHAR_DEVICES "%u/device/drm/renderD%u", minor, minor);
    add_node(path, S_IFDIR);
    /* libdrm tells GPUs apart by the name of this sibling. */
    snprintf(path, sizeof(path), DRM_CHAR_DEVICES "%u/device/drm/card%u", minor, gpu);
    add_node(path, S_IFDIR);
}

static void build_tree(void)
{
    settings_load();
    add_node("/dev/kfd", S_IFCHR)->device.is_kfd = true;
    add_node("/sys/module/amdgpu/initstate", S_IFREG)->text = "live\n";
    /* Older versions of rocminfo ask lsmod whether the driver is loaded. */
    add_node("/proc/modules", S_IFREG)->text = "amdgpu 4096 0 - Live 0x0\n";
    add_node("/sys/module/amdgpu/refcnt", S_IFREG)->text = "0\n";
    add_node("/sys/module/amdgpu/holders", S_IFDIR);
    for (unsigned gpu = 0; gpu < settings.gpus; gpu++)
        add_render_node(gpu);
    topology_describe(add_topology_file);
}

static const struct node *find(const char *path)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_tree);

    char canonical[MAX_PATH_BYTES];
    if (is_within(path, KFD_CLASS)) {
        snprintf(canonical, sizeof(canonical), KFD_DEVICE "%s", path + strlen(KFD_CLASS));
        path = canonical;
    }
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return find_exactly(path, length);
}

static bool is_denied(const struct device_file *device)
{
    return settings.deny == (device->is_kfd ? DENY_KFD : DENY_RENDER);
}

/* A device cgroup keeps a process from a GPU's render node, and from its part of the topology. */
static bool is_of_denied_gpu(const struct node *node)
{
    if (node->type == S_IFCHR)
        return !node->device.is_kfd && gpu_is_denied(node->device.gpu);
    if (node->type != S_IFREG || strncmp(node->path, KFD_NODES, strlen(KFD_NODES)) != 0)
        return false;
    unsigned number = (unsigned)(node->path[strlen(KFD_NODES)] - '0');
    return number > 0 && gpu_is_denied(number - 1);
}

bool files_fails_on_read(const char *path)
{
    const struct node *node = find(path);
    return node && node->type == S_IFREG && is_of_denied_gpu(node);
}

static int close_after_error(int fd)
{
    int error = -errno;
    close(fd);
    return error;
}

static int open_device(int fd, const struct device_file *device)
{
    uint64_t length = DEVICE_TAG << DEVICE_TAG_SHIFT | (uint64_t)getpid() << DEVICE_PID_SHIFT |
                      (device->is_kfd ? KFD_NODE : device->gpu);
    if (ftruncate(fd, (off_t)length) != 0)
        return close_after_error(fd);
    driver_start();
    /* Pairs with the acquire in files_in_use, whose callers go on to read the settings. */
    atomic_store_explicit(&device_opened, true, memory_order_release);
    return fd;
}

int files_open(const char *path, int flags)
{
    const struct node *node = find(path);
    if (!node)
        return -ENOENT;
    if (node->type == S_IFDIR)
        return -EISDIR;
    if (is_of_denied_gpu(node))
        return -EPERM;
    if (node->type == S_IFCHR ? is_denied(&node->device) : (flags & O_ACCMODE) != O_RDONLY)
        return -EACCES;

    lock_acquire();
    counters.opens++;
    lock_release();
    int fd = memfd_create(node->path, flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
    if (fd < 0)
        return -errno;
    if (node->type == S_IFCHR)
        return open_device(fd, &node->device);
    return pwrite(fd, node->text, strlen(node->text), 0) < 0 ? close_after_error(fd) : fd;
}

int files_stat(const char *path, struct stat *status)
{
    const struct node *node = find(path);
    if (!node)
        return -ENOENT;
    if (node->type == S_IFCHR) {
        files_describe_device(&node->device, status);
        return 0;
    }
    *status = (struct stat){
        .st_ino = (ino_t)(node - nodes) + 1,
        .st_mode = node->type | (node->type == S_IFDIR ? 0755 : 0444),
        .st_nlink = 1,
        .st_size = node->text ? (off_t)strlen(node->text) : 0,
        .st_blksize = (blksize_t)PAGE_BYTES,
    };
    return 0;
}

int files_access(const char *path, int mode)
{
    const struct node *node = find(path);
    if (!node)
        return -ENOENT;
    if (node->type == S_IFCHR && mode != F_OK && is_of_denied_gpu(node))
        return -EPERM;
    if (node->type == S_IFCHR)
        return mode != F_OK && is_denied(&node->device) ? -EACCES : 0;
    return mode & W_OK ? -EACCES : 0;
}

int files_list(const char *path, struct listing *listing)
{
    const struct node *node = find(path);
    if (!node)
        return -ENOENT;
    if (node->type != S_IFDIR)
        return -ENOTDIR;
    listing->directory = (size_t)(node - nodes);
    listing->next = listing->directory + 1;
    return 0;
}

bool files_next(struct listing *listing, struct dirent *entry)
{
    const char *directory = nodes[listing->directory].path;
    while (listing->next < node_count) {
        const struct node *node = &nodes[listing->next++];
        if (!is_within(node->path, directory))
            continue;
        const char *name = node->path + strlen(directory) + 1;
        if (strchr(name, '/'))
            continue;
        *entry = (struct dirent){
            .d_ino = listing->next,
            .d_reclen = sizeof(*entry),
            .d_type = (unsigned char)IFTODT(node->type),
        };
        snprintf(entry->d_name, sizeof(entry->d_name), "%s", name);
        return true;
    }
    return false;
}

bool files_in_use(void)
{
    /* Pairs with the release in open_device. */
    return atomic_load_explicit(&device_opened, memory_order_acquire);
}

bool files_recognise(const struct stat *status, struct device_file *device)
{
    uint64_t length = (uint64_t)status->st_size;
    if (length >> DEVICE_TAG_SHIFT != DEVICE_TAG || status->st_nlink != 0)
        return false;
    unsigned node = (uint8_t)length;
    *device = (struct device_file){
        .is_kfd = node == KFD_NODE,
        .gpu = node == KFD_NODE ? 0 : node,
        .inherited = (pid_t)(uint32_t)(length >> DEVICE_PID_SHIFT) != getpid(),
    };
    return device->is_kfd || device->gpu < settings.gpus;
}

void files_describe_device(const struct device_file *device, struct stat *status)
{
    dev_t number = device->is_kfd ? makedev(KFD_MAJOR_NUMBER, 0)
                                  : makedev(DRM_MAJOR_NUMBER, FIRST_RENDER_MINOR + device->gpu);
    *status = (struct stat){
        .st_ino = number,
        .st_mode = S_IFCHR | (is_denied(device) ? 0660 : 0666),
        .st_nlink = 1,
        .st_rdev = number,
        .st_blksize = (blksize_t)PAGE_BYTES,
    };
}
