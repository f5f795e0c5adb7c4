#include "chip/pace.h"

#include "base/settings.h"
#include "base/util.h"
#include "chip/queue.h"

#define STEP_INSTRUCTIONS UINT64_C(20000)
#define STEP_BYTES MIB
#define SHORTEST_HOLD (100 * MICROSECOND)
#define LONGEST_HOLD (30 * MILLISECOND)

/* Holds may take this long, and after that one part in HOLD_SHARE of the run. */
#define HOLD_ALLOWANCE (300 * MILLISECOND)
#define HOLD_SHARE 4

struct pace pace;

static uint64_t random_state;
static uint64_t started_at;
static uint64_t time_held;
static uint64_t host_last_busy;

/* SplitMix64. */
static uint64_t random_next(void)
{
    random_state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t bits = random_state;
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

static bool one_in(uint64_t chances)
{
    return random_next() % chances == 0;
}

void pace_start(void)
{
    /* By remainders rather than at random, so that seeds 1 to 3 have every policy among them. */
    uint64_t seed = settings.seed;
    pace = (struct pace){
        .overlaps = seed % 2 == 1,
        .starts_before_doorbell = seed % 4 >= 2,
        .read_index = (enum read_index_policy)(seed % 3),
    };
    random_state = seed;
    started_at = now_ns();
    time_held = 0;
}

uint64_t pace_instructions(void)
{
    return settings.seed ? STEP_INSTRUCTIONS >> (random_next() % 8) : STEP_INSTRUCTIONS;
}

uint64_t pace_bytes(void)
{
    return settings.seed ? STEP_BYTES >> (random_next() % 8) : STEP_BYTES;
}

bool pace_skips_turn(void)
{
    return settings.seed && one_in(3);
}

uint64_t pace_dispatch_seed(void)
{
    return settings.seed ? random_next() : 0;
}

/*
 * Held work waits until the host has published nothing for a while. That is the GPU's worst case
 * for a host that reuses something too early: it has run as far ahead as it will.
 */
void pace_launch(struct work *work)
{
    bool is_bookkeeping = work->kind > WORK_POLL || work->queue->writer == WRITER_ROCR;
    if (!settings.seed || is_bookkeeping)
        return;
    bool starts_burst = work->found_queue_idle || work->kind == WORK_COPY;
    if (starts_burst ? one_in(8) : !one_in(16))
        return;
    uint64_t now = now_ns();
    if (time_held > HOLD_ALLOWANCE + (now - started_at) / HOLD_SHARE)
        return;
    work->held_since = now;
    work->hold_for = SHORTEST_HOLD << (random_next() % 6);
}

bool pace_holds(struct work *work)
{
    if (!work->held_since)
        return false;
    uint64_t now = now_ns();
    uint64_t quiet_since = max_u64(work->held_since, host_last_busy);
    if (now - quiet_since < work->hold_for && now - work->held_since < LONGEST_HOLD)
        return true;
    time_held += now - work->held_since;
    work->held_since = 0;
    return false;
}

void pace_host_is_busy(void)
{
    if (settings.seed)
        host_last_busy = now_ns();
}
