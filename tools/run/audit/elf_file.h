/* Reads from a program or library what the dynamic loader reads. The file may be damaged. */
#ifndef TOOLS_RUN_AUDIT_ELF_FILE_H
#define TOOLS_RUN_AUDIT_ELF_FILE_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

struct elf_file {
    const char *bytes;
    size_t size;
};

/* Fails unless this is a 64-bit ELF file, and leaves an empty file that may be read and closed. */
bool elf_open(struct elf_file *file, const char *path);
void elf_close(struct elf_file *file);

/* The string of the dynamic entry number `index` of those with `tag`, or NULL. */
const char *elf_string(const struct elf_file *file, Elf64_Sxword tag, size_t index);

/* The most that the file's TLS can take from the static block, with padding. */
size_t elf_tls_size(const struct elf_file *file);

#endif
