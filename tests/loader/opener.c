/* Takes steps in the order of its arguments, and then lists the files that it has mapped.
 *
 *   NAME     opens that library
 *   --use    fills and reads device memory with the HIP that it has linked or opened last
 *   --name   prints the file that dladdr gives for that HIP */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum {
    DEVICE_TO_HOST = 2
};

static int use(void *hip)
{
    int (*allocate)(void **, size_t) = dlsym(hip, "hipMalloc");
    int (*fill)(void *, int, size_t) = dlsym(hip, "hipMemset");
    int (*copy)(void *, const void *, size_t, int) = dlsym(hip, "hipMemcpy");
    void *block = NULL;
    char text[4] = "";
    if (!allocate || allocate(&block, 3) || fill(block, 'a', 3) ||
        copy(text, block, 3, DEVICE_TO_HOST))
        return 1;
    return printf("read %s\n", text) < 0;
}

static int name(void *hip)
{
    Dl_info library;
    return !dladdr(dlsym(hip, "hipMalloc"), &library) ||
           printf("named %s\n", library.dli_fname) < 0;
}

static int list_files(void)
{
    char line[8192];
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return 1;
    while (fgets(line, sizeof(line), maps)) {
        if (strchr(line, '/'))
            printf("mapped %s", strchr(line, '/'));
    }
    return fclose(maps);
}

int main(int count, char **arguments)
{
    void *last = RTLD_DEFAULT;
    for (int i = 1; i < count; i++) {
        if (strcmp(arguments[i], "--use") == 0) {
            if (use(last))
                return 1;
        } else if (strcmp(arguments[i], "--name") == 0) {
            if (name(last))
                return 1;
        } else {
            last = dlopen(arguments[i], RTLD_NOW);
            if (!last)
                printf("failed %s\n", dlerror());
        }
    }
    return list_files();
}
