/* A program without HIP, whose plug-in brings the runtime along. It opens and closes the plug-in on
 * a thread that ends, and prints what it computed. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static int value = 1;

static void *use_plugin(void *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    int (*compute)(int) = plugin ? (int (*)(int))dlsym(plugin, "plugin_compute") : NULL;
    value = compute ? compute(value) : -1;
    if (plugin)
        dlclose(plugin);
    return NULL;
}

int main(int count, char **arguments)
{
    for (int round = 0; round < 3; round++) {
        pthread_t thread;
        if (count != 2 || pthread_create(&thread, NULL, use_plugin, arguments[1]) != 0)
            return 1;
        pthread_join(thread, NULL);
        /* The runtime's threads and callbacks are still there, so its code must be too. */
        if (!dlopen("libhsa-runtime64.so.1", RTLD_LAZY | RTLD_NOLOAD))
            return 2;
    }
    printf("%d\n", value);
    return 0;
}
