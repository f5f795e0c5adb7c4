/* A library that registers as many fat binaries as PyTorch's. All but the list of them is
 * unreadable, so a runtime that looks at one crashes. */
#include <stddef.h>
#include <sys/mman.h>

void **__hipRegisterFatBinary(const void *wrapper);
void __hipUnregisterFatBinary(void **binary);
void __hipRegisterFunction(void **binary, const void *stub, const char *host_name,
                           const char *name);
void __hipRegisterVar(void **binary, const void *shadow, const char *host_name, const char *name);

enum {
    BINARIES = 400,
    PAGE = 4096
};

static void **binaries[BINARIES];
static char addresses[BINARIES][2];
static void *unreadable;

__attribute__((constructor)) static void register_all(void)
{
    unreadable = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < BINARIES; i++) {
        binaries[i] = __hipRegisterFatBinary(unreadable);
        __hipRegisterFunction(binaries[i], &addresses[i][0], "kernel", "kernel");
        __hipRegisterVar(binaries[i], &addresses[i][1], "variable", "variable");
    }
}

__attribute__((destructor)) static void unregister_all(void)
{
    for (size_t i = 0; i < BINARIES; i++)
        __hipUnregisterFatBinary(binaries[i]);
    munmap(unreadable, PAGE);
}
