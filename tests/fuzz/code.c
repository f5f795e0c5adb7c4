/* All that loading and launching do with a file before ROCr sees it, entered at four depths. */
#include "aql/operation.h"
#include "base/log.h"
#include "fuzz.h"
#include "lib/code/arguments.h"
#include "lib/code/decompressor.h"
#include "lib/code/image.h"

#include <elf.h>

enum {
    NOTE_AMDGPU_METADATA = 32
};

static bool lies_within(struct bytes whole, const void *start, size_t size)
{
    size_t offset = (uintptr_t)start - (uintptr_t)whole.data;
    return offset <= whole.size && size <= whole.size - offset;
}

void fuzz_take_message(void)
{
    insist(failure_message()[0] != '\0');
    failure_describe(LOG_ERROR, "%s", "");
}

bool fuzz_succeeded(hipError_t error)
{
    if (!error)
        return true;
    insist(error == hipErrorInvalidImage || error == hipErrorNoBinaryForGpu ||
           error == hipErrorInvalidValue || error == hipErrorNotSupported ||
           error == hipErrorOutOfMemory);
    fuzz_take_message();
    return false;
}

/* Into a buffer of the exact size, so that AddressSanitizer sees any stray write. */
static void pack_arguments(const struct argument_layout *layout)
{
    static uint8_t source[KERNARG_LIMIT];
    uint8_t *buffer = malloc(layout->bytes + !layout->bytes);
    void **pointers = calloc(layout->parameter_count + 1, sizeof(*pointers));
    insist(buffer && pointers);
    for (uint32_t i = 0; i < layout->parameter_count; i++)
        pointers[i] = source;
    insist(arguments_pack_each(layout, pointers, buffer));
    arguments_pack_block(layout, source, sizeof(source), buffer);
    arguments_pack_hidden(layout, &(struct hidden_arguments){0}, buffer);
    insist(layout->queue_offset == NO_OFFSET ||
           layout->queue_offset + sizeof(uint64_t) <= layout->bytes);
    free((void *)pointers);
    free(buffer);
}

static void use_kernels(const struct code_object *object)
{
    struct kernel_index index;
    if (!fuzz_succeeded(kernel_index_init(&index, object)))
        return;
    for (uint32_t i = 0; i < index.count; i++) {
        const struct kernel_entry *entry = &index.entries[i];
        const struct kernel_entry *found = kernel_index_find(&index, entry->name);
        insist(lies_within(object->elf, entry->name.start, entry->name.length));
        insist(found && text_same(found->name, entry->name));

        struct kernel_metadata metadata;
        struct argument_layout layout;
        if (!metadata_read_kernel(entry, &metadata) ||
            !fuzz_succeeded(argument_layout_init(&layout, &metadata)))
            continue;
        insist(lies_within(entry->description, metadata.symbol.start, metadata.symbol.length));
        pack_arguments(&layout);
        argument_layout_finish(&layout);
    }
    kernel_index_finish(&index);
}

static void load_image(struct bytes input)
{
    static const char *const gpus[] = {"gfx90a:sramecc+:xnack-", "gfx942:sramecc+:xnack+"};
    for (size_t i = 0; i < ARRAY_LENGTH(gpus); i++) {
        struct target gpu;
        struct selection selection;
        insist(target_parse(text_of(gpus[i]), &gpu));
        if (!fuzz_succeeded(image_select(input, &gpu, &selection)))
            continue;
        insist(target_fit(&selection.object.target, &gpu));
        insist(selection.storage ||
               lies_within(input, selection.object.elf.data, selection.object.elf.size));
        if (fuzz_succeeded(selection_detach(&selection)))
            use_kernels(&selection.object);
        selection_finish(&selection);
    }
}

void fuzz_bundle(struct bytes input)
{
    if (!bytes_start_with(input, COMPRESSED_MAGIC))
        load_image(input);
}

void fuzz_compressed(struct bytes input)
{
    if (bytes_start_with(input, COMPRESSED_MAGIC))
        load_image(input);
}

void fuzz_elf(struct bytes input)
{
    struct code_object object;
    if (!fuzz_succeeded(elf_open(input, &object)))
        return;
    insist(lies_within(input, object.elf.data, object.elf.size));
    use_kernels(&object);
}

/* The input becomes the one note of a code object that has nothing else. */
void fuzz_msgpack(struct bytes input)
{
    struct prelude {
        Elf64_Ehdr header;
        Elf64_Phdr segment;
        Elf64_Nhdr note;
        char owner[8];
    };
    const size_t note_at = offsetof(struct prelude, note);
    const size_t document_at = offsetof(struct prelude, owner) + 8;
    const size_t size = document_at + input.size;
    const struct prelude prelude = {
        .header = {.e_phoff = offsetof(struct prelude, segment), .e_phnum = 1},
        .segment = {.p_type = PT_NOTE, .p_offset = note_at, .p_filesz = size - note_at},
        .note = {sizeof("AMDGPU"), (uint32_t)input.size, NOTE_AMDGPU_METADATA},
        .owner = "AMDGPU",
    };
    uint8_t *elf = malloc(size);
    insist(elf);
    memcpy(elf, &prelude, document_at);
    memcpy(elf + document_at, input.data, input.size);
    use_kernels(&(struct code_object){.elf = {elf, size}});
    free(elf);
}
