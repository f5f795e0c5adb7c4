#include "memory/vm.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/layout.h"
#include "base/settings.h"
#include "base/spans.h"
#include "base/util.h"
#include "memory/svm.h"

static struct spans page_tables[MAX_GPUS]; /* of struct mapping */
static void (*unmap_hook)(unsigned gpu, const struct region *region);

static struct region region_of(const struct span *span)
{
    const struct mapping *mapping = span->value;
    return (struct region){
        .start = span->start,
        .end = span->end,
        .host = mapping->buffer->host + mapping->offset,
        .grain = mapping->buffer->grain,
        .in_host_memory = mapping->buffer->kind != BUFFER_VRAM,
        .is_foreign = mapping->buffer->foreign,
        .gpu = mapping->buffer->gpu,
    };
}

/* These are the cases in which Linux's gmc_v9_0_get_coherence_flags chooses MTYPE_NC. */
bool region_is_kept_in_l2(unsigned gpu, const struct region *region)
{
    if (region->grain != GRAIN_FINE)
        return false;
    if (!region->in_host_memory)
        return gpu_card(region->gpu) != gpu_card(gpu) && settings.model->isa != ISA_GFX90A;
    /* The host's memory is taken to be on the first APU's socket. */
    return settings.caches_host_memory || (settings.model->is_apu && gpu_card(gpu) > 0);
}

static bool can_reach(unsigned gpu, const struct buffer *buffer)
{
    if (buffer->kind != BUFFER_VRAM || buffer->gpu == gpu)
        return true;
    return settings.peers != PEERS_NONE;
}

int vm_map(unsigned gpu, uint64_t address, uint64_t size, const struct mapping *mapping)
{
    const struct buffer *buffer = mapping->buffer;
    if ((address | size | mapping->offset) % PAGE_BYTES != 0 || size == 0 ||
        mapping->offset > buffer->size || size > buffer->size - mapping->offset ||
        address < VM_START || address > VM_END - size || !can_reach(gpu, buffer))
        return -EINVAL;

    if (!spans_insert_copy(&page_tables[gpu], address, address + size, mapping, sizeof(*mapping)))
        return -EINVAL;
    buffer_ref(mapping->buffer)->mapping_counts[gpu]++;
    return 0;
}

static void remove_mapping(unsigned gpu, size_t index)
{
    struct span *span = &page_tables[gpu].items[index];
    struct mapping *mapping = span->value;
    struct region region = region_of(span);
    vm_announce_unmap(gpu, &region);
    spans_remove(&page_tables[gpu], index);
    mapping->buffer->mapping_counts[gpu]--;
    buffer_unref(mapping->buffer);
    free(mapping);
}

static bool is_owned_by(const struct span *span, const void *owner)
{
    return ((const struct mapping *)span->value)->owner == owner;
}

int vm_unmap(unsigned gpu, uint64_t address, const void *owner)
{
    const struct span *span = spans_find(&page_tables[gpu], address);
    if (!span || span->start != address || !is_owned_by(span, owner))
        return -ENOENT;
    remove_mapping(gpu, (size_t)(span - page_tables[gpu].items));
    return 0;
}

void vm_unmap_all_of(unsigned gpu, const void *owner)
{
    for (size_t i = page_tables[gpu].count; i-- > 0;) {
        if (is_owned_by(&page_tables[gpu].items[i], owner))
            remove_mapping(gpu, i);
    }
}

bool vm_translate(unsigned gpu, uint64_t address, unsigned permissions, struct region *region)
{
    const struct span *span = spans_find(&page_tables[gpu], address);
    if (!span)
        return settings.svm && svm_translate(gpu, address, permissions, region);
    const struct mapping *mapping = span->value;
    if ((mapping->permissions & permissions) != permissions)
        return false;
    *region = region_of(span);
    return true;
}

void *vm_pointer(unsigned gpu, uint64_t address, size_t size, unsigned permissions)
{
    struct region region;
    if (!vm_translate(gpu, address, permissions, &region) || size > region.end - address)
        return NULL;
    return region_at(&region, address);
}

bool vm_read(unsigned gpu, uint64_t address, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        struct region region;
        if (!vm_translate(gpu, address + done, VM_READ, &region))
            return false;
        size_t piece = min_u64(size - done, region.end - (address + done));
        memcpy((unsigned char *)bytes + done, region_at(&region, address + done), piece);
        done += piece;
    }
    return true;
}

bool vm_mapping_below(unsigned gpu, uint64_t address, uint64_t *start, uint64_t *end)
{
    const struct spans *table = &page_tables[gpu];
    const struct span *span = spans_find(table, address);
    if (!span) {
        size_t above = spans_lower_bound(table, address);
        if (above == 0)
            return false;
        span = &table->items[above - 1];
    }
    *start = span->start;
    *end = span->end;
    return true;
}

void vm_set_unmap_hook(void (*hook)(unsigned gpu, const struct region *region))
{
    unmap_hook = hook;
}

void vm_announce_unmap(unsigned gpu, const struct region *region)
{
    if (unmap_hook)
        unmap_hook(gpu, region);
}

void vm_forget(void)
{
    for (unsigned gpu = 0; gpu < MAX_GPUS; gpu++)
        spans_free_all(&page_tables[gpu]);
}
