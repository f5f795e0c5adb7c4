#include "lib/exit.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* glibc's support for C++'s thread_local. exit runs these handlers before all others. */
int __cxa_thread_atexit_impl(void (*handler)(void *), void *argument, void *owner);
extern void *__dso_handle __attribute__((visibility("hidden")));

static _Atomic bool has_begun;

static void note_exit(void)
{
    atomic_store_explicit(&has_begun, true, memory_order_relaxed);
}

static void note_end_of_main_thread(void *unused)
{
    (void)unused;
    note_exit();
}

void exit_watch_main_thread(void)
{
    static _Thread_local bool has_asked;
    if (!has_asked && gettid() == getpid())
        (void)__cxa_thread_atexit_impl(note_end_of_main_thread, NULL, (void *)&__dso_handle);
    has_asked = true;
}

void exit_watch_any_thread(void)
{
    static atomic_flag has_asked = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set_explicit(&has_asked, memory_order_relaxed))
        (void)atexit(note_exit);
}

bool exit_has_begun(void)
{
    return atomic_load_explicit(&has_begun, memory_order_relaxed);
}

/* Service threads and ROCr's callbacks outlive dlclose, so a library that embeds the runtime is
 * never unloaded. The program itself has no name here. */
__attribute__((constructor)) static void stay_loaded(void)
{
    Dl_info symbol;
    struct link_map *self = NULL;
    if (dladdr1((const void *)&has_begun, &symbol, (void **)&self, RTLD_DL_LINKMAP) &&
        self->l_name[0])
        (void)dlopen(self->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}
