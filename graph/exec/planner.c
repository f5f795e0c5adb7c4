/* Vertices become steps, in topological order. A step's clock holds the latest step of each lane
 * that is certain to precede it, so one comparison shows whether an edge is implied already. */
#include "graph/exec/planner.h"

#include "base/log.h"

#include <stdlib.h>

enum {
    /* Step 0 means "none", and has a clock of zeros. ENTRY stands for the stream's earlier work. */
    ENTRY = 1
};

struct plan_step {
    uint32_t vertex;
    uint32_t last_heavy; /* the latest heavy step on its lane, which may be this one */
    uint32_t first_wait;
    uint32_t run;
    uint8_t wait_count;
    uint8_t lane;
    bool is_awaited;
    bool is_continued; /* one of its successors is on its lane */
};

struct planner {
    const struct dag *dag;
    const struct demand *demands;
    struct plan *plan;
    uint32_t lanes_per_device;
    uint32_t width; /* of a clock: the most lanes that there may be */
    uint32_t step_count;
    struct plan_step *steps;
    uint32_t *clocks;
    uint32_t *step_of_vertex;
    uint32_t tails[LANE_LIMIT];
};

/* What a vertex must follow. */
struct needs {
    uint32_t clock[LANE_LIMIT];
    uint64_t direct; /* the lanes whose entry in the clock no other entry implies */
};

static uint32_t *clock_of(const struct planner *planner, uint32_t step)
{
    return &planner->clocks[(size_t)step * planner->width];
}

static uint32_t lane_count(const struct planner *planner)
{
    return planner->plan->schedule.lane_count;
}

static void needs_init(const struct planner *planner, struct needs *needs)
{
    memcpy(needs->clock, clock_of(planner, ENTRY), planner->width * sizeof(uint32_t));
    needs->direct = 1;
}

static void needs_add(const struct planner *planner, struct needs *needs, uint32_t step)
{
    const uint32_t *clock = clock_of(planner, step);
    uint32_t own = planner->steps[step].lane;
    if (step <= needs->clock[own])
        return;
    for (uint32_t lane = 0; lane < lane_count(planner); lane++) {
        if (clock[lane] >= needs->clock[lane]) {
            needs->clock[lane] = clock[lane];
            needs->direct &= ~(UINT64_C(1) << lane);
        }
    }
    needs->direct |= UINT64_C(1) << own;
}

/* Whether a step at the lane's end would wait for nothing heavy that it does not need. */
static bool is_free(const struct planner *planner, uint32_t lane, const struct needs *needs)
{
    const uint32_t *clock = clock_of(planner, planner->tails[lane]);
    for (uint32_t other = 0; other < lane_count(planner); other++) {
        if (planner->steps[clock[other]].last_heavy > needs->clock[other])
            return false;
    }
    return true;
}

enum fit {
    FIT_NONE,
    FIT_SHARED,
    FIT_SHARED_WITH_INPUT, /* keeps a chain on its lane when there are more chains than lanes */
    FIT_NEW,
    FIT_FREE,
    FIT_FREE_WITH_INPUT,
};

static enum fit fit_of(const struct planner *planner, uint32_t lane, const struct needs *needs)
{
    bool has_input = needs->direct >> lane & 1;
    if (is_free(planner, lane, needs))
        return has_input ? FIT_FREE_WITH_INPUT : FIT_FREE;
    return has_input && !planner->steps[needs->clock[lane]].is_continued ? FIT_SHARED_WITH_INPUT
                                                                         : FIT_SHARED;
}

static uint32_t choose_lane(struct planner *planner, uint8_t device, const struct needs *needs)
{
    struct plan *plan = planner->plan;
    uint8_t wanted = device == ANY_DEVICE ? plan->lane_devices[0] : device;
    uint32_t opened = 0;
    uint32_t best = 0;
    enum fit best_fit = FIT_NONE;
    for (uint32_t lane = 0; lane < lane_count(planner) && best_fit < FIT_FREE_WITH_INPUT; lane++) {
        opened += plan->lane_devices[lane] == wanted;
        if (device != ANY_DEVICE && plan->lane_devices[lane] != device)
            continue;
        enum fit fit = fit_of(planner, lane, needs);
        if (fit > best_fit ||
            (fit == best_fit && fit == FIT_SHARED && planner->tails[lane] < planner->tails[best])) {
            best = lane;
            best_fit = fit;
        }
    }
    if (best_fit > FIT_NEW || opened == planner->lanes_per_device)
        return best;
    plan->lane_devices[plan->schedule.lane_count] = wanted;
    return plan->schedule.lane_count++;
}

static uint32_t add_step(struct planner *planner, uint32_t lane, uint32_t vertex,
                         const struct needs *needs)
{
    struct schedule *schedule = &planner->plan->schedule;
    uint32_t index = planner->step_count++;
    uint32_t tail = planner->tails[lane];
    const uint32_t *known = clock_of(planner, tail);
    bool is_heavy = vertex != NO_VERTEX && planner->demands[vertex].weight == WEIGHT_HEAVY;
    struct plan_step *step = &planner->steps[index];
    *step = (struct plan_step){.vertex = vertex,
                               .last_heavy = is_heavy ? index : planner->steps[tail].last_heavy,
                               .first_wait = schedule->wait_count,
                               .lane = (uint8_t)lane};

    for (uint64_t direct = needs->direct; direct; direct &= direct - 1) {
        uint32_t other = lowest_bit(direct);
        uint32_t needed = needs->clock[other];
        if (other == lane) {
            planner->steps[needed].is_continued = true;
        } else if (needed > known[other]) {
            planner->steps[needed].is_awaited = true;
            schedule->waits[schedule->wait_count++] = needed;
            step->wait_count++;
        }
    }
    uint32_t *clock = clock_of(planner, index);
    for (uint32_t other = 0; other < planner->width; other++)
        clock[other] = (uint32_t)max_u64(known[other], needs->clock[other]);
    clock[lane] = planner->tails[lane] = index;
    return index;
}

static void place(struct planner *planner, uint32_t vertex)
{
    const struct dag *dag = planner->dag;
    struct demand demand = planner->demands[vertex];
    struct needs needs;
    needs_init(planner, &needs);
    for (uint32_t i = dag->first_input[vertex]; i < dag->first_input[vertex + 1]; i++)
        needs_add(planner, &needs, planner->step_of_vertex[dag->inputs[i]]);

    /* A vertex that does nothing and follows only one step needs no step of its own. */
    if (demand.weight == WEIGHT_NONE && (needs.direct & (needs.direct - 1)) == 0)
        planner->step_of_vertex[vertex] = needs.clock[lowest_bit(needs.direct)];
    else
        planner->step_of_vertex[vertex] =
            add_step(planner, choose_lane(planner, demand.device, &needs), vertex, &needs);
}

static void join_lanes(struct planner *planner)
{
    struct needs needs;
    needs_init(planner, &needs);
    for (uint32_t lane = 0; lane < lane_count(planner); lane++)
        needs_add(planner, &needs, planner->tails[lane]);
    if (needs.direct != 1)
        add_step(planner, 0, NO_VERTEX, &needs);
}

static struct demand demand_of(const struct planner *planner, const struct plan_step *step)
{
    return step->vertex == NO_VERTEX ? (struct demand){.weight = WEIGHT_NONE}
                                     : planner->demands[step->vertex];
}

/* Runs are ordered by their first steps, since a run's later steps wait only for their own lane. */
static void gather_runs(struct planner *planner, uint32_t run_packets)
{
    struct schedule *schedule = &planner->plan->schedule;
    struct run *open[LANE_LIMIT] = {NULL};
    for (uint32_t index = ENTRY; index < planner->step_count; index++) {
        struct plan_step *step = &planner->steps[index];
        struct demand demand = demand_of(planner, step);
        bool has_slot = demand.weight != WEIGHT_NONE;
        bool stands_alone = has_slot && !demand.is_packet;
        struct run *run = open[step->lane];
        if (!run || step->wait_count > 0 || stands_alone || run->count == run_packets) {
            run = &schedule->runs[schedule->run_count++];
            *run = (struct run){
                .first_wait = step->first_wait, .wait_count = step->wait_count, .lane = step->lane};
        }
        if (has_slot)
            planner->plan->slot_of_vertex[step->vertex] = run->count++;
        run->is_awaited = step->is_awaited;
        step->run = (uint32_t)(run - schedule->runs);
        open[step->lane] = step->is_awaited || stands_alone ? NULL : run;
    }
}

static void number_slots_and_waits(const struct planner *planner)
{
    struct plan *plan = planner->plan;
    struct schedule *schedule = &plan->schedule;
    for (uint32_t i = 0; i < schedule->run_count; i++) {
        schedule->runs[i].first = schedule->packet_count;
        schedule->packet_count += schedule->runs[i].count;
    }
    for (uint32_t index = ENTRY; index < planner->step_count; index++) {
        const struct plan_step *step = &planner->steps[index];
        if (demand_of(planner, step).weight != WEIGHT_NONE)
            plan->slot_of_vertex[step->vertex] += schedule->runs[step->run].first;
    }
    for (uint32_t i = 0; i < schedule->wait_count; i++)
        schedule->waits[i] = planner->steps[schedule->waits[i]].run;
}

/* Lane 0 belongs to the first device that is named. */
static void divide_lanes(struct planner *planner, uint32_t lanes_per_device)
{
    uint64_t devices = 0;
    planner->plan->lane_devices[0] = ANY_DEVICE;
    for (uint32_t vertex = planner->dag->count; vertex-- > 0;) {
        uint8_t device = planner->demands[vertex].device;
        if (device != ANY_DEVICE) {
            devices |= UINT64_C(1) << device;
            planner->plan->lane_devices[0] = device;
        }
    }
    uint32_t count = devices ? (uint32_t)__builtin_popcountll(devices) : 1;
    planner->lanes_per_device = (uint32_t)min_u64(lanes_per_device, LANE_LIMIT / count);
    planner->width = planner->lanes_per_device * count;
}

static hipError_t plan_in_order(struct planner *planner, const uint32_t *order,
                                struct plan_limits limits)
{
    const struct dag *dag = planner->dag;
    struct plan *plan = planner->plan;
    struct schedule *schedule = &plan->schedule;
    size_t steps = (size_t)dag->count + ENTRY + 2;
    divide_lanes(planner, limits.lanes_per_device);
    planner->steps = malloc(steps * sizeof(struct plan_step));
    planner->clocks = calloc(steps * planner->width, sizeof(uint32_t));
    planner->step_of_vertex = calloc(steps, sizeof(uint32_t));
    plan->slot_of_vertex = malloc(steps * sizeof(uint32_t));
    schedule->runs = malloc(steps * sizeof(struct run));
    schedule->waits = calloc(dag->first_input[dag->count] + steps + LANE_LIMIT, sizeof(uint32_t));
    if (!planner->steps || !planner->clocks || !planner->step_of_vertex || !plan->slot_of_vertex ||
        !schedule->runs || !schedule->waits)
        return fail_no_host_memory();

    planner->steps[0] = planner->steps[ENTRY] = (struct plan_step){.vertex = NO_VERTEX};
    planner->step_count = ENTRY + 1;
    clock_of(planner, ENTRY)[0] = planner->tails[0] = ENTRY;
    schedule->lane_count = 1;
    for (uint32_t i = 0; i < dag->count; i++) {
        plan->slot_of_vertex[order[i]] = NO_SLOT;
        place(planner, order[i]);
    }
    join_lanes(planner);
    gather_runs(planner, limits.run_packets);
    number_slots_and_waits(planner);
    return hipSuccess;
}

hipError_t plan_init(struct plan *plan, const struct dag *dag, const struct demand *demands,
                     struct plan_limits limits, uint32_t *on_cycle)
{
    *plan = (struct plan){0};
    struct planner planner = {.dag = dag, .demands = demands, .plan = plan};
    uint32_t *order = calloc((size_t)dag->count + 1, sizeof(uint32_t) + sizeof(bool));
    if (!order)
        return fail_no_host_memory();

    /* Light vertices go first, so that they are ahead of the branches that could share their
     * lane. */
    bool *is_urgent = (bool *)&order[dag->count];
    for (uint32_t vertex = 0; vertex < dag->count; vertex++)
        is_urgent[vertex] = demands[vertex].weight != WEIGHT_HEAVY;
    hipError_t error = dag_sort(dag, is_urgent, order, on_cycle);
    if (!error)
        error = plan_in_order(&planner, order, limits);

    free(order);
    free(planner.steps);
    free(planner.clocks);
    free(planner.step_of_vertex);
    if (error)
        plan_finish(plan);
    return error;
}

void plan_finish(struct plan *plan)
{
    free(plan->schedule.runs);
    free(plan->schedule.waits);
    free(plan->slot_of_vertex);
    *plan = (struct plan){0};
}
