#include "lib/abi/rtc.h"

#include "base/log.h"
#include "base/text.h"
#include "lib/abi/abi.h"

#include <dlfcn.h>
#include <stdatomic.h>

/* This takes no lock, since constructors compile kernels while they hold the loader's lock. Opening
 * the library twice does no harm. */
static void *open_library(void)
{
    static void *_Atomic opened;
    /* Acquire pairs with the release below. */
    void *library = atomic_load_explicit(&opened, memory_order_acquire);
    if (library)
        return library;
    char name[32];
    text_append(&TEXT_BUFFER(name), "libhiprtc.so.%u", abi.major);
    library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (library)
        atomic_store_explicit(&opened, library, memory_order_release);
    else
        failure_describe(LOG_NOTICE,
                         "kernels cannot be compiled at run time: %s; install ROCm's libhiprtc, "
                         "which is a library of its own from 5.3 on",
                         dlerror());
    return library;
}

/* dlsym also searches libhiprtc's dependencies, and so may find Aquila's own export. */
static bool is_ours(const void *function)
{
    Dl_info found;
    Dl_info own;
    return dladdr(function, &found) && dladdr(&abi, &own) && found.dli_fbase == own.dli_fbase;
}

void *rtc_find(const char *name)
{
    void *library = open_library();
    if (!library)
        return NULL;
    void *function = dlsym(library, name);
    if (function && !is_ours(function))
        return function;
    failure_describe(LOG_NOTICE, "the system's libhiprtc lacks %s; install a newer one", name);
    return NULL;
}
