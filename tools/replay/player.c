#include "tools/replay/player.h"

#include "base/log.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* About what malloc, a table's entry and HIP's own object add to each of ours. */
#define OVERHEAD_BYTES 256

struct player player;

const char *player_where(void)
{
    static char where[160];
    const struct origin *origin = player.origin.call ? &player.origin : &player.latest_call;
    if (!origin->call)
        return "the recorded work";
    text_append(&TEXT_BUFFER(where), "call %" PRIu64 " (%.100s)", origin->call, origin->name);
    return where;
}

void refuse_here(const char *format, ...)
{
    char reason[4096];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof(reason), format, arguments);
    va_end(arguments);
    if (player.origin.call)
        refuse("cannot replay %s of %s: %s", player_where(), player.options.file, reason);
    refuse("cannot replay %s: %s", player.options.file, reason);
}

size_t player_fetch(const struct record *record)
{
    if (reader_fetch(player.reader, record, player.piece))
        refuse_here("%s", failure_message());
    return record->data.size;
}

bool budget_has_room(uint64_t size)
{
    return size <=
           player.options.host_budget - min_u64(player.used_bytes, player.options.host_budget);
}

void budget_take(uint64_t size)
{
    if (!budget_has_room(size))
        refuse_here("it needs %" PRIu64 " more bytes of host memory, and %" PRIu64
                    " of the budget of %" PRIu64 " are in use; raise --host-budget",
                    size, player.used_bytes, player.options.host_budget);
    player.used_bytes += size;
}

void budget_return(uint64_t size)
{
    player.used_bytes -= size;
}

void *player_allocate(size_t size)
{
    budget_take(size);
    budget_return(size);
    void *memory = calloc(1, size);
    if (!memory)
        refuse_here("the host is out of memory");
    player.used_bytes += malloc_usable_size(memory) + OVERHEAD_BYTES;
    return memory;
}

void player_free(void *memory)
{
    if (memory)
        budget_return(malloc_usable_size(memory) + OVERHEAD_BYTES);
    free(memory);
}

void *table_get(const struct pointer_map *table, uint64_t number)
{
    return number ? pointer_map_get(table, (const void *)number) : NULL;
}

void table_set(struct pointer_map *table, uint64_t number, void *object)
{
    if (!number)
        refuse_damaged("it gives something the number zero");
    if (!pointer_map_set(table, (const void *)number, object))
        refuse_here("the host is out of memory");
}

void table_of_areas_add(struct areas *areas, struct area *area)
{
    if (areas_find(areas, *area))
        refuse_damaged("its %zu bytes of memory at %p overlap others", area->size,
                       (void *)area->base);
    if (!areas_add(areas, area))
        refuse_here("the host is out of memory");
}

void table_of_areas_add_copy(struct areas *areas, struct area area)
{
    table_of_areas_add(areas, memcpy(player_allocate(sizeof(area)), &area, sizeof(area)));
}
