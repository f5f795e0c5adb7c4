#include "lib/code/metadata.h"

#include "base/log.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 16,
    DEFAULT_GROUP_ITEM_LIMIT = 1024
};

static const struct {
    const char *key;
    size_t offset;
} kernel_numbers[] = {
    {".kernarg_segment_size", offsetof(struct kernel_metadata, argument_bytes)},
    {".kernarg_segment_align", offsetof(struct kernel_metadata, argument_alignment)},
    {".group_segment_fixed_size", offsetof(struct kernel_metadata, group_bytes)},
    {".private_segment_fixed_size", offsetof(struct kernel_metadata, private_bytes)},
    {".max_flat_workgroup_size", offsetof(struct kernel_metadata, group_item_limit)},
    {".vgpr_count", offsetof(struct kernel_metadata, vector_registers)},
    {".sgpr_count", offsetof(struct kernel_metadata, scalar_registers)},
    {".uses_dynamic_stack", offsetof(struct kernel_metadata, has_dynamic_stack)},
    {".uniform_work_group_size", offsetof(struct kernel_metadata, needs_whole_groups)},
};

static enum kernel_role role_named(struct text kind)
{
    if (text_equals(kind, "init"))
        return ROLE_INIT;
    return text_equals(kind, "fini") ? ROLE_FINI : ROLE_NORMAL;
}

static struct kernel_entry skim_kernel(struct msgpack *reader)
{
    struct kernel_entry entry = {.description.data = reader->at};
    for (uint32_t pairs = msgpack_map(reader); pairs > 0 && !reader->failed; pairs--) {
        struct text key = msgpack_text(reader);
        if (text_equals(key, ".name"))
            entry.name = msgpack_text(reader);
        else if (text_equals(key, ".kind"))
            entry.role = role_named(msgpack_text(reader));
        else
            msgpack_skip(reader);
    }
    entry.description.size = (size_t)(reader->at - entry.description.data);
    reader->failed |= entry.name.length == 0;
    return entry;
}

static bool append_entry(struct kernel_index *index, struct kernel_entry entry)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if (index->count == 0 ||
        (index->count >= FIRST_CAPACITY && (index->count & (index->count - 1)) == 0)) {
        struct kernel_entry *entries = realloc(
            index->entries, max_u64(2 * (size_t)index->count, FIRST_CAPACITY) * sizeof(entry));
        if (!entries)
            return false;
        index->entries = entries;
    }
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it misses that 2 * count > count. */
    index->entries[index->count++] = entry;
    return true;
}

static hipError_t skim_document(struct kernel_index *index, struct bytes document)
{
    struct msgpack reader = msgpack_open(document);
    for (uint32_t pairs = msgpack_map(&reader); pairs > 0 && !reader.failed; pairs--) {
        struct text key = msgpack_text(&reader);
        if (!text_equals(key, "amdhsa.kernels")) {
            const uint8_t *value = reader.at;
            msgpack_skip(&reader);
            if (text_equals(key, "amdhsa.printf"))
                index->printf_formats = (struct bytes){value, (size_t)(reader.at - value)};
            continue;
        }
        for (uint32_t kernels = msgpack_array(&reader); kernels > 0 && !reader.failed; kernels--) {
            if (index->count == KERNEL_LIMIT)
                return fail(
                    hipErrorInvalidImage,
                    "it has more than %d kernels, which is the limit; build it in smaller parts",
                    KERNEL_LIMIT);
            if (!append_entry(index, skim_kernel(&reader)))
                return fail_no_host_memory();
        }
    }
    return reader.failed
               ? fail(
                     hipErrorInvalidImage,
                     "it is damaged: its kernel metadata is malformed; rebuild it or copy it again")
               : hipSuccess;
}

/* The name's slot, or the empty one where it would go. */
static uint32_t *probe(const struct kernel_index *index, struct text name)
{
    for (uint64_t at = text_hash(name);; at++) {
        uint32_t *slot = &index->table[at & index->mask];
        if (*slot == 0 || text_same(index->entries[*slot - 1].name, name))
            return slot;
    }
}

static hipError_t build_table(struct kernel_index *index)
{
    index->mask = (4U << highest_bit(index->count | 1)) - 1;
    index->table = calloc((size_t)index->mask + 1, sizeof(index->table[0]));
    if (!index->table)
        return fail_no_host_memory();
    for (uint32_t i = 0; i < index->count; i++)
        *probe(index, index->entries[i].name) = i + 1;
    return hipSuccess;
}

hipError_t kernel_index_init(struct kernel_index *index, const struct code_object *object)
{
    *index = (struct kernel_index){0};
    struct note_cursor cursor = {0};
    struct bytes document;
    hipError_t error = hipSuccess;
    bool any = false;
    while (!error && elf_next_metadata(object, &cursor, &document)) {
        any = true;
        error = skim_document(index, document);
    }
    if (!error)
        error =
            any ? build_table(index)
                : fail(hipErrorInvalidImage,
                       "it has no AMDGPU metadata note; rebuild it, and do not strip its notes");
    if (error)
        kernel_index_finish(index);
    return error;
}

void kernel_index_finish(struct kernel_index *index)
{
    free(index->entries);
    free(index->table);
    *index = (struct kernel_index){0};
}

struct kernel_entry *kernel_index_find(const struct kernel_index *index, struct text name)
{
    uint32_t slot = *probe(index, name);
    return slot ? &index->entries[slot - 1] : NULL;
}

static void read_kernel_field(struct msgpack *reader, struct text key,
                              struct kernel_metadata *metadata)
{
    if (text_equals(key, ".symbol")) {
        metadata->symbol = msgpack_text(reader);
        return;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(kernel_numbers); i++) {
        if (text_equals(key, kernel_numbers[i].key)) {
            *(uint32_t *)((char *)metadata + kernel_numbers[i].offset) = msgpack_number(reader);
            return;
        }
    }
    if (text_equals(key, ".args")) {
        metadata->arguments = *reader;
        metadata->argument_count = msgpack_array(&metadata->arguments);
    }
    msgpack_skip(reader);
}

bool metadata_read_kernel(const struct kernel_entry *entry, struct kernel_metadata *metadata)
{
    *metadata = (struct kernel_metadata){.group_item_limit = DEFAULT_GROUP_ITEM_LIMIT};
    struct msgpack reader = msgpack_open(entry->description);
    for (uint32_t pairs = msgpack_map(&reader); pairs > 0 && !reader.failed; pairs--)
        read_kernel_field(&reader, msgpack_text(&reader), metadata);
    return !reader.failed && !metadata->arguments.failed && metadata->symbol.length > 0;
}

bool metadata_next_argument(struct kernel_metadata *metadata, struct argument_metadata *argument)
{
    struct msgpack *reader = &metadata->arguments;
    *argument = (struct argument_metadata){0};
    for (uint32_t pairs = msgpack_map(reader); pairs > 0 && !reader->failed; pairs--) {
        struct text key = msgpack_text(reader);
        if (text_equals(key, ".offset"))
            argument->offset = msgpack_number(reader);
        else if (text_equals(key, ".size"))
            argument->size = msgpack_number(reader);
        else if (text_equals(key, ".value_kind"))
            argument->kind = msgpack_text(reader);
        else
            msgpack_skip(reader);
    }
    return !reader->failed && argument->kind.length > 0;
}
