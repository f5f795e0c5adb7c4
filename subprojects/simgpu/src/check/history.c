/*
 * Who last read and wrote each byte of coarse-grained memory, and whether a new access is ordered
 * and fenced well enough after them. Pages go by simgpu's own address for them, so that two GPU
 * addresses for the same memory have one history.
 */
#include <stdlib.h>

#include "base/model.h"
#include "base/page_map.h"
#include "check/byte_set.h"
#include "check/findings.h"
#include "check/record.h"

enum {
    /* Beyond this a page forgets, which can hide a race. */
    MAX_FOOTPRINTS = 12,
};

/* The bytes of a page that one actor has touched in one way. */
struct footprint {
    struct footprint *older;
    struct actor *actor;
    struct byte_set bytes;
    enum touch touch;
    uint8_t stale_gpus; /* a bit for each GPU whose L2 may hold what this overwrote */
    bool has_superseded;
};

struct page {
    struct footprint *newest;
};

/* What follows if an access overlaps a footprint. */
enum verdict {
    HARMLESS,
    SYNCHRONISES,
    OUTDATES_CACHE,
    RACES,
    LACKS_AGENT_RELEASE,
    LACKS_AGENT_ACQUIRE,
    LACKS_SYSTEM_RELEASE,
    LACKS_SYSTEM_ACQUIRE,
};

static struct page_map pages;

static bool is_kernel(const struct actor *actor)
{
    return actor->label.kind == WORK_DISPATCH;
}

static bool share_caches(const struct actor *a, const struct actor *b)
{
    return is_kernel(a) && is_kernel(b) && a->label.gpu == b->label.gpu;
}

static enum verdict judge_fences(const struct record *record, enum touch touch,
                                 const struct footprint *write)
{
    const struct knowledge *knowledge = record->knowledge;
    const struct actor *actor = record->actor;
    struct link link = write->actor->link;
    bool reads_unacquired =
        touch == TOUCH_READ && !knows(knowledge, FACT_ACQUIRED + actor->label.gpu, link);

    if (share_caches(actor, write->actor)) {
        if (!knows(knowledge, FACT_RELEASED_TO_AGENT, link))
            return LACKS_AGENT_RELEASE;
        return reads_unacquired ? LACKS_AGENT_ACQUIRE : HARMLESS;
    }
    if (!knows(knowledge, FACT_RELEASED_TO_SYSTEM, link))
        return LACKS_SYSTEM_RELEASE;
    /* An acquire only drops stale lines, so it is not asked for where there can be none. */
    if (reads_unacquired && is_kernel(actor) && (write->stale_gpus >> actor->label.gpu & 1))
        return LACKS_SYSTEM_ACQUIRE;
    return HARMLESS;
}

static enum verdict judge(const struct record *record, enum touch touch,
                          const struct footprint *earlier)
{
    bool earlier_wrote = earlier->touch != TOUCH_READ;
    if (touch == TOUCH_SYNC_WRITE || (touch != TOUCH_WRITE && !earlier_wrote))
        return HARMLESS;
    bool ordered = knows(record->knowledge, FACT_FINISHED, earlier->actor->link);
    if (touch == TOUCH_SYNC_READ)
        return ordered ? HARMLESS : SYNCHRONISES;
    if (earlier->touch == TOUCH_SYNC_WRITE && (!ordered || is_kernel(record->actor)))
        return HARMLESS;
    if (!ordered)
        return RACES;

    enum verdict verdict = earlier_wrote ? judge_fences(record, touch, earlier) : HARMLESS;
    if (verdict == HARMLESS && touch == TOUCH_WRITE &&
        !share_caches(record->actor, earlier->actor) && actor_may_be_cached(earlier->actor))
        return OUTDATES_CACHE;
    return verdict;
}

static struct finding_actor earlier_actor(const struct footprint *earlier)
{
    return (struct finding_actor){.label = &earlier->actor->label,
                                  .action = earlier->touch == TOUCH_READ ? "read" : "wrote"};
}

static void report_conflict(const struct work *work, enum touch touch, uint64_t address,
                            const struct footprint *earlier, enum verdict verdict)
{
    static const char *const reasons[] = {
        [RACES] =
            "nothing orders the two: no barrier bit, no wait on a signal, no wait by the host",
        [LACKS_AGENT_RELEASE] = "they are ordered, but no agent-scope release follows the write",
        [LACKS_AGENT_ACQUIRE] = "they are ordered, but no agent-scope acquire precedes the read",
        [LACKS_SYSTEM_RELEASE] = "they are ordered, but no system-scope release follows the write",
        [LACKS_SYSTEM_ACQUIRE] = "they are ordered, but no system-scope acquire precedes the read",
    };
    finding_report(&(struct finding){
        .check = verdict == RACES ? SIMGPU_CHECK_RACE : 0,
        .title = verdict == RACES ? "race" : "weak fence",
        .actor = finding_actor_at(work, &work->record->actor->label,
                                  touch == TOUCH_READ ? "reads" : "writes", address),
        .other = earlier_actor(earlier),
        .space = SIMGPU_SPACE_GLOBAL,
        .address = address,
        .reason = reasons[verdict],
    });
}

static void remove_footprint(struct footprint **link)
{
    struct footprint *footprint = *link;
    *link = footprint->older;
    actor_unref(footprint->actor);
    byte_set_clear(&footprint->bytes);
    free(footprint);
}

/* Whether anything that conflicts with `older` in the same bytes also conflicts with `newer`. */
static bool supersedes(const struct footprint *newer, const struct footprint *older)
{
    if (!older->actor->finished)
        return false;
    return newer->touch == TOUCH_WRITE ||
           (newer->touch == older->touch && newer->actor->link.chain == older->actor->link.chain);
}

static void drop_superseded(struct page *page)
{
    for (struct footprint *newer = page->newest; newer; newer = newer->older) {
        if (newer->has_superseded || !newer->actor->finished)
            continue;
        newer->has_superseded = true;
        for (struct footprint **link = &newer->older; *link;) {
            if (supersedes(newer, *link))
                byte_set_subtract(&(*link)->bytes, &newer->bytes);
            if (byte_set_is_empty(&(*link)->bytes))
                remove_footprint(link);
            else
                link = &(*link)->older;
        }
    }
}

/* Reads are forgotten first: a write may be the flag by which a later kernel is ordered. */
static void make_room(struct page *page)
{
    struct footprint **oldest = NULL;
    struct footprint **oldest_read = NULL;
    unsigned count = 0;
    for (struct footprint **link = &page->newest; *link; link = &(*link)->older) {
        count++;
        if (!(*link)->actor->finished)
            continue;
        oldest = link;
        if ((*link)->touch == TOUCH_READ)
            oldest_read = link;
    }
    if (count >= MAX_FOOTPRINTS && oldest)
        remove_footprint(oldest_read ? oldest_read : oldest);
}

static struct footprint *add_footprint(struct page *page, struct actor *actor, enum touch touch)
{
    drop_superseded(page);
    make_room(page);
    struct footprint *footprint = must_calloc(1, sizeof(*footprint));
    *footprint = (struct footprint){.older = page->newest, .actor = actor, .touch = touch};
    actor->references++;
    page->newest = footprint;
    return footprint;
}

/* A GPU that has read a peer's memory holds whole lines of it, and is not told of writes. */
static bool holds_peers_line(const struct actor *writer, const struct footprint *earlier,
                             const struct region *region)
{
    return earlier->touch == TOUCH_READ && !region->in_host_memory &&
           earlier->actor->label.gpu != region->gpu && !share_caches(writer, earlier->actor) &&
           actor_may_be_cached(earlier->actor);
}

static bool shares_line(const struct footprint *earlier, unsigned start, unsigned end)
{
    unsigned last = (end - 1) | (L2_LINE_BYTES - 1);
    return byte_set_find(&earlier->bytes, start - start % L2_LINE_BYTES, last + 1, true) <= last;
}

struct touch_result history_touch(struct work *work, enum touch touch, const struct region *region,
                                  uint64_t gpu_address, unsigned size)
{
    const void *host = region_at(region, gpu_address);
    uint64_t key = page_floor((uintptr_t)host);
    struct page *page = page_map_get(&pages, key);
    if (!page) {
        page = must_calloc(1, sizeof(*page));
        page_map_add(&pages, key, page);
    }

    struct record *record = work->record;
    unsigned start = (unsigned)((uintptr_t)host - key);
    unsigned end = start + size;
    struct footprint *own = NULL;
    unsigned stale_gpus = 0;
    bool harmless = true;
    for (struct footprint *earlier = page->newest; earlier; earlier = earlier->older) {
        if (earlier->actor == record->actor) {
            own = earlier->touch == touch ? earlier : own;
            continue;
        }
        enum verdict verdict = judge(record, touch, earlier);
        if (verdict == HARMLESS)
            continue;
        harmless = false;
        if (touch == TOUCH_WRITE && holds_peers_line(record->actor, earlier, region) &&
            shares_line(earlier, start, end))
            stale_gpus |= 1U << earlier->actor->label.gpu;
        unsigned first = byte_set_find(&earlier->bytes, start, end, true);
        if (first == end)
            continue;
        if (verdict == SYNCHRONISES) {
            /* What the writer knew at that moment is not kept, so assume the most. */
            knowledge_join_all(&record->knowledge);
            record->host_is_told = false;
        } else if (verdict == OUTDATES_CACHE) {
            stale_gpus |= 1U << earlier->actor->label.gpu;
        } else {
            report_conflict(work, touch, gpu_address + (first - start), earlier, verdict);
        }
    }

    if (touch == TOUCH_SYNC_READ)
        return (struct touch_result){harmless, NULL};
    if (!own)
        own = add_footprint(page, record->actor, touch);
    own->stale_gpus |= (uint8_t)stale_gpus;
    byte_set_add(&own->bytes, start, end);
    return (struct touch_result){harmless, &own->bytes};
}

static void judge_freed_page(const struct work *work, const void *host, uint64_t address,
                             unsigned size)
{
    const struct page *page = page_map_get(&pages, page_floor((uintptr_t)host));
    unsigned start = (uintptr_t)host % PAGE_BYTES;
    for (const struct footprint *earlier = page ? page->newest : NULL; earlier;
         earlier = earlier->older) {
        unsigned first = byte_set_find(&earlier->bytes, start, start + size, true);
        if (first == start + size ||
            knows(work->record->knowledge, FACT_FINISHED, earlier->actor->link))
            continue;
        struct work_label label = work_label(work);
        finding_report(&(struct finding){
            .check = SIMGPU_CHECK_MEMORY,
            .title = "freed in use",
            .actor = {.label = &label, .action = "frees"},
            .other = earlier_actor(earlier),
            .space = SIMGPU_SPACE_GLOBAL,
            .address = address + (first - start),
            .reason = "nothing orders the two: the freeing stream must wait for the other first",
        });
    }
}

void history_judge_free(const struct work *work, uint64_t address, uint64_t size)
{
    struct region region = {0};
    for (uint64_t end = address + size; address < end;) {
        if (address >= region.end && !vm_translate(work_gpu(work), address, VM_READ, &region))
            return;
        uint64_t next = min_u64(end, page_floor(address) + PAGE_BYTES);
        judge_freed_page(work, region_at(&region, address), address, (unsigned)(next - address));
        address = next;
    }
}

static void destroy_page(void *value)
{
    struct page *page = value;
    while (page->newest)
        remove_footprint(&page->newest);
    free(page);
}

void history_erase(const void *host, uint64_t size)
{
    page_map_remove_range(&pages, (uintptr_t)host, (uintptr_t)host + size, destroy_page);
}
