#include "tools/replay/extract.h"

#include "base/log.h"
#include "lib/record/writer.h"
#include "lib/tools/output.h"
#include "tools/replay/modules.h"
#include "tools/replay/player.h"
#include "tools/replay/resources.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <time.h>

/* The extract's one module, kernel and stream have this number. */
#define ONLY 1

static struct writer *writer;
static struct areas device_memory; /* whole pages */
static struct areas parts;
static bool is_open;

static void check(hipError_t error)
{
    if (error)
        refuse("cannot write %s: %s", player.options.extract, failure_message());
}

static void add(const struct draft *draft)
{
    check(writer_add(writer, draft));
}

static void open_file(uint64_t device)
{
    int descriptor = output_open_alone(player.options.extract, O_RDWR, S_IRUSR | S_IWUSR);
    if (descriptor < 0)
        refuse("cannot write %s: %s", player.options.extract,
               errno == EWOULDBLOCK ? "it is being replayed or recorded" : strerror(errno));
    check(writer_create(descriptor, &writer));
    struct record_process process = {.abi = 7, .seconds = (uint64_t)time(NULL)};
    add(DRAFT(RECORD_PROCESS, process, bytes_of(AQUILA_VERSION " aquila-replay")));
    add(DRAFT(RECORD_DEVICE, (struct record_device){0}, bytes_of(player.survey.targets[device])));
    add(DRAFT(RECORD_STREAM, ((struct record_stream){.id = ONLY, .priority = 1})));
}

static void add_code(const struct kernel *kernel)
{
    const struct module *module = kernel->module;
    struct record_module loaded = {ONLY, module->filled, module->recorded.base};
    struct record_kernel declared = {ONLY, ONLY, kernel->recorded.name_bytes};
    for (size_t at = 0; at < module->filled; at += PIECE_LIMIT)
        add(DRAFT(RECORD_CODE, loaded,
                  {module->bytes + at, min_u64(module->filled - at, PIECE_LIMIT)}));
    add(DRAFT(RECORD_MODULE, loaded));
    add(DRAFT(RECORD_KERNEL, declared, kernel->declaration));
}

/* Blocks may share pages, and a buffer may go on in the next mapping. */
static void cover(const struct part *part)
{
    struct area pages = area_rounded(part->area, HOST_PAGE);
    size_t reach = part->region->is_mapping;
    for (struct area *other = NULL;
         (other = areas_find(&device_memory,
                             (struct area){pages.base - reach, pages.size + 2 * reach}));) {
        pages = area_union(pages, *other);
        areas_remove(&device_memory, other);
        player_free(other);
    }
    table_of_areas_add_copy(&device_memory, pages);
}

static void add_memory(const struct snapshot *before)
{
    for_each_part (part, before) {
        table_of_areas_add_copy(&parts, part->area);
        if (!part->region->host && !part->region->variables)
            cover(part);
    }
    for_each_part (part, before) {
        struct area *pages = part->region->host ? NULL : areas_find(&device_memory, part->area);
        struct area area = pages ? *pages : part->area;
        if (pages || part->region->host)
            add(DRAFT(RECORD_MEMORY,
                      ((struct record_memory){area.base, area.size, 0, part->region->kind})));
        if (pages)
            areas_remove(&device_memory, pages);
        player_free(pages);
        if (!part->region->variables && !part->region->is_mapping)
            add(DRAFT(RECORD_BLOCK, ((struct record_memory){part->area.base, part->area.size})));
    }
    for (const struct resource *resource = resources_newest(); resource;
         resource = resource->older) {
        if (areas_at(&parts, resource->recorded.address))
            add(DRAFT(RECORD_RESOURCE, resource->recorded));
    }
}

void extract_begin(const struct snapshot *before, const struct record *launch)
{
    const struct kernel *kernel = modules_kernel(launch->launch.kernel);
    open_file(kernel->module->recorded.device);
    add_code(kernel);
    add_memory(before);
    for_each_part (part, before) {
        for (struct part_piece piece = {0}; part_next_piece(part, &piece);) {
            struct record_copy copy = {ONLY, {piece.extent[0], 1, 1}, piece.place};
            add(DRAFT(part->region->host ? RECORD_WRITE : RECORD_UPLOAD, copy,
                      {part->bytes + piece.offset, piece.extent[0]}));
        }
    }
    struct record_launch alone = launch->launch;
    alone.stream = alone.kernel = ONLY;
    add(DRAFT(RECORD_LAUNCH, alone, {player.piece, player_fetch(launch)}));
    add(DRAFT(RECORD_SYNC, ((struct record_sync){SYNC_STREAM, ONLY})));
    check(writer_seal(writer));
    say("launch %" PRIu64 " is extracted to %s: kernel %s", player.origin.launch,
        player.options.extract, kernel->name);
}

void extract_add_results(const struct snapshot *before, hipStream_t stream)
{
    is_open = player.survey.has_outputs;
    for_each_part (part, before) {
        for (struct part_piece piece = {0};
             (part->region->host || !is_open) && part_next_piece(part, &piece);) {
            struct bytes after = {player.piece, work_read(piece.place, piece.extent, stream)};
            struct record_result result = {ONLY, {after.size, 1, 1}, piece.place, hash_of(after)};
            add(DRAFT(part->region->host ? RECORD_CHECK : RECORD_DOWNLOAD, result));
        }
    }
    check(writer_seal(writer));
}

bool extract_is_open(void)
{
    return is_open;
}

/* The hold that follows a launch has its outputs. */
bool extract_follow(const struct record *record)
{
    if (!is_open || player.origin.launch != player.options.launch)
        return false;
    if (record->type == RECORD_LEAVE) {
        check(writer_seal(writer));
        return true;
    }
    struct record_result result = record->result;
    const struct area *part = areas_at(&parts, result.from.address);
    result.stream = ONLY;
    if (part && area_contains(*part, (struct area){result.from.address, result.extent[0]}))
        add(DRAFT(RECORD_DOWNLOAD, result));
    return false;
}
