/* Many threads use every API family at once. usage: stress MODULE */
#include "crowd.h"

static char **arguments;

TEST(threads_that_use_everything_at_once_get_right_results)
{
    static struct commons commons;
    uint64_t calls = getenv("TEST_ON_GPU") ? 40000 : 10000;
    uint64_t seed = test_seed();
    commons_init(&commons, arguments[1], true);
    /* The second crowd gets what the first gave back. */
    crowd_act(&commons, 2 * seed, calls / 2);
    crowd_act(&commons, 2 * seed + 1, calls / 2);
    assert_true(commons.graphs[0].launches > 2 && commons.graphs[1].launches > 2);
    commons_finish(&commons);
}

int main(int count, char **given)
{
    require(count == 2);
    arguments = given;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_that_use_everything_at_once_get_right_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
