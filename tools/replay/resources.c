#include "tools/replay/resources.h"

#include "tools/replay/player.h"
#include "tools/replay/regions.h"

static struct pointer_map by_recorded;
static struct pointer_map by_actual;
static const struct resource *newest;

void resources_add(const struct record_resource *recorded)
{
    if (!recorded->word || recorded->shift >= 64)
        refuse_damaged("it describes the memory at %p impossibly", (void *)recorded->address);
    if (table_get(&by_recorded, recorded->word))
        return;
    struct resource *resource = player_allocate(sizeof(*resource));
    *resource = (struct resource){*recorded, newest};
    newest = resource;
    table_set(&by_recorded, recorded->word, resource);
}

const struct resource *resources_newest(void)
{
    return newest;
}

uint64_t resources_address_in(uint64_t word)
{
    const struct resource *resource = table_get(&by_recorded, word);
    return resource ? resource->recorded.address : word;
}

uint64_t resources_to_actual(uint64_t word)
{
    const struct resource *resource = table_get(&by_recorded, word);
    const struct region *region = resource ? regions_at(resource->recorded.address) : NULL;
    if (!region)
        return word;
    uint64_t shift = resource->recorded.shift;
    word += (region->actual.base >> shift) - (region->recorded.base >> shift);
    table_set(&by_actual, word, (void *)resource);
    return word;
}

uint64_t resources_to_recorded(uint64_t word)
{
    const struct resource *resource = table_get(&by_actual, word);
    return resource ? resource->recorded.word : word;
}
