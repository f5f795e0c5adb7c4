/* Plans random graphs, writes their packets into plain memory, and reads back from the packets
 * alone what is certain to precede what. Needs no device. */
#include "graph/exec/planner.h"
#include "tests/random.h"
#include "tests/test.h"

enum {
    VERTEX_LIMIT = 62,
    QUEUE_SLOTS = 1024,
    SIGNAL_LIMIT = 2 * VERTEX_LIMIT,
};

/* Sets of vertices are bit masks, with one more bit for the stream's earlier work. */
#define BIT(vertex) (UINT64_C(1) << (vertex))
#define EARLIER_WORK BIT(63)

struct example {
    struct dag dag;
    uint32_t first_input[VERTEX_LIMIT + 1];
    uint32_t inputs[VERTEX_LIMIT * VERTEX_LIMIT];
    struct demand demands[VERTEX_LIMIT];
    uint64_t ancestors[VERTEX_LIMIT]; /* those with any weight */
    uint64_t working;
    uint64_t heavy;
};

/* `inputs` has a mask for each vertex. */
static void example_init(struct example *example, uint32_t count, const uint64_t *inputs,
                         const struct demand *demands)
{
    *example = (struct example){.dag = {count, example->first_input, example->inputs}};
    for (uint32_t vertex = 0, next = 0; vertex < count; vertex++) {
        for (uint64_t left = inputs[vertex]; left; left &= left - 1)
            example->inputs[next++] = lowest_bit(left);
        example->first_input[vertex + 1] = next;
        example->demands[vertex] =
            demands ? demands[vertex] : (struct demand){0, WEIGHT_HEAVY, true};
        example->working |= example->demands[vertex].weight ? BIT(vertex) : 0;
        example->heavy |= example->demands[vertex].weight == WEIGHT_HEAVY ? BIT(vertex) : 0;
        example->ancestors[vertex] = inputs[vertex];
    }
    for (uint32_t via = 0; via < count; via++) {
        for (uint32_t vertex = 0; vertex < count; vertex++)
            example->ancestors[vertex] |=
                example->ancestors[vertex] & BIT(via) ? example->ancestors[via] : 0;
    }
    for (uint32_t vertex = 0; vertex < count; vertex++)
        example->ancestors[vertex] &= example->working;
}

static void random_example(struct example *example, uint64_t *seed)
{
    uint32_t count = 1 + random_below(seed, VERTEX_LIMIT);
    uint32_t sparseness = 1 + random_below(seed, 30);
    uint32_t devices = 1 + random_below(seed, 3);
    uint32_t ranks[VERTEX_LIMIT];
    uint64_t inputs[VERTEX_LIMIT] = {0};
    struct demand demands[VERTEX_LIMIT];
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        ranks[vertex] = random_below(seed, count);
        uint8_t weight = (uint8_t)min_u64(random_below(seed, 4), WEIGHT_HEAVY);
        bool is_packet = weight && random_below(seed, 8);
        demands[vertex] =
            (struct demand){is_packet ? (uint8_t)random_below(seed, devices) : (uint8_t)ANY_DEVICE,
                            weight, is_packet};
    }
    for (uint32_t i = 0; i < count * count; i++) {
        if (ranks[i % count] < ranks[i / count] && random_below(seed, sparseness) == 0)
            inputs[i / count] |= BIT(i % count);
    }
    example_init(example, count, inputs, demands);
}

struct reading {
    uint64_t before[VERTEX_LIMIT];
    uint64_t before_end;
    uint32_t barriers;
    uint32_t signals;
};

struct machine {
    uint32_t ring_count;
    union packet slots[LANE_LIMIT][QUEUE_SLOTS];
    struct burst bursts[LANE_LIMIT];
    uint64_t done[LANE_LIMIT];        /* by ring: what precedes its next packet */
    uint64_t announced[SIGNAL_LIMIT]; /* by signal; zero until it completes */
};

static uint32_t header_field(const union packet *packet, uint32_t offset, uint32_t width)
{
    return packet->first_word >> offset & ((1U << width) - 1);
}

static bool try_packet(struct machine *machine, uint32_t ring, struct reading *reading)
{
    struct burst *burst = &machine->bursts[ring];
    if (burst->start == burst->end)
        return false;
    const union packet *packet = &burst->slots[burst->start];
    assert_true(header_field(packet, HSA_PACKET_HEADER_BARRIER, 1));
    if (header_field(packet, HSA_PACKET_HEADER_TYPE, 8) == HSA_PACKET_TYPE_BARRIER_AND) {
        for (size_t i = 0; i < BARRIER_SIGNAL_LIMIT; i++) {
            uint64_t signal = packet->barrier.dep_signal[i].handle;
            if (signal && !machine->announced[signal])
                return false;
            machine->done[ring] |= machine->announced[signal];
        }
        reading->barriers++;
    } else {
        assert_int_equal(packet->first_word,
                         packet_header(HSA_PACKET_TYPE_KERNEL_DISPATCH, SCOPE_AGENT, SCOPE_AGENT) |
                             3 << 16);
        reading->before[packet->dispatch.kernel_object] = machine->done[ring];
        machine->done[ring] |= BIT(packet->dispatch.kernel_object);
    }
    uint64_t completion = packet->dispatch.completion_signal.handle;
    if (completion) {
        assert_int_equal(machine->announced[completion], 0);
        machine->announced[completion] = machine->done[ring];
        reading->signals++;
    }
    burst->start++;
    return true;
}

static void write_packets(struct machine *machine, const struct example *example,
                          const struct plan *plan)
{
    struct packet_list *packet_list = packet_list_create(&plan->schedule);
    require(packet_list && packet_list->signal_count < SIGNAL_LIMIT);
    for (uint64_t left = example->working; left; left &= left - 1) {
        union packet *packet = &packet_list->packets[plan->slot_of_vertex[lowest_bit(left)]];
        packet->first_word = packet_encode_dispatch(
            packet, &(struct dispatch_shape){.kernel_object = lowest_bit(left)}, NULL, SCOPE_AGENT);
    }
    struct signal signals[SIGNAL_LIMIT];
    struct signal *pointers[SIGNAL_LIMIT];
    for (uint32_t i = 0; i < SIGNAL_LIMIT; i++) {
        signals[i].handle.handle = i + 1;
        pointers[i] = &signals[i];
    }
    struct burst *lanes[LANE_LIMIT];
    uint64_t lengths[LANE_LIMIT] = {0};
    for (uint32_t lane = 0; lane < plan->schedule.lane_count; lane++) {
        uint32_t ring = lane % machine->ring_count;
        machine->bursts[ring] =
            (struct burst){.slots = machine->slots[ring], .mask = QUEUE_SLOTS - 1};
        lanes[lane] = &machine->bursts[ring];
        lengths[ring] += packet_list->lane_lengths[lane];
    }
    packet_list_write(packet_list, pointers, lanes);
    for (uint32_t ring = 0; ring < machine->ring_count; ring++) {
        assert_int_equal(machine->bursts[ring].end, lengths[ring]);
        machine->slots[ring][0].first_word = machine->bursts[ring].first_word;
    }
    packet_list_release(packet_list);
}

static struct reading read_packets(const struct example *example, const struct plan *plan,
                                   uint32_t ring_count)
{
    static struct machine machine;
    struct reading reading = {0};
    machine.ring_count = ring_count;
    memset(machine.done, 0, sizeof(machine.done));
    memset(machine.announced, 0, sizeof(machine.announced));
    machine.done[0] = EARLIER_WORK;
    write_packets(&machine, example, plan);
    for (bool moved = true; moved;) {
        moved = false;
        for (uint32_t ring = 0; ring < ring_count; ring++)
            moved |= try_packet(&machine, ring, &reading);
    }
    for (uint32_t ring = 0; ring < ring_count; ring++)
        assert_int_equal(machine.bursts[ring].start, machine.bursts[ring].end);
    reading.before_end = machine.done[0];
    return reading;
}

static void check_edges(const struct example *example, const struct reading *reading)
{
    assert_int_equal(reading->before_end, example->working | EARLIER_WORK);
    for (uint64_t left = example->working; left; left &= left - 1) {
        uint64_t needed = example->ancestors[lowest_bit(left)] | EARLIER_WORK;
        assert_int_equal(reading->before[lowest_bit(left)] & needed, needed);
    }
}

static void check_runs(const struct example *example, const struct plan *plan, uint32_t limit)
{
    for (uint64_t left = example->working; left; left &= left - 1) {
        struct demand demand = example->demands[lowest_bit(left)];
        const struct run *run = plan->schedule.runs;
        while (plan->slot_of_vertex[lowest_bit(left)] >= run->first + run->count)
            run++;
        assert_true(run->count <= (demand.is_packet ? limit : 1));
        if (demand.device != ANY_DEVICE)
            assert_int_equal(plan->lane_devices[run->lane], demand.device);
    }
    assert_int_equal(plan->schedule.runs[plan->schedule.run_count - 1].lane, 0);
}

static struct plan plan_of(const struct example *example, struct plan_limits limits)
{
    struct plan plan;
    uint32_t on_cycle = NO_VERTEX;
    require(plan_init(&plan, &example->dag, example->demands, limits, &on_cycle) == hipSuccess);
    return plan;
}

TEST(the_packets_imply_every_edge_however_lanes_share_rings)
{
    static struct example example;
    uint64_t seed = 1;
    for (uint32_t round = 0; round < 1500; round++) {
        random_example(&example, &seed);
        struct plan_limits limits = {1 + random_below(&seed, 12), 1 + random_below(&seed, 20)};
        struct plan plan = plan_of(&example, limits);
        check_runs(&example, &plan, limits.run_packets);
        uint32_t lanes = plan.schedule.lane_count;
        struct reading apart = read_packets(&example, &plan, lanes);
        struct reading sharing = read_packets(&example, &plan, 1 + random_below(&seed, lanes));
        check_edges(&example, &apart);
        check_edges(&example, &sharing);
        plan_finish(&plan);
    }
}

TEST(while_lanes_last_nothing_waits_for_heavy_work_that_it_does_not_need)
{
    static struct example example;
    uint64_t seed = 2;
    for (uint32_t round = 0; round < 500; round++) {
        random_example(&example, &seed);
        for (uint32_t vertex = 0; vertex < example.dag.count; vertex++)
            example.demands[vertex].device = 0;
        struct plan plan = plan_of(&example, (struct plan_limits){LANE_LIMIT, 100});
        struct reading reading = read_packets(&example, &plan, plan.schedule.lane_count);
        for (uint64_t left = example.working; left; left &= left - 1)
            assert_int_equal(reading.before[lowest_bit(left)] & example.heavy,
                             example.ancestors[lowest_bit(left)] & example.heavy);
        plan_finish(&plan);
    }
}

static struct reading read_shape(uint32_t count, const uint64_t *inputs, uint32_t expected_lanes)
{
    static struct example example;
    example_init(&example, count, inputs, NULL);
    struct plan plan = plan_of(&example, (struct plan_limits){4, 100});
    assert_int_equal(plan.schedule.lane_count, expected_lanes);
    struct reading reading = read_packets(&example, &plan, expected_lanes);
    plan_finish(&plan);
    return reading;
}

TEST(implied_edges_cost_nothing)
{
    uint64_t every_edge[20];
    for (uint32_t vertex = 0; vertex < LENGTH(every_edge); vertex++)
        every_edge[vertex] = BIT(vertex) - 1;
    struct reading chain = read_shape(LENGTH(every_edge), every_edge, 1);
    assert_int_equal(chain.barriers + chain.signals, 0);

    /* A diamond, whose last vertex also names the first and is followed by one that names all. */
    struct reading diamond = read_shape(5, (uint64_t[]){0, 1, 1, 7, 15}, 2);
    assert_int_equal(diamond.barriers, 2);
    assert_int_equal(diamond.signals, 2);
}

TEST(more_chains_than_lanes_stay_on_theirs)
{
    uint64_t inputs[40] = {0};
    for (uint32_t vertex = 8; vertex < LENGTH(inputs); vertex++)
        inputs[vertex] = BIT(vertex - 8);
    /* One for the entry, and one for the end of each other lane. */
    assert_int_equal(read_shape(LENGTH(inputs), inputs, 4).signals, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_packets_imply_every_edge_however_lanes_share_rings),
        cmocka_unit_test(while_lanes_last_nothing_waits_for_heavy_work_that_it_does_not_need),
        cmocka_unit_test(implied_edges_cost_nothing),
        cmocka_unit_test(more_chains_than_lanes_stay_on_theirs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
