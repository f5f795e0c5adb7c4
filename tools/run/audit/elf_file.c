#include "elf_file.h"

#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_at(const struct elf_file *file, uint64_t offset, void *out, size_t size)
{
    if (offset > file->size || size > file->size - offset)
        return false;
    memcpy(out, file->bytes + offset, size);
    return true;
}

bool elf_open(struct elf_file *file, const char *path)
{
    *file = (struct elf_file){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    struct stat status;
    void *bytes = MAP_FAILED;
    if (fstat(descriptor, &status) == 0 && (size_t)status.st_size >= sizeof(Elf64_Ehdr))
        bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return false;
    *file = (struct elf_file){bytes, (size_t)status.st_size};
    if (memcmp(bytes, ELFMAG, SELFMAG) != 0 || file->bytes[EI_CLASS] != ELFCLASS64)
        elf_close(file);
    return file->bytes != NULL;
}

void elf_close(struct elf_file *file)
{
    if (file->bytes)
        munmap((void *)file->bytes, file->size);
    *file = (struct elf_file){0};
}

/* The first segment of `type` that holds `address`; any holds zero. */
static bool find_segment(const struct elf_file *file, uint32_t type, uint64_t address,
                         Elf64_Phdr *segment)
{
    Elf64_Ehdr header;
    if (!read_at(file, 0, &header, sizeof(header)))
        return false;
    for (size_t i = 0; i < header.e_phnum && read_at(file, header.e_phoff + i * sizeof(*segment),
                                                     segment, sizeof(*segment));
         i++) {
        if (segment->p_type == type && (!address || address - segment->p_vaddr < segment->p_filesz))
            return true;
    }
    return false;
}

static bool find_entry(const struct elf_file *file, Elf64_Sxword tag, size_t index,
                       Elf64_Dyn *entry)
{
    Elf64_Phdr dynamic;
    if (!find_segment(file, PT_DYNAMIC, 0, &dynamic))
        return false;
    for (uint64_t at = dynamic.p_offset;
         read_at(file, at, entry, sizeof(*entry)) && entry->d_tag != DT_NULL;
         at += sizeof(*entry)) {
        if (entry->d_tag == tag && index-- == 0)
            return true;
    }
    return false;
}

const char *elf_string(const struct elf_file *file, Elf64_Sxword tag, size_t index)
{
    Elf64_Dyn entry;
    Elf64_Dyn table;
    Elf64_Phdr segment;
    if (!find_entry(file, tag, index, &entry) || !find_entry(file, DT_STRTAB, 0, &table))
        return NULL;
    uint64_t address = table.d_un.d_ptr + entry.d_un.d_val;
    if (!find_segment(file, PT_LOAD, address, &segment))
        return NULL;
    uint64_t offset = segment.p_offset + address - segment.p_vaddr;
    return offset < file->size && memchr(file->bytes + offset, '\0', file->size - offset)
               ? file->bytes + offset
               : NULL;
}

size_t elf_tls_size(const struct elf_file *file)
{
    Elf64_Phdr segment;
    return find_segment(file, PT_TLS, 0, &segment) ? segment.p_memsz + segment.p_align : 0;
}
