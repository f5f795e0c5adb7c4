/* The parts of a wave's state that are too cold to inline. */
#include "wave.h"

#include <stdarg.h>
#include <stdio.h>

#include "dispatch.h"

enum {
    REPEATS_THAT_MAKE_A_POLL = 8
};

uint64_t isa_special_source(const struct wave *wave, enum special_source source)
{
    const struct isa_launch *launch = &wave->dispatch->launch;
    switch (source) {
    case SOURCE_SHARED_BASE:
        return launch->lds_aperture;
    case SOURCE_SHARED_LIMIT:
        return launch->lds_aperture + UINT32_MAX;
    case SOURCE_PRIVATE_BASE:
        return launch->scratch_aperture;
    case SOURCE_PRIVATE_LIMIT:
        return launch->scratch_aperture + UINT32_MAX;
    case SOURCE_VCCZ:
        return sgpr_pair(wave, SGPR_VCC) == 0;
    case SOURCE_EXECZ:
        return exec_mask(wave) == 0;
    case SOURCE_SCC:
        break;
    }
    return wave->scc;
}

void isa_wave_fail(struct wave *wave, enum isa_status status, const char *format, ...)
{
    struct isa_dispatch *dispatch = wave->dispatch;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(dispatch->error.message, sizeof dispatch->error.message, format, arguments);
    va_end(arguments);
    dispatch->status = status;
    wave->state = WAVE_FAILED;
}

void isa_wave_note_poll(struct wave *wave, uint64_t address, uint32_t value)
{
    struct poll_site *site = &wave->polls[wave->pc / 8 % POLL_SITES];
    uint64_t observation = (address * 0x9e3779b1 + value) ^ wave->pc;
    if (site->observation != observation) {
        *site = (struct poll_site){.observation = observation};
    } else if (++site->repeats == REPEATS_THAT_MAKE_A_POLL) {
        site->repeats = 0;
        if (wave->state == WAVE_RUNNING)
            wave->state = WAVE_WAITING;
    }
}
