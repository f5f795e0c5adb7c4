/* Many threads use every API family at once. usage: stress MODULE CALLS SEED */
#include "crowd.h"

static char **arguments;

TEST(threads_that_use_everything_at_once_get_right_results)
{
    static struct commons commons;
    uint64_t calls = strtoull(arguments[2], NULL, 10);
    uint64_t seed = strtoull(arguments[3], NULL, 10);
    commons_init(&commons, arguments[1], true);
    /* The second crowd gets what the first gave back. */
    crowd_act(&commons, 2 * seed, calls / 2);
    crowd_act(&commons, 2 * seed + 1, calls / 2);
    assert_true(commons.graphs[0].launches > 2 && commons.graphs[1].launches > 2);
    commons_finish(&commons);
}

/* Its first work is in the cooperative queue, so it has no queue of its own to stay on. */
TEST(a_stream_that_begins_cooperatively_goes_on_while_every_queue_is_busy)
{
    struct latch *latch = latch_create();
    uint32_t *word = device_alloc(sizeof(*word));
    hipStream_t streams[9];
    for (size_t i = 0; i < LENGTH(streams); i++)
        streams[i] = new_stream(hipStreamNonBlocking);
    for (size_t i = 1; i < LENGTH(streams); i++)
        latch_hold(latch, streams[i]);
    OK(hipLaunchCooperativeKernel(kernels.store, DIM(1), DIM(1), (void *[]){&word, &(uint32_t){3}},
                                  0, streams[0]));
    launch_step(streams[0], word, word, 1, 1);
    latch_open(latch);
    for (size_t i = 0; i < LENGTH(streams); i++)
        OK(hipStreamDestroy(streams[i]));
    assert_int_equal(read_word(word), stepped(3, 1));
    OK(hipFree(word));
    latch_destroy(latch);
}

int main(int count, char **given)
{
    require(count == 4);
    arguments = given;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_that_begins_cooperatively_goes_on_while_every_queue_is_busy),
        cmocka_unit_test(threads_that_use_everything_at_once_get_right_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
