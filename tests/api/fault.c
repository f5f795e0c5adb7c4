/* A fault ends a process's use of the GPU, so each run provokes the one that its argument names. */
#include "support.h"

#include <pthread.h>

static const char *provocation;

static void *wait_for_event(void *event)
{
    return (void *)(uintptr_t)hipEventSynchronize(event);
}

static void note_status(hipStream_t stream, hipError_t status, void *argument)
{
    (void)stream;
    /* Release pairs with the acquire in wait_until_at_least. */
    __atomic_store_n((uint32_t *)argument, (uint32_t)status, __ATOMIC_RELEASE);
}

TEST(a_fault_wakes_every_waiter_and_stays)
{
    bool traps = strcmp(provocation, "trap") == 0;
    hipError_t expected = traps ? hipErrorLaunchFailure : hipErrorIllegalAddress;
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    hipEvent_t event = new_event(0);
    struct latch *latch = latch_create();
    uint32_t callback_status = 0;
    latch_hold(latch, stream);
    if (traps)
        OK(hipLaunchKernel(kernels.trap, DIM(1), DIM(1), NULL, 0, stream));
    else
        launch_store(stream, (uint32_t *)0x12340000, 1);
    OK(hipStreamAddCallback(stream, note_status, &callback_status, 0));
    OK(hipEventRecord(event, stream));

    pthread_t waiter;
    void *result = NULL;
    require(pthread_create(&waiter, NULL, wait_for_event, event) == 0);
    latch_open(latch);
    EXPECT(expected, hipStreamSynchronize(stream));
    assert_contains(last_message(), "device 0");
    assert_true(traps || strstr(last_message(), "0x12340000"));
    pthread_join(waiter, &result);
    EXPECT(expected, (hipError_t)(uintptr_t)result);
    wait_until_at_least(&callback_status, 1);
    EXPECT(expected, (hipError_t)callback_status);
    EXPECT(expected, hipDeviceSynchronize());
    EXPECT(expected, hipMalloc(&result, 1));
    EXPECT(expected, LAUNCH(store, 1, 1, NULL, &result, &(uint32_t){1}));
}

int main(int count, char **arguments)
{
    require(count > 1);
    provocation = arguments[1];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_wakes_every_waiter_and_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
