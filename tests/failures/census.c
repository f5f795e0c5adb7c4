#include "census.h"

#include "base/handles.h"
#include "pool/map/address_map.h"
#include "tests/descriptors.h"

#include <hsa/hsa_ext_amd.h>
#include <stdio.h>
#include <unistd.h>

enum {
    LONGEST_NAP_MICROSECONDS = 4000000
};

static void count_handles(size_t counts[HANDLE_KINDS])
{
    for (size_t page = 0; handle_pages[page]; page++) {
        for (size_t i = 0; i < HANDLES_PER_PAGE; i++)
            counts[(handle_pages[page][i].handle >> HANDLE_KIND_SHIFT) % HANDLE_KINDS]++;
    }
    counts[0] = 0;
}

struct census census_take(void)
{
    struct census census = {0};
    for (size_t resource = 0; resource < RESOURCE_COUNT; resource++)
        census.resources[resource] = ledger_count((enum resource)resource);
    count_handles(census.handles);
    for (struct allocation found = {0}; address_map_find_below(found.base - 1, &found);)
        census.allocations++;
    census.descriptors = count_descriptors();
    return census;
}

static size_t growth(const char *what, size_t before, size_t now, bool reports)
{
    if (now > before && reports)
        (void)fprintf(stderr, "%s: %zu before, %zu now\n", what, before, now);
    return now > before;
}

static size_t count_leaks(const struct census *before, bool is_first_use, bool reports)
{
    struct census now = census_take();
    size_t leaks = 0;
    for (size_t kind = is_first_use ? RESOURCE_FIRST_UNCACHED : RESOURCE_EXECUTABLE;
         kind < RESOURCE_COUNT; kind++)
        leaks += growth(resource_name((enum resource)kind), before->resources[kind],
                        now.resources[kind], reports);
    for (size_t kind = 0; kind < HANDLE_KINDS; kind++) {
        char name[32];
        (void)snprintf(name, sizeof(name), "handles of kind %zu", kind);
        if (!is_first_use || (kind != HANDLE_FUNCTION && kind != HANDLE_POOL))
            leaks += growth(name, before->handles[kind], now.handles[kind], reports);
    }
    if (!is_first_use) {
        leaks += growth("allocations", before->allocations, now.allocations, reports);
        /* ROCr 6.1, whose interface is 1.4, leaves descriptors open after imports. */
        if (HSA_AMD_INTERFACE_VERSION_MINOR != 4)
            leaks += growth("descriptors", before->descriptors, now.descriptors, reports);
    }
    return leaks + ledger_find_lost(reports);
}

bool census_is_as(const struct census *before, bool is_first_use)
{
    for (useconds_t nap = 500; nap < LONGEST_NAP_MICROSECONDS; nap *= 2) {
        if (count_leaks(before, is_first_use, false) == 0)
            return true;
        usleep(nap);
    }
    return count_leaks(before, is_first_use, true) == 0;
}
