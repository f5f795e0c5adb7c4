/* A bug in a loop is found on every pass, and is worth one report. */
#include "base/util.h"
#include "check/record.h"

static uint64_t seen[256];
static size_t seen_count;

bool finding_is_new(enum finding finding, const struct work_label *first,
                    const struct work_label *second)
{
    const uint64_t identity[] = {finding, first->kind, first->kernel_descriptor, second->kind,
                                 second->kernel_descriptor};
    uint64_t hash = hash_bytes(identity, sizeof(identity));
    for (size_t i = 0; i < min_u64(seen_count, ARRAY_SIZE(seen)); i++) {
        if (seen[i] == hash)
            return false;
    }
    seen[seen_count++ % ARRAY_SIZE(seen)] = hash;
    return true;
}
