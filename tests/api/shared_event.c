/* An interprocess event, whose exporter is a child that is forked before the first HIP call. */
#include "support.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RECORDS = 1000,
    HELD_EVERY = 20
};

/* Each counts rounds. */
static struct {
    hipIpcEventHandle_t handle;
    uint32_t recorded;
    uint32_t queried;
    uint32_t finished; /* by the work that precedes the record */
    uint32_t awaited;
} *shared;

static void publish(uint32_t *counter, uint32_t round)
{
    /* Release pairs with the acquire in wait_until_at_least. */
    __atomic_store_n(counter, round, __ATOMIC_RELEASE);
}

static void finish_round(hipStream_t stream, hipError_t status, void *unused)
{
    (void)stream;
    (void)status;
    (void)unused;
    uint32_t round = shared->finished + 1;
    if (round % HELD_EVERY == 0)
        wait_until_at_least(&shared->queried, round);
    publish(&shared->finished, round);
}

/* The last record is still pending when the other process destroys its event. */
static void export_and_record(void)
{
    hipEvent_t event = new_event(hipEventInterprocess | hipEventDisableTiming);
    OK(hipIpcGetEventHandle(&shared->handle, event));
    for (uint32_t round = 1; round <= RECORDS; round++) {
        OK(hipStreamAddCallback(NULL, finish_round, NULL, 0));
        OK(hipEventRecord(event, NULL));
        publish(&shared->recorded, round);
        wait_until_at_least(&shared->awaited, round);
    }
    OK(hipEventSynchronize(event));
    OK(hipEventDestroy(event));
}

TEST(each_of_a_thousand_records_is_told_truthfully_and_destroying_waits_for_none)
{
    shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(shared != MAP_FAILED);
    pid_t exporter = fork();
    if (exporter == 0) {
        export_and_record();
        _exit(EXIT_SUCCESS);
    }
    hipEvent_t event = NULL;
    wait_until_at_least(&shared->recorded, 1);
    OK(hipIpcOpenEventHandle(&event, shared->handle));
    for (uint32_t round = 1; round < RECORDS; round++) {
        OK(hipStreamWaitEvent(NULL, event, 0));
        if (round % HELD_EVERY == 0) {
            EXPECT(hipErrorNotReady, hipEventQuery(event));
            EXPECT(hipErrorNotReady, hipStreamQuery(NULL));
            publish(&shared->queried, round);
        }
        OK(hipStreamSynchronize(NULL));
        assert_int_equal(__atomic_load_n(&shared->finished, __ATOMIC_RELAXED), round);
        OK(hipEventQuery(event));
        publish(&shared->awaited, round);
        wait_until_at_least(&shared->recorded, round + 1);
    }
    EXPECT(hipErrorNotReady, hipEventQuery(event));
    OK(hipEventDestroy(event));
    publish(&shared->queried, RECORDS);
    publish(&shared->awaited, RECORDS);
    int status = -1;
    require(waitpid(exporter, &status, 0) == exporter && status == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            each_of_a_thousand_records_is_told_truthfully_and_destroying_waits_for_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
