#include "memory/svm.h"

#include <linux/kfd_ioctl.h>
#include <sys/mman.h>

#include "base/settings.h"
#include "base/spans.h"
#include "base/util.h"

#ifndef MADV_POPULATE_READ /* glibc before 2.35 */
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif

enum {
    DEFAULT_GRANULARITY = 9,       /* log2 of pages */
    FLAG_EXTENDED_COHERENT = 0x80, /* newer than some systems' header */
};

static struct spans ranges; /* of struct svm_attributes */
static bool xnack;

void svm_set_xnack(bool enabled)
{
    xnack = enabled;
}

bool svm_xnack(void)
{
    return xnack;
}

struct svm_attributes svm_get(uint64_t address, uint64_t *end)
{
    size_t index = spans_lower_bound(&ranges, address);
    if (index < ranges.count && ranges.items[index].start <= address) {
        *end = ranges.items[index].end;
        return *(const struct svm_attributes *)ranges.items[index].value;
    }

    *end = index < ranges.count ? ranges.items[index].start : UINT64_MAX;
    struct svm_attributes defaults = {
        .preferred_location = KFD_IOCTL_SVM_LOCATION_UNDEFINED,
        .prefetch_location = KFD_IOCTL_SVM_LOCATION_UNDEFINED,
        .flags = KFD_IOCTL_SVM_FLAG_HOST_ACCESS | KFD_IOCTL_SVM_FLAG_COHERENT,
        .granularity = DEFAULT_GRANULARITY,
    };
    for (unsigned gpu = 0; gpu < MAX_GPUS; gpu++)
        defaults.access[gpu] = xnack ? KFD_IOCTL_SVM_ATTR_ACCESS : KFD_IOCTL_SVM_ATTR_NO_ACCESS;
    return defaults;
}

static enum grain grain_of(const struct svm_attributes *range)
{
    if (range->flags & FLAG_EXTENDED_COHERENT)
        return GRAIN_UNCACHED;
    return range->flags & KFD_IOCTL_SVM_FLAG_COHERENT ? GRAIN_FINE : GRAIN_COARSE;
}

static struct region region_of(uint64_t start, uint64_t end, const struct svm_attributes *range)
{
    return (struct region){
        .start = start,
        .end = end,
        .host = (unsigned char *)start,
        .grain = grain_of(range),
        .in_host_memory = true,
    };
}

void svm_clear(uint64_t start, uint64_t end)
{
    for (size_t i = spans_lower_bound(&ranges, start);
         i < ranges.count && ranges.items[i].start < end; i++) {
        struct span old = ranges.items[i];
        struct region lost = region_of(max_u64(old.start, start), min_u64(old.end, end), old.value);
        for (unsigned gpu = 0; gpu < settings.gpus; gpu++)
            vm_announce_unmap(gpu, &lost);
    }
    spans_cut(&ranges, start, end, sizeof(struct svm_attributes));
}

void svm_set(uint64_t start, uint64_t end, const struct svm_attributes *attributes)
{
    svm_clear(start, end);
    spans_insert_copy(&ranges, start, end, attributes, sizeof(*attributes));
}

bool svm_translate(unsigned gpu, uint64_t address, unsigned permissions, struct region *region)
{
    uint64_t end;
    struct svm_attributes range = svm_get(address, &end);
    bool writes = permissions & VM_WRITE;
    if (range.access[gpu] == KFD_IOCTL_SVM_ATTR_NO_ACCESS ||
        (writes && (range.flags & KFD_IOCTL_SVM_FLAG_GPU_RO)))
        return false;

    /* Fault the page in as the driver would, which fails wherever the CPU would fault. */
    uint64_t page = page_floor(address);
    if (madvise((void *)page, PAGE_BYTES, writes ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) != 0)
        return false;
    *region = region_of(page, page + PAGE_BYTES, &range);
    return true;
}

void svm_forget(void)
{
    spans_free_all(&ranges);
}
