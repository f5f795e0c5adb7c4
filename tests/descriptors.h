/* The process's open files. */
#ifndef TESTS_DESCRIPTORS_H
#define TESTS_DESCRIPTORS_H

#include <dirent.h>
#include <string.h>
#include <unistd.h>

/* Without those that stand for simgpu's memory, which a driver would not need. */
static inline size_t count_descriptors(void)
{
    size_t count = 0;
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return 0;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        char target[64] = "";
        int place = dirfd(folder);
        count += place >= 0 && readlinkat(place, entry->d_name, target, sizeof(target) - 1) > 0 &&
                 !strstr(target, "memfd:simgpu");
    }
    closedir(folder);
    return count;
}

#endif
