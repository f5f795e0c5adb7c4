#include "lib/api.h"
#include "lib/module/fat_binary.h"

void **api___hipRegisterFatBinary(const void *wrapper)
{
    return (void **)fat_binary_register(wrapper);
}

void api___hipUnregisterFatBinary(void **binary)
{
    fat_binary_unregister((struct fat_binary *)binary);
}

void api___hipRegisterFunction(void **binary, const void *stub, const char *host_name,
                               const char *name)
{
    (void)host_name;
    fat_binary_add_symbol((struct fat_binary *)binary, SYMBOL_KERNEL, stub, name);
}

void api___hipRegisterVar(void **binary, const void *shadow, const char *host_name,
                          const char *name)
{
    (void)host_name;
    fat_binary_add_symbol((struct fat_binary *)binary, SYMBOL_VARIABLE, shadow, name);
}

void api___hipRegisterManagedVar(void **binary, void **host_pointer, void *host_image,
                                 const char *name, size_t size, unsigned int alignment)
{
    fat_binary_add_managed((struct fat_binary *)binary, name, size, alignment, host_pointer,
                           host_image);
}

/* Textures and surfaces are not supported, and the calls that would bind one say so. A program that
 * only declares one has done nothing wrong, so its registration must not leave an error behind. */
void api___hipRegisterTexture(void **binary)
{
    (void)binary;
}

void api___hipRegisterSurface(void **binary)
{
    (void)binary;
}
