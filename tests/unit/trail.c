/* Rings here are only their progress counters, which is all that a trail reads. */
#include "aql/trail.h"

#include "tests/random.h"
#include "tests/test.h"

enum {
    RINGS = 3,
    OPERATIONS = 3000
};

struct published {
    uint64_t sequence;
    struct ring *ring;
    uint64_t position;
};

static bool is_released(const struct published *operation)
{
    return operation->position <= ring_reached(operation->ring, REACH_RELEASED);
}

TEST(every_sequence_number_leads_back_to_its_packet)
{
    static struct ring rings[RINGS];
    static struct published log[OPERATIONS];
    uint64_t written[RINGS] = {0};
    uint64_t random = 1;
    size_t current = 0;
    size_t complete = 0; /* operations, of which all before are released too */
    struct trail trail;
    trail_init(&trail);

    for (size_t count = 0; count < OPERATIONS; count++) {
        if (random_below(&random, 8) == 0)
            current = random_below(&random, RINGS);
        /* Other timelines leave gaps, and a parked operation has its number already. */
        written[current] += 1 + random_below(&random, 3);
        uint64_t before = trail.published;
        uint64_t wanted = random_below(&random, 4) == 0 ? before + 1 : NEXT_SEQUENCE;
        require(trail_reserve(&trail));
        trail_add_packet(&trail, wanted, &rings[current], written[current]);
        assert_true(wanted == NEXT_SEQUENCE ? trail.published > before : trail.published == wanted);
        log[count] = (struct published){trail.published, &rings[current], written[current]};

        size_t advanced = random_below(&random, RINGS);
        atomic_store(
            &rings[advanced].reached[REACH_RELEASED],
            min_u64(ring_reached(&rings[advanced], REACH_RELEASED) + random_below(&random, 5),
                    written[advanced]));
        trail_prune(&trail, false);
        while (complete <= count && is_released(&log[complete]))
            complete++;

        for (size_t i = complete > 3 ? complete - 3 : 0; i <= count;
             i += 1 + (i - min_u64(i, complete)) / 8) {
            struct place place = trail_locate(&trail, log[i].sequence);
            assert_int_equal(trail_is_complete(&trail, log[i].sequence), i < complete);
            assert_true(i < complete
                            ? !place.ring
                            : place.ring == log[i].ring && place.position == log[i].position);
        }
    }
    assert_true(complete > OPERATIONS / 2);
    fifo_finish(&trail.segments);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_sequence_number_leads_back_to_its_packet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
