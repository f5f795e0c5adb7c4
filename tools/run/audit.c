/* An LD_AUDIT library that gives a process Aquila wherever it asks for libamdhip64. Unlike a search
 * path it wins over RPATH and absolute dlopen; unlike a preload it gives each caller its own ABI.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STEM "libamdhip64"
#define LIBRARY STEM ".so"

enum {
    DEFAULT_ABI = 6,
    SONAME_SIZE = 64,
    DYNAMIC_ENTRY_LIMIT = 128
};

/* The loader is done with a result before it asks again. */
static char our_library[PATH_MAX];
static size_t directory_length;

unsigned int la_version(unsigned int version)
{
    Dl_info self;
    if (!dladdr(our_library, &self) || !realpath(self.dli_fname, our_library))
        return 0;
    directory_length = (size_t)(strrchr(our_library, '/') - our_library);
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* What follows "libamdhip64.so" in the last part of `path`, or NULL for another library. A Python
 * wheel's private copy has a hash before the ".so". */
static const char *version_suffix(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (strncmp(name, STEM, strlen(STEM)) != 0)
        return NULL;
    name += strlen(STEM);
    while (*name == '-')
        name += 1 + strspn(name + 1, "0123456789abcdef");
    if (strncmp(name, ".so", strlen(".so")) != 0)
        return NULL;
    name += strlen(".so");
    return *name == '\0' || (*name == '.' && name[1] >= '0' && name[1] <= '9') ? name : NULL;
}

static bool read_at(int file, uint64_t offset, void *out, size_t size)
{
    return pread(file, out, size, (off_t)offset) == (ssize_t)size;
}

/* The first segment of `type` that holds `address`; any holds zero. */
static bool find_segment(int file, const Elf64_Ehdr *header, uint32_t type, uint64_t address,
                         Elf64_Phdr *segment)
{
    for (size_t i = 0; i < header->e_phnum && read_at(file, header->e_phoff + i * sizeof(*segment),
                                                      segment, sizeof(*segment));
         i++) {
        if (segment->p_type == type && (!address || address - segment->p_vaddr < segment->p_filesz))
            return true;
    }
    return false;
}

/* Reads only what the loader is about to read. Leaves `name` alone if the file has none. */
static void read_soname(int file, char name[SONAME_SIZE])
{
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    Elf64_Dyn entries[DYNAMIC_ENTRY_LIMIT];
    if (!read_at(file, 0, &header, sizeof(header)) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        !find_segment(file, &header, PT_DYNAMIC, 0, &segment))
        return;
    size_t size = segment.p_filesz < sizeof(entries) ? segment.p_filesz : sizeof(entries);
    if (!read_at(file, segment.p_offset, entries, size))
        return;
    uint64_t strings = 0;
    uint64_t offset = 0;
    for (size_t i = 0; i < size / sizeof(entries[0]) && entries[i].d_tag != DT_NULL; i++) {
        if (entries[i].d_tag == DT_STRTAB)
            strings = entries[i].d_un.d_ptr;
        else if (entries[i].d_tag == DT_SONAME)
            offset = entries[i].d_un.d_val;
    }
    uint64_t address = strings + offset;
    if (strings && offset && find_segment(file, &header, PT_LOAD, address, &segment) &&
        pread(file, name, SONAME_SIZE - 1, (off_t)(segment.p_offset + address - segment.p_vaddr)) <
            0)
        name[0] = '\0';
}

/* The ABI that a name stands for, or zero to leave it to the loader. Unless it has a version, that
 * is the ABI of the file that the loader would have found, whatever that file is called. */
static unsigned long abi_wanted(const char *path, unsigned int step)
{
    const char *suffix = version_suffix(path);
    if (suffix && *suffix)
        return strtoul(suffix + 1, NULL, 10);
    if (!strchr(path, '/'))
        return 0;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file >= 0) {
        char soname[SONAME_SIZE] = "";
        read_soname(file, soname);
        close(file);
        const char *own_suffix = version_suffix(soname);
        if (own_suffix && *own_suffix)
            return strtoul(own_suffix + 1, NULL, 10);
        return suffix || own_suffix ? DEFAULT_ABI : 0;
    }
    /* A search ends in one of these two folders. */
    bool search_is_over = step == LA_SER_DEFAULT && (strcmp(path, "/usr/lib/" LIBRARY) == 0 ||
                                                     strcmp(path, "/usr/lib64/" LIBRARY) == 0);
    return suffix && (step == LA_SER_ORIG || search_is_over) ? DEFAULT_ABI : 0;
}

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned int flag)
{
    (void)cookie;
    unsigned long abi = name == our_library ? 0 : abi_wanted(name, flag);
    if (abi == 0)
        return (char *)name;

    (void)snprintf(our_library + directory_length, sizeof(our_library) - directory_length,
                   "/" LIBRARY ".%lu", abi);
    if (access(our_library, R_OK) == 0)
        return our_library;
    /* Falling back to stock HIP would pass for a run on Aquila. */
    dprintf(STDERR_FILENO,
            "aquila-run: the program needs HIP ABI %lu, which this Aquila lacks (%s); run it "
            "without aquila-run\n",
            abi, our_library);
    return NULL;
}
