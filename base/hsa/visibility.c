#include "base/hsa/visibility.h"

#include "base/log.h"
#include "base/text.h"

#define NO_GPU UINT32_MAX

/* An entry is an index, or as much of a UUID as tells one GPU from the others. */
static uint32_t find_gpu(struct text entry, const char *const *uuids, uint32_t gpu_count)
{
    uint64_t index = 0;
    if (text_to_number(entry, &index))
        return index < gpu_count ? (uint32_t)index : NO_GPU;

    uint32_t found = NO_GPU;
    for (uint32_t i = 0; i < gpu_count && entry.length > strlen("GPU-"); i++) {
        if (strncasecmp(uuids[i], entry.start, entry.length) != 0)
            continue;
        if (found != NO_GPU)
            return NO_GPU;
        found = i;
    }
    return found;
}

uint32_t visibility_choose(const char *variable, const char *list, const char *const *uuids,
                           uint32_t gpu_count, uint32_t *order)
{
    uint32_t count = 0;
    if (!list) {
        for (; count < gpu_count; count++)
            order[count] = count;
        return count;
    }

    uint64_t taken = 0;
    for (struct text rest = text_of(list); rest.length > 0;) {
        struct text from_here = text_trim(rest);
        struct text entry = text_trim(text_take_field(&rest, ",; \t"));
        if (entry.length == 0)
            continue;
        uint32_t index = find_gpu(entry, uuids, gpu_count);
        if (index == NO_GPU) {
            /* If nothing is chosen, the caller reports that there is no GPU, and no notice is
             * needed. */
            if (count > 0)
                log_line(LOG_NOTICE,
                         "%s: ignoring \"%.*s\", since \"%.*s\" does not name one of the %u GPUs",
                         variable, TEXT_ARGUMENT(from_here), TEXT_ARGUMENT(entry), gpu_count);
            break;
        }
        if (taken >> index & 1) {
            log_line(LOG_NOTICE, "%s: ignoring the repeated \"%.*s\"", variable,
                     TEXT_ARGUMENT(entry));
            continue;
        }
        taken |= UINT64_C(1) << index;
        order[count++] = index;
    }
    return count;
}
