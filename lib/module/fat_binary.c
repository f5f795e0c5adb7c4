#include "lib/module/fat_binary.h"

#include "base/cancellation.h"
#include "base/log.h"
#include "lib/code/demangle.h"
#include "lib/exit.h"
#include "lib/memory/reclaim.h"
#include "lib/module/fat_binary_code.h"
#include "lib/module/library.h"
#include "lib/runtime.h"

#include <dlfcn.h>
#include <stdlib.h>

struct fat_binary {
    uint64_t serial;
    struct fat_binary_code code;
    struct symbol *symbols;
    struct fat_binary *next_lingering;
};

struct pointer_map fat_binary_symbols;

/* These are kept apart, since for every call of HIP's a managed variable is ordinary memory. */
static struct pointer_map managed_symbols;

static struct lock symbols_lock = LOCK_INITIALIZER(LOCK_SYMBOLS);

/* A program's static objects are made before its kernels are registered, so their destructors run
 * after those are unregistered. Binaries linger until the last of them has run. */
static struct fat_binary *lingering;
static bool destructors_have_run;

static void report_lost_registration(void)
{
    log_line(
        LOG_NOTICE,
        "the host ran out of memory while kernels were being registered; some cannot be launched");
}

struct fat_binary *fat_binary_register(const void *wrapper)
{
    static _Atomic uint64_t count;
    exit_watch_main_thread();
    struct fat_binary *binary = malloc(sizeof(*binary));
    if (binary)
        *binary = (struct fat_binary){
            .serial = atomic_fetch_add_explicit(&count, 1, memory_order_relaxed) + 1,
            .code.wrapper = wrapper,
        };
    else
        report_lost_registration();
    return binary;
}

void fat_binary_add_managed(struct fat_binary *binary, const char *name, size_t size,
                            size_t alignment, void **host_pointer, void *host_image)
{
    if (!binary) {
        *host_pointer = host_image;
        return;
    }
    hipError_t error = managed_variables_register(&binary->code.managed, name, size, alignment,
                                                  host_pointer, host_image);
    if (error)
        binary->code.managed_error = error;
    fat_binary_add_symbol(binary, SYMBOL_MANAGED, (const void *)host_pointer, name);
    fat_binary_add_symbol(binary, SYMBOL_MANAGED, *host_pointer, name);
}

static struct pointer_map *map_of(const struct symbol *symbol)
{
    return symbol->kind == SYMBOL_MANAGED ? &managed_symbols : &fat_binary_symbols;
}

/* An inline or template kernel is registered by every binary that uses it. Launches use the
 * earliest registration. */
static bool link_symbol(struct symbol *symbol)
{
    struct symbol *serving = pointer_map_get(map_of(symbol), symbol->host_address);
    if (!serving)
        return pointer_map_set(map_of(symbol), symbol->host_address, symbol);
    symbol->next_duplicate = serving->next_duplicate;
    serving->next_duplicate = symbol;
    return true;
}

static void unlink_symbol(const struct symbol *symbol)
{
    struct symbol *earlier = pointer_map_get(map_of(symbol), symbol->host_address);
    if (earlier == symbol) {
        pointer_map_set(map_of(symbol), symbol->host_address, symbol->next_duplicate);
        return;
    }
    while (earlier->next_duplicate != symbol)
        earlier = earlier->next_duplicate;
    earlier->next_duplicate = symbol->next_duplicate;
}

void fat_binary_add_symbol(struct fat_binary *binary, enum symbol_kind kind,
                           const void *host_address, const char *name)
{
    if (!binary || !host_address || !name)
        return;
    /* The name is copied, as stock HIP lets a caller that builds one at run time free it. */
    size_t name_size = strlen(name) + 1;
    struct symbol *symbol = malloc(sizeof(*symbol) + name_size);
    bool linked = false;
    if (symbol) {
        *symbol = (struct symbol){.kind = kind,
                                  .host_address = host_address,
                                  .name = memcpy(symbol + 1, name, name_size),
                                  .binary = binary};
        lock_acquire(&symbols_lock);
        linked = link_symbol(symbol);
        if (linked) {
            symbol->next_in_binary = binary->symbols;
            binary->symbols = symbol;
        }
        lock_release(&symbols_lock);
    }
    if (!linked) {
        free(symbol);
        report_lost_registration();
    }
}

static void destroy_binary(struct fat_binary *binary)
{
    lock_acquire(&symbols_lock);
    for (const struct symbol *symbol = binary->symbols; symbol; symbol = symbol->next_in_binary)
        unlink_symbol(symbol);
    lock_release(&symbols_lock);

    fat_binary_code_finish(&binary->code);
    for (struct symbol *symbol = binary->symbols, *next = NULL; symbol; symbol = next) {
        next = symbol->next_in_binary;
        free((void *)atomic_load_explicit(&symbol->bindings, memory_order_relaxed));
        free(symbol);
    }
    free(binary);
}

/* A forked child must not touch the parent's GPU state, nor locks that its threads held. */
static bool is_forked_child(void)
{
    return runtime_is(RUNTIME_FORKED);
}

static bool let_linger(struct fat_binary *binary)
{
    lock_acquire(&symbols_lock);
    bool may_linger = !destructors_have_run;
    if (may_linger) {
        binary->next_lingering = lingering;
        lingering = binary;
    }
    lock_release(&symbols_lock);
    return may_linger;
}

/* The binary's kernels may be using memory that the remaining destructors will free. */
static void wait_for_kernels(struct fat_binary *binary)
{
    uint64_t gpus = fat_binary_code_gpus(&binary->code);
    if (gpus)
        (void)devices_synchronize(gpus);
}

void fat_binary_unregister(struct fat_binary *binary)
{
    NO_CANCELLATION;
    if (!binary || is_forked_child())
        return;
    if (exit_has_begun() && let_linger(binary))
        wait_for_kernels(binary);
    else
        destroy_binary(binary);
}

/* 101 is the lowest priority that a program may use, so this destructor runs last. */
__attribute__((destructor(101))) static void destroy_lingering_binaries(void)
{
    if (is_forked_child())
        return;
    lock_acquire(&symbols_lock);
    destructors_have_run = true;
    lock_release(&symbols_lock);
    while (lingering) {
        struct fat_binary *binary = lingering;
        Dl_info file;
        lingering = binary->next_lingering;
        /* A destructor may have closed its library, and then nothing of it can be touched. */
        if (dladdr(binary->code.wrapper, &file))
            destroy_binary(binary);
    }
}

static hipError_t look_up(const struct symbol *symbol, struct module *module, const void **binding)
{
    const struct kernel *kernel = NULL;
    uintptr_t address = 0;
    size_t size = 0;
    bool is_kernel = symbol->kind == SYMBOL_KERNEL;
    hipError_t error = is_kernel ? module_find_kernel(module, symbol->name, &kernel)
                                 : module_find_variable(module, symbol->name, &address, &size);
    if (error == hipErrorNotFound) {
        char *plain = demangle(symbol->name);
        error = fail_loudly(is_kernel ? hipErrorInvalidDeviceFunction : hipErrorInvalidSymbol,
                            "%s is in the host code but not in the code for %s; look for an #if "
                            "that hides it from the device pass",
                            plain ? plain : symbol->name, module->device->agent->target.processor);
        free(plain);
        return error;
    }
    *binding = is_kernel ? (const void *)kernel : (const void *)address;
    return error;
}

static hipError_t remember_binding(struct symbol *symbol, const struct device *device,
                                   const void *binding)
{
    lock_acquire(&symbols_lock);
    binding_t *bindings = atomic_load_explicit(&symbol->bindings, memory_order_relaxed);
    if (!bindings)
        bindings = (binding_t *)calloc(agent_count, sizeof(binding_t));
    /* The releases in this function pair with the acquires in fat_binary_find. */
    atomic_store_explicit(&symbol->bindings, bindings, memory_order_release);
    if (bindings)
        atomic_store_explicit(&bindings[device->agent->ordinal], binding, memory_order_release);
    lock_release(&symbols_lock);
    return bindings ? hipSuccess : fail_no_host_memory();
}

hipError_t fat_binary_bind(enum symbol_kind kind, const void *host_address, struct device *device,
                           const void **binding)
{
    struct symbol *symbol = pointer_map_get(&fat_binary_symbols, host_address);
    /* Programs pass a module's function, or a library's kernel, where the prototype has a stub. */
    if (!symbol && kind == SYMBOL_KERNEL && function_name(host_address)) {
        const struct kernel *kernel = NULL;
        hipError_t error = function_resolve(host_address, device, &kernel);
        *binding = kernel;
        return error;
    }
    if (!symbol || symbol->kind != kind) {
        return kind == SYMBOL_KERNEL
                   ? fail(hipErrorInvalidDeviceFunction, "%p is not a __global__ function",
                          host_address)
                   : fail(hipErrorInvalidSymbol, "%p is not a __device__ variable", host_address);
    }

    exit_watch_any_thread();
    struct module *module = NULL;
    hipError_t error = fat_binary_code_load(&symbol->binary->code, device, &module);
    if (!error)
        error = look_up(symbol, module, binding);
    return error ? error : remember_binding(symbol, device, *binding);
}

const char *fat_binary_kernel_name(const void *stub)
{
    const struct symbol *symbol = pointer_map_get(&fat_binary_symbols, stub);
    return symbol && symbol->kind == SYMBOL_KERNEL ? symbol->name : NULL;
}

hipError_t fat_binary_find_variable(const void *shadow, struct device *device,
                                    struct allocation *variable)
{
    /* Host code names a managed variable by its storage. */
    if (address_map_find((uintptr_t)shadow, variable) && variable->base == (uintptr_t)shadow &&
        (variable->traits & (TRAIT_MANAGED | TRAIT_PROGRAMS)) == TRAIT_MANAGED)
        return hipSuccess;
    const void *address = NULL;
    hipError_t error = fat_binary_find(SYMBOL_VARIABLE, shadow, device, &address);
    /* Only an empty variable is missing from the map. */
    if (!error && !address_map_find((uintptr_t)address, variable))
        *variable = (struct allocation){.base = (uintptr_t)address};
    return error;
}

hipError_t fat_binary_find_module(const void *shadow, struct device *device, struct module **module)
{
    const struct symbol *symbol = pointer_map_get(&fat_binary_symbols, shadow);
    return symbol ? fat_binary_code_load(&symbol->binary->code, device, module)
                  : fail(hipErrorInvalidSymbol, "%p is not a __device__ variable", shadow);
}

hipError_t fat_binary_find_source(const void *host_address, const struct device *device,
                                  struct symbol_source *source)
{
    const struct symbol *symbol = pointer_map_get(&fat_binary_symbols, host_address);
    if (!symbol)
        symbol = pointer_map_get(&managed_symbols, host_address);
    if (!symbol)
        return hipErrorNotFound;
    *source = (struct symbol_source){.name = symbol->name, .binary = symbol->binary->serial};
    return fat_binary_code_image(&symbol->binary->code, device->agent, &source->image);
}
