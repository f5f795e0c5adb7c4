/* The attributes of shared virtual memory, and XNACK. */
#include <errno.h>

#include "base/counters.h"
#include "base/settings.h"
#include "base/util.h"
#include "driver/kfd.h"
#include "driver/kfd_abi.h"
#include "memory/svm.h"

static bool is_location(uint32_t location)
{
    unsigned gpu;
    return location == KFD_IOCTL_SVM_LOCATION_SYSMEM || kfd_find_gpu(location, &gpu);
}

static bool apply(struct svm_attributes *range, const struct kfd_ioctl_svm_attribute *attribute)
{
    unsigned gpu;
    switch (attribute->type) {
    case KFD_IOCTL_SVM_ATTR_PREFERRED_LOC:
        range->preferred_location = attribute->value;
        return is_location(attribute->value) ||
               attribute->value == KFD_IOCTL_SVM_LOCATION_UNDEFINED;
    case KFD_IOCTL_SVM_ATTR_PREFETCH_LOC:
        range->prefetch_location = attribute->value;
        return is_location(attribute->value);
    case KFD_IOCTL_SVM_ATTR_ACCESS:
    case KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE:
    case KFD_IOCTL_SVM_ATTR_NO_ACCESS:
        if (!kfd_find_gpu(attribute->value, &gpu))
            return false;
        range->access[gpu] = attribute->type;
        return true;
    case KFD_IOCTL_SVM_ATTR_SET_FLAGS:
        range->flags |= attribute->value;
        return true;
    case KFD_IOCTL_SVM_ATTR_CLR_FLAGS:
        range->flags &= ~attribute->value;
        return true;
    case KFD_IOCTL_SVM_ATTR_GRANULARITY:
        range->granularity = attribute->value;
        return true;
    default:
        return false;
    }
}

static int set_attributes(const struct kfd_ioctl_svm_args *args)
{
    uint64_t end = args->start_addr + args->size;
    for (uint64_t start = args->start_addr; start < end;) {
        uint64_t next;
        struct svm_attributes range = svm_get(start, &next);
        /* A bad attribute is met in the first range, before anything has changed. */
        for (uint32_t i = 0; i < args->nattr; i++) {
            if (!apply(&range, &args->attrs[i]))
                return -EINVAL;
        }
        next = min_u64(next, end);
        svm_set(start, next, &range);
        start = next;
    }
    bool pins = false;
    for (uint32_t i = 0; i < args->nattr; i++)
        pins |= args->attrs[i].type == KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE;
    counters.pins += pins;
    return 0;
}

/* What holds for all of a range. `any_flags` are those set anywhere in it. */
static struct svm_attributes summarise(uint64_t start, uint64_t end, uint32_t *any_flags)
{
    uint64_t next;
    struct svm_attributes all = svm_get(start, &next);
    *any_flags = all.flags;
    while (next < end) {
        struct svm_attributes range = svm_get(next, &next);
        if (range.preferred_location != all.preferred_location)
            all.preferred_location = KFD_IOCTL_SVM_LOCATION_UNDEFINED;
        if (range.prefetch_location != all.prefetch_location)
            all.prefetch_location = KFD_IOCTL_SVM_LOCATION_UNDEFINED;
        for (unsigned gpu = 0; gpu < settings.gpus; gpu++) {
            if (range.access[gpu] != all.access[gpu])
                all.access[gpu] = KFD_IOCTL_SVM_ATTR_NO_ACCESS;
        }
        all.granularity = (uint32_t)min_u64(all.granularity, range.granularity);
        all.flags &= range.flags;
        *any_flags |= range.flags;
    }
    return all;
}

static int get_attributes(struct kfd_ioctl_svm_args *args)
{
    uint32_t any_flags;
    struct svm_attributes all =
        summarise(args->start_addr, args->start_addr + args->size, &any_flags);
    for (uint32_t i = 0; i < args->nattr; i++) {
        struct kfd_ioctl_svm_attribute *attribute = &args->attrs[i];
        unsigned gpu;
        switch (attribute->type) {
        case KFD_IOCTL_SVM_ATTR_PREFERRED_LOC:
            attribute->value = all.preferred_location;
            break;
        case KFD_IOCTL_SVM_ATTR_PREFETCH_LOC:
            attribute->value = all.prefetch_location;
            break;
        case KFD_IOCTL_SVM_ATTR_ACCESS:
            if (!kfd_find_gpu(attribute->value, &gpu))
                return -EINVAL;
            attribute->type = all.access[gpu];
            break;
        case KFD_IOCTL_SVM_ATTR_SET_FLAGS:
            attribute->value = all.flags;
            break;
        case KFD_IOCTL_SVM_ATTR_CLR_FLAGS:
            attribute->value = ~any_flags;
            break;
        case KFD_IOCTL_SVM_ATTR_GRANULARITY:
            attribute->value = all.granularity;
            break;
        default:
            return -EINVAL;
        }
    }
    return 0;
}

int kfd_svm(unsigned unused UNUSED, void *argument)
{
    struct kfd_ioctl_svm_args *args = argument;
    if (!settings.svm)
        return -EPERM;
    if (args->size == 0 || (args->start_addr | args->size) % PAGE_BYTES != 0)
        return -EINVAL;
    if (!host_range_is_mapped(args->start_addr, args->size))
        return -EFAULT;
    if (args->op == KFD_IOCTL_SVM_OP_SET_ATTR)
        return set_attributes(args);
    return args->op == KFD_IOCTL_SVM_OP_GET_ATTR ? get_attributes(args) : -EINVAL;
}

int kfd_set_xnack_mode(unsigned unused UNUSED, void *argument)
{
    struct kfd_ioctl_set_xnack_mode_args *args = argument;
    if (args->xnack_enabled < 0) {
        args->xnack_enabled = svm_xnack();
        return 0;
    }
    if (kfd_has_queues())
        return -EBUSY;
    if (args->xnack_enabled && !settings.svm)
        return -EPERM;
    svm_set_xnack(args->xnack_enabled);
    return 0;
}
