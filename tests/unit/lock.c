#include "base/lock.h"

#include "tests/test.h"

#include <pthread.h>
#include <sched.h>

enum {
    THREADS = 4,
    TURNS = 20000
};

static struct lock lock = LOCK_INITIALIZER(LOCK_HANDLES);
static uint64_t count;

static void *take_turns(void *unused)
{
    for (uint32_t turn = 0; turn < TURNS; turn++) {
        lock_acquire(&lock);
        uint64_t before = count;
        /* So that the others go to sleep. */
        if (turn % 1000 == 0)
            sched_yield();
        count = before + 1;
        lock_release(&lock);
    }
    return unused;
}

TEST(threads_exclude_each_other)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, take_turns, NULL) == 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(count, THREADS * TURNS);
}

/* Plays a holder that was interrupted in the middle of its release. */
TEST(a_waiter_that_nobody_wakes_gets_the_lock)
{
    pthread_t thread;
    count = 0;
    atomic_store(&lock.state, LOCK_HELD);
    require(pthread_create(&thread, NULL, take_turns, NULL) == 0);
    while (atomic_load(&lock.state) != LOCK_CONTENDED)
        sched_yield();
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    atomic_store(&lock.state, LOCK_FREE);
    pthread_join(thread, NULL);
    assert_int_equal(count, TURNS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_exclude_each_other),
        cmocka_unit_test(a_waiter_that_nobody_wakes_gets_the_lock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
