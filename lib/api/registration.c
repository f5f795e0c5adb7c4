#include "lib/api.h"
#include "lib/module/fat_binary.h"

void **api___hipRegisterFatBinary(const void *wrapper)
{
    return (void **)registry_add_binary(wrapper);
}

void api___hipUnregisterFatBinary(void **binary)
{
    registry_remove_binary((struct fat_binary *)binary);
}

void api___hipRegisterFunction(void **binary, const void *stub, const char *host_name,
                               const char *name)
{
    (void)host_name;
    registry_add_symbol((struct fat_binary *)binary, SYMBOL_KERNEL, stub, name);
}

void api___hipRegisterVar(void **binary, const void *shadow, const char *host_name,
                          const char *name)
{
    (void)host_name;
    registry_add_symbol((struct fat_binary *)binary, SYMBOL_VARIABLE, shadow, name);
}

void api___hipRegisterManagedVar(void **binary, void **host_pointer, void *host_image,
                                 const char *name, size_t size, unsigned int alignment)
{
    registry_add_managed((struct fat_binary *)binary, name, size, alignment, host_pointer,
                         host_image);
}
