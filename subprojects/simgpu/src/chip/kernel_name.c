/* A loaded code object keeps its ELF header and dynamic symbols, so GPU memory has the names. */
#include "chip/kernel_name.h"

#include <dlfcn.h>
#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "isa.h"
#include "memory/vm.h"

enum {
    ROCR_ENTRY_OFFSET = 256,
};

struct symbol_table {
    uint64_t symbols;
    uint64_t strings;
};

bool kernel_is_rocrs(unsigned gpu, uint64_t descriptor)
{
    /* ROCr gives each a page of host memory, with a header of its own making and no ELF file. */
    struct region region;
    struct kernel_descriptor header;
    return descriptor == page_floor(descriptor) &&
           vm_translate(gpu, descriptor, VM_READ, &region) && region.in_host_memory &&
           vm_read(gpu, descriptor, &header, sizeof(header)) && header.kernarg_size == 0 &&
           header.entry_offset == ROCR_ENTRY_OFFSET;
}

static bool find_image(unsigned gpu, uint64_t inside, uint64_t *base, Elf64_Ehdr *header)
{
    struct region region;
    if (!vm_translate(gpu, inside, VM_READ, &region))
        return false;
    for (*base = page_floor(inside); *base >= region.start; *base -= PAGE_BYTES) {
        memcpy(header, region_at(&region, *base), sizeof(*header));
        if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_machine == EM_AMDGPU)
            return true;
    }
    return false;
}

static bool find_symbol_table(unsigned gpu, uint64_t base, const Elf64_Ehdr *header,
                              struct symbol_table *table)
{
    *table = (struct symbol_table){0};
    for (uint64_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        if (!vm_read(gpu, base + header->e_phoff + i * sizeof(segment), &segment, sizeof(segment)))
            return false;
        if (segment.p_type != PT_DYNAMIC)
            continue;
        Elf64_Dyn entry;
        for (uint64_t at = 0; at < segment.p_memsz; at += sizeof(entry)) {
            if (!vm_read(gpu, base + segment.p_vaddr + at, &entry, sizeof(entry)))
                return false;
            if (entry.d_tag == DT_SYMTAB)
                table->symbols = base + entry.d_un.d_ptr;
            else if (entry.d_tag == DT_STRTAB)
                table->strings = base + entry.d_un.d_ptr;
        }
    }
    return table->symbols && table->strings;
}

static char *read_name(unsigned gpu, uint64_t address)
{
    size_t length = 0;
    for (char letter; vm_read(gpu, address + length, &letter, 1) && letter;)
        length++;
    char *name = must_calloc(length + 1, 1);
    if (vm_read(gpu, address, name, length) && length > 3 && strcmp(&name[length - 3], ".kd") == 0)
        name[length - 3] = '\0';
    return name;
}

char *kernel_symbol(unsigned gpu, uint64_t descriptor)
{
    uint64_t base;
    Elf64_Ehdr header;
    struct symbol_table table;
    if (kernel_is_rocrs(gpu, descriptor) || !find_image(gpu, descriptor, &base, &header) ||
        !find_symbol_table(gpu, base, &header, &table))
        return NULL;

    /* The table has no stated length, but the linker puts the strings after it. */
    Elf64_Sym symbol;
    for (uint64_t at = table.symbols; at < table.strings; at += sizeof(symbol)) {
        if (!vm_read(gpu, at, &symbol, sizeof(symbol)))
            return NULL;
        if (base + symbol.st_value == descriptor && ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT)
            return read_name(gpu, table.strings + symbol.st_name);
    }
    return NULL;
}

/* ROCr brings a C++ library, which is borrowed if it is in sight. Returns NULL or a new string. */
static char *demangle(const char *name)
{
    char *(*function)(const char *, char *, size_t *, int *);
    void *symbol = strncmp(name, "_Z", 2) == 0 ? dlsym(RTLD_DEFAULT, "__cxa_demangle") : NULL;
    memcpy(&function, &symbol, sizeof(function));
    int status;
    return function ? function(name, NULL, NULL, &status) : NULL;
}

char *kernel_name(unsigned gpu, uint64_t descriptor)
{
    if (kernel_is_rocrs(gpu, descriptor))
        return must_format("ROCr's copy or fill kernel");
    char *symbol = kernel_symbol(gpu, descriptor);
    if (!symbol)
        return must_format("the kernel at %#" PRIx64, descriptor);
    char *readable = demangle(symbol);
    char *name = must_format("kernel \"%s\"", readable ? readable : symbol);
    free(readable);
    free(symbol);
    return name;
}
