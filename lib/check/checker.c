#include "lib/check/checker.h"

#include "base/checker.h"
#include "base/log.h"
#include "base/settings.h"
#include "base/symbol.h"
#include "lib/check/blocks.h"
#include "lib/check/code.h"
#include "lib/check/findings.h"
#include "lib/check/guards.h"
#include "lib/check/leaks.h"
#include "lib/check/origins.h"
#include "lib/check/quarantine.h"
#include "lib/check/state.h"
#include "lib/check/suppressions.h"
#include "lib/check/work.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define KERNEL_CHECKS (CHECK_MEMORY | CHECK_INIT | CHECK_RACE)

_Static_assert((int)CHECK_MEMORY == SIMGPU_CHECK_MEMORY && (int)CHECK_INIT == SIMGPU_CHECK_INIT &&
                   (int)CHECK_RACE == SIMGPU_CHECK_RACE,
               "the sets have the same bits");

uint32_t checks_on;
const struct simgpu_notes *notes;

/* Threads that make their first calls at once all store the same value. It orders nothing. */
static const struct simgpu_notes *_Atomic offered_notes;
/* Calls that need no runtime read it while the runtime starts. It orders nothing. */
static _Atomic pid_t checked_process;

static void note_slab(struct pages pages)
{
    if (notes)
        notes->arena(pages.start, pages.size, SIMGPU_ARENA_FOR_ALL);
    else
        guards_post(pages);
}

static void note_leaving_slab(struct pages pages)
{
    if (notes)
        notes->arena(pages.start, pages.size, SIMGPU_ARENA_END);
}

static void note_absent_slab(struct pages pages)
{
    if (!notes)
        guards_keep_unmapped(pages);
}

static const struct checker hooks = {
    .obtained = note_slab,
    .leaving = note_leaving_slab,
    .left = note_absent_slab,
    .allocated = blocks_note_allocation,
    .frees = blocks_free,
    .graph_changes = blocks_note_graph_change,
    .misuses = blocks_report_misuse,
    .make_room = quarantine_empty,
    .loaded = code_note_load,
    .unloading = code_note_unload,
};

static bool is_on(void)
{
    return atomic_load_explicit(&checked_process, memory_order_relaxed) != 0;
}

const struct layer check_layer = {.is_on = is_on, .around = origins_follow_call};

void checker_prepare(void)
{
    if (!setting_text(SETTING_CHECK))
        return;
    origins_prepare();
    offered_notes = symbol_find("simgpu_notes");
}

static hipError_t choose_depth(void)
{
    const struct simgpu_notes *offered = offered_notes;
    if (offered && offered->version != SIMGPU_NOTES_VERSION)
        return fail_loudly(hipErrorNotSupported,
                           "AQUILA_CHECK needs the simgpu that was built with this library");
    if (offered && offered->start(checks_on & KERNEL_CHECKS, findings_describe)) {
        notes = offered;
        margins = checks_on & KERNEL_CHECKS ? MARGINS_RED_ZONES : MARGINS_NONE;
        return hipSuccess;
    }
    uint32_t lacking = checks_on & (CHECK_INIT | CHECK_RACE);
    if (lacking)
        log_line(LOG_NOTICE,
                 "%s not checked, which needs simgpu with its checks on: use aquila-run --sim "
                 "--check, on this program or on aquila-replay with a recording of it",
                 lacking == CHECK_INIT   ? "init is"
                 : lacking == CHECK_RACE ? "race is"
                                         : "init and race are");
    margins = checks_on & CHECK_MEMORY ? MARGINS_GUARD_PAGES : MARGINS_NONE;
    return hipSuccess;
}

/* ROCr would pack allocations into buffers of 2 MiB, and keep those mapped after a free. That
 * leaves no room for guard pages, and would double a slab that has red zones around it. */
static hipError_t keep_allocations_apart(void)
{
    static const char name[] = "HSA_DISABLE_FRAGMENT_ALLOCATOR";
    const char *value = getenv(name);
    return (value && strcmp(value, "1") == 0) || setenv(name, "1", true) == 0
               ? hipSuccess
               : fail_no_host_memory();
}

hipError_t checker_start(void)
{
    const char *setting = setting_text(SETTING_CHECK);
    struct text mistake;
    if (setting && !checks_parse(setting, &checks_on, &mistake))
        return fail_loudly(hipErrorInvalidValue,
                           "AQUILA_CHECK takes a list of " CHECK_NAMES ", not \"%.*s\"",
                           TEXT_ARGUMENT(mistake));
    if (!checks_on)
        return hipSuccess;
    hipError_t error = suppressions_read();
    if (!error)
        error = findings_start();
    if (!error)
        error = choose_depth();
    if (!error && margins)
        error = keep_allocations_apart();
    if (error)
        return error;
    if (notes || margins)
        tracer_install_outer(&check_tracer);
    atomic_store_explicit(&checked_process, getpid(), memory_order_relaxed);
    checker = &hooks;
    memory_is_watched = true;
    return hipSuccess;
}

void checker_note_fault(const struct gpu_fault *fault)
{
    if (margins == MARGINS_GUARD_PAGES && fault->has_address)
        guards_report_fault(fault);
}

static void conclude(int status, void *unused)
{
    (void)unused;
    /* After a fault every free fails, so what is left says nothing about the program. */
    if (checks_on & CHECK_LEAKS && !fault_check())
        leaks_report();
    if (findings_conclude() && status % 256 == 0) {
        (void)fflush(NULL);
        _exit(EXIT_FAILURE);
    }
}

/* A handler that is added now runs after all destructors, any of which may still free blocks. A
 * forked child leaves the verdict to its parent. */
__attribute__((destructor)) static void conclude_last(void)
{
    if (is_on() && getpid() == checked_process && on_exit(conclude, NULL) != 0)
        conclude(EXIT_SUCCESS, NULL);
}
