/* A bug in a loop is found on every pass, and is worth one report. */
#include "check/findings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/page_map.h"
#include "base/report.h"
#include "base/util.h"
#include "check/blocks.h"
#include "check/notes.h"
#include "chip/kernel_name.h"
#include "memory/vm.h"

/* By the hash of a finding's identity, where its repeats are counted. */
static struct page_map seen;
static uint64_t uncounted;

/* The runtime makes all its copies with a few kernels, so only their launches tell them apart. */
static uint64_t identify(const struct work_label *label, uint64_t pc)
{
    if (!label)
        return 0;
    const uint64_t identity[] = {label->kind, label->kernel_descriptor,
                                 label->name ? (uintptr_t)label->origin.stack : pc};
    return hash_bytes(identity, sizeof(identity));
}

static uint64_t key_of(uint64_t kind, uint64_t first, uint64_t second)
{
    const uint64_t identity[] = {kind, first, second};
    return page_floor(hash_bytes(identity, sizeof(identity)));
}

bool finding_is_new(enum finding_kind kind, const struct work_label *label)
{
    uint64_t key = key_of(kind, identify(label, 0), 0);
    if (page_map_get(&seen, key))
        return false;
    page_map_add(&seen, key, &uncounted);
    return true;
}

struct finding_actor finding_actor_at(const struct work *work, const struct work_label *label,
                                      const char *action, uint64_t address)
{
    struct finding_actor actor = {.label = label, .action = action};
    struct isa_place place;
    if (work->dispatch && isa_dispatch_place(work->dispatch, address, &place)) {
        actor.pc = noted_describe ? place.pc : 0;
        actor.has_thread = true;
        memcpy(actor.block, place.block, sizeof(place.block));
        memcpy(actor.thread, place.thread, sizeof(place.thread));
    }
    return actor;
}

static void report_plainly(const struct finding *finding)
{
    const struct finding_actor *other = &finding->other;
    char address[32] = "";
    if (finding->space != SIMGPU_SPACE_NONE)
        snprintf(address, sizeof(address), " %#" PRIx64, finding->address);
    report("%s: %s %s%s%s%s%s%s%s%s", finding->title, label_name(finding->actor.label),
           finding->actor.action, address, other->label ? "\n  which " : "",
           other->label ? label_name(other->label) : "", other->label ? " " : "",
           other->label ? other->action : "", finding->reason ? "\n  " : "",
           finding->reason ? finding->reason : "");
}

/* The caller frees `name` and `packet`. */
static struct simgpu_actor introduce(const struct finding_actor *actor)
{
    const struct work_label *label = actor->label;
    if (!label)
        return (struct simgpu_actor){0};
    char *symbol = label->kind == WORK_DISPATCH && !label->name
                       ? kernel_symbol(label->gpu, label->kernel_descriptor)
                       : NULL;
    struct simgpu_actor introduced = {
        .name = symbol ? symbol : label_noun(label),
        .is_kernel = symbol != NULL,
        .packet = label_packet(label),
        .origin = label->origin,
        .action = actor->action,
        .pc = symbol ? actor->pc : 0,
        .has_thread = symbol && actor->has_thread,
    };
    memcpy(introduced.block, actor->block, sizeof(actor->block));
    memcpy(introduced.thread, actor->thread, sizeof(actor->thread));
    return introduced;
}

static void dismiss(const struct simgpu_actor *actor)
{
    free((void *)actor->name);
    free((void *)actor->packet);
}

/* Only a stray access is about a block that the address is not in. One that is mapped and in no
 * arena, as a stack's is, has nothing to do with blocks. */
static const struct simgpu_block *block_of(const struct finding *finding)
{
    uint64_t address = finding->address;
    const struct simgpu_block *block =
        finding->space == SIMGPU_SPACE_GLOBAL ? blocks_nearest(address) : NULL;
    if (block && address - block->address < block->size && !block->is_freed)
        return block;
    bool is_stray =
        blocks_arena_holds(address) || !vm_pointer(finding->actor.label->gpu, address, 1, VM_READ);
    return finding->check == SIMGPU_CHECK_MEMORY && is_stray ? block : NULL;
}

static uint64_t *report_through_runtime(const struct finding *finding)
{
    static const char *const checks[] = {
        [SIMGPU_CHECK_MEMORY] = "memory",
        [SIMGPU_CHECK_INIT] = "init",
        [SIMGPU_CHECK_RACE] = "race",
    };
    const struct simgpu_finding whole = {
        .check = checks[finding->check],
        .title = finding->title,
        .actor = introduce(&finding->actor),
        .other = introduce(&finding->other),
        .space = finding->space,
        .address = finding->address,
        .size = finding->size,
        .limit = finding->limit,
        .block = block_of(finding),
        .reason = finding->reason,
    };
    uint64_t *repeats = &uncounted;
    char *text = noted_describe(&whole, &repeats);
    if (text)
        report_described(text);
    free(text);
    dismiss(&whole.actor);
    dismiss(&whole.other);
    return repeats;
}

void finding_report(const struct finding *finding)
{
    uint64_t key = key_of(hash_bytes(finding->title, strlen(finding->title)),
                          identify(finding->actor.label, finding->actor.pc),
                          identify(finding->other.label, finding->other.pc));
    uint64_t *repeats = page_map_get(&seen, key);
    if (repeats) {
        __atomic_fetch_add(repeats, 1, __ATOMIC_RELAXED);
    } else if (noted_describe) {
        page_map_add(&seen, key, report_through_runtime(finding));
    } else {
        report_plainly(finding);
        page_map_add(&seen, key, &uncounted);
    }
}

void findings_pass_on(const char *text)
{
    size_t length = strcspn(text, ":");
    char *title = must_format("%.*s", (int)length, text);
    const struct simgpu_finding whole = {.title = title,
                                         .reason = text[length] ? text + length + 2 : NULL};
    free(noted_describe(&whole, &(uint64_t *){NULL}));
    free(title);
}

void findings_forget(void)
{
    free(seen.slots);
    seen = (struct page_map){0};
}
