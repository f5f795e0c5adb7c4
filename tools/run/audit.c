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

#define LIBRARY "libamdhip64.so"

enum {
    DEFAULT_ABI = 6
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

/* What follows "libamdhip64.so" in the last part of `path`, or NULL for another library. */
static const char *version_suffix(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (strncmp(name, LIBRARY, strlen(LIBRARY)) != 0)
        return NULL;
    name += strlen(LIBRARY);
    return *name == '\0' || (*name == '.' && name[1] >= '0' && name[1] <= '9') ? name : NULL;
}

static unsigned long abi_in_name(const char *path)
{
    const char *suffix = version_suffix(path);
    return suffix && *suffix ? strtoul(suffix + 1, NULL, 10) : 0;
}

static bool read_at(int file, uint64_t offset, void *out, size_t size)
{
    return pread(file, out, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int file, const Elf64_Ehdr *header, size_t index, Elf64_Shdr *section)
{
    return index < header->e_shnum &&
           read_at(file, header->e_shoff + index * sizeof(*section), section, sizeof(*section));
}

static unsigned long abi_in_soname(int file)
{
    Elf64_Ehdr header;
    Elf64_Shdr dynamic = {0};
    Elf64_Shdr strings;
    if (!read_at(file, 0, &header, sizeof(header)) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return 0;
    for (size_t i = 0; dynamic.sh_type != SHT_DYNAMIC; i++) {
        if (!read_section(file, &header, i, &dynamic))
            return 0;
    }
    Elf64_Dyn entry;
    for (uint64_t at = 0;
         at < dynamic.sh_size && read_at(file, dynamic.sh_offset + at, &entry, sizeof(entry));
         at += sizeof(entry)) {
        char name[32] = "";
        if (entry.d_tag == DT_SONAME && read_section(file, &header, dynamic.sh_link, &strings) &&
            pread(file, name, sizeof(name) - 1, (off_t)(strings.sh_offset + entry.d_un.d_val)) > 0)
            return abi_in_name(name);
    }
    return 0;
}

/* The unversioned name means the ABI of the file that the loader would have found. Zero lets the
 * search go on; it ends in one of the two directories below. */
static unsigned long abi_of_unversioned(const char *path, unsigned int step)
{
    if (!strchr(path, '/'))
        return 0;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        unsigned long abi = abi_in_soname(file);
        close(file);
        return abi ? abi : DEFAULT_ABI;
    }
    bool search_is_over = step == LA_SER_DEFAULT && (strcmp(path, "/usr/lib/" LIBRARY) == 0 ||
                                                     strcmp(path, "/usr/lib64/" LIBRARY) == 0);
    return step == LA_SER_ORIG || search_is_over ? DEFAULT_ABI : 0;
}

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned int flag)
{
    (void)cookie;
    const char *suffix = version_suffix(name);
    if (!suffix || name == our_library)
        return (char *)name;
    unsigned long abi = *suffix ? abi_in_name(name) : abi_of_unversioned(name, flag);
    if (abi == 0 && !*suffix)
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
