/* The fat binaries that programs register from their static constructors. Registering only notes
 * pointers; a binary is parsed and loaded onto a device when that device first needs it. */
#ifndef LIB_MODULE_FAT_BINARY_H
#define LIB_MODULE_FAT_BINARY_H

#include "base/pointer_map.h"
#include "lib/module/module.h"

struct fat_binary;

enum symbol_kind {
    SYMBOL_KERNEL,
    SYMBOL_VARIABLE,
    SYMBOL_MANAGED
};

/* What a symbol is on one device: a `struct kernel`, or a variable's address. */
typedef const void *_Atomic binding_t;

struct symbol {
    binding_t *_Atomic bindings; /* by device; made on first use */
    enum symbol_kind kind;
    const void *host_address;
    const char *name;
    struct fat_binary *binary;
    struct symbol *next_in_binary;
    struct symbol *next_duplicate; /* another binary's registration of the same host address */
};

extern struct pointer_map fat_binary_symbols;

/* Returns NULL if the host is out of memory. Every call that takes a binary accepts NULL. */
struct fat_binary *fat_binary_register(const void *wrapper);
void fat_binary_add_symbol(struct fat_binary *binary, enum symbol_kind kind,
                           const void *host_address, const char *name);
void fat_binary_unregister(struct fat_binary *binary);

/* Registers a __managed__ variable. If that fails, so does every later use of the binary. */
void fat_binary_add_managed(struct fat_binary *binary, const char *name, size_t size,
                            size_t alignment, void **host_pointer, void *host_image);

/* The slow path of fat_binary_find: loads the symbol's binary onto the device, and binds the
 * symbol. */
hipError_t fat_binary_bind(enum symbol_kind kind, const void *host_address, struct device *device,
                           const void **binding) COLD;

static inline hipError_t fat_binary_find(enum symbol_kind kind, const void *host_address,
                                         struct device *device, const void **binding)
{
    const struct symbol *symbol = pointer_map_get(&fat_binary_symbols, host_address);
    /* The acquires in this function pair with the releases in remember_binding. */
    binding_t *bindings = symbol && symbol->kind == kind
                              ? atomic_load_explicit(&symbol->bindings, memory_order_acquire)
                              : NULL;
    *binding = bindings
                   ? atomic_load_explicit(&bindings[device->agent->ordinal], memory_order_acquire)
                   : NULL;
    return LIKELY(*binding) ? hipSuccess : fat_binary_bind(kind, host_address, device, binding);
}

static inline hipError_t fat_binary_find_kernel(const void *stub, struct device *device,
                                                const struct kernel **kernel)
{
    const void *binding = NULL;
    hipError_t error = fat_binary_find(SYMBOL_KERNEL, stub, device, &binding);
    *kernel = binding;
    return error;
}

/* Returns NULL if `stub` is no kernel's. Loads nothing. */
const char *fat_binary_kernel_name(const void *stub);

hipError_t fat_binary_find_variable(const void *shadow, struct device *device,
                                    struct allocation *variable);

/* The device's module that has a registered variable. */
hipError_t fat_binary_find_module(const void *shadow, struct device *device,
                                  struct module **module);

/* The pointers are valid until the fat binary is unregistered. */
struct symbol_source {
    const char *name; /* in the device code */
    uint64_t binary;  /* the fat binary's serial number, which is never zero and never reused */
    /* What hipModuleLoadData accepts: the whole bundle if that is in memory and states its length,
     * and otherwise the code object that is chosen for the device. */
    struct bytes image;
};

/* Says where a registered kernel or variable comes from, and loads nothing onto the device. A
 * managed variable is known by its storage and by the host's pointer to that. An address that
 * nobody registered gives hipErrorNotFound. */
hipError_t fat_binary_find_source(const void *host_address, const struct device *device,
                                  struct symbol_source *source);

#endif
