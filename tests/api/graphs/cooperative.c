/* Launches whose blocks wait for each other, and launches on several devices at once. */
#include "graph_support.h"

enum {
    BLOCKS = 5,
    THREADS = 128,
};

/* (uint32_t *words, uint32_t rounds): moves each block's word to the block before, that often */
extern void *const rotate_in_grid_stub;
/* (uint32_t *words): moves each grid's word to the grid before, and adds the threads of all */
extern void *const rotate_among_grids_stub;

static hipError_t rotate(uint32_t *words, uint32_t blocks, uint32_t rounds, hipStream_t stream)
{
    return hipLaunchCooperativeKernel(rotate_in_grid_stub, DIM(blocks), DIM(THREADS),
                                      (void *[]){(void *)&words, &rounds}, 0, stream);
}

static uint32_t *numbered_words(void)
{
    uint32_t *words = device_alloc(BLOCKS * sizeof(uint32_t));
    OK(hipMemcpy(words, (uint32_t[]){0, 1, 2, 3, 4}, BLOCKS * sizeof(uint32_t), hipMemcpyDefault));
    return words;
}

static void expect_rotated(uint32_t *words, uint32_t places, uint32_t steps)
{
    OK(hipDeviceSynchronize());
    for (uint32_t i = 0; i < BLOCKS; i++)
        assert_int_equal(read_word(&words[i]), stepped_times((i + places) % BLOCKS, 1, steps));
    OK(hipFree(words));
}

KERNEL_TEST(a_grid_synchronises_in_its_place_in_the_stream)
{
    assert_true(device_attribute(hipDeviceAttributeCooperativeLaunch));
    hipStream_t streams[] = {new_stream(hipStreamNonBlocking), NULL};
    uint32_t *words[] = {numbered_words(), numbered_words()};
    for (uint32_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < 2; i++) {
            launch_step(streams[i], words[i], words[i], BLOCKS, 1);
            OK(rotate(words[i], BLOCKS, 2, streams[i]));
            OK(rotate(words[i], BLOCKS, 1, streams[i]));
        }
    }
    expect_rotated(words[0], 6, 2);
    expect_rotated(words[1], 6, 2);
    OK(hipStreamDestroy(streams[0]));
}

TEST(a_grid_can_be_parked_and_captured)
{
    only_on_aquila();
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    struct latch *latch = latch_create();
    uint32_t *words = numbered_words();
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(rotate(words, BLOCKS, 1, stream));
    launch_step(stream, words, words, BLOCKS, 1);
    hipGraphExec_t exec = consume(end_capture(stream));

    OK(hipLaunchHostFunc(stream, wait_for_latch, latch));
    OK(rotate(words, BLOCKS, 2, stream));
    OK(hipGraphLaunch(exec, stream));
    OK(hipGraphLaunch(exec, stream));
    OK(hipGraphExecDestroy(exec));
    latch_open(latch);
    expect_rotated(words, 4, 2);
    latch_destroy(latch);
    OK(hipStreamDestroy(stream));
}

/* Its first work is in the cooperative queue, so it has no queue of its own to stay on. */
TEST(a_stream_that_begins_cooperatively_goes_on_while_every_queue_is_busy)
{
    only_on_aquila();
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

TEST(a_grid_that_does_not_fit_at_once_is_refused)
{
    int per_unit = 0;
    OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&per_unit, rotate_in_grid_stub, THREADS, 0));
    uint32_t most = (uint32_t)(per_unit * device_attribute(hipDeviceAttributeMultiprocessorCount));
    EXPECT(hipErrorCooperativeLaunchTooLarge, rotate(NULL, most + 1, 0, NULL));
    OK(hipLaunchCooperativeKernel_spt(rotate_in_grid_stub, DIM(1), DIM(THREADS),
                                      (void *[]){&(void *){NULL}, &(uint32_t){0}}, 0, NULL));
    OK(hipDeviceSynchronize());
}

struct pair {
    hipLaunchParams launches[2];
    void *arguments[2][4];
    uint32_t *words;
};

static void pair_init(struct pair *pair, void *stub)
{
    require_two_devices();
    pair->words = pinned_alloc(4 * sizeof(uint32_t), hipHostMallocCoherent | hipHostMallocPortable);
    for (int i = 1; i >= 0; i--) {
        OK(hipSetDevice(i));
        pair->arguments[i][0] = (void *)&pair->words;
        pair->launches[i] = (hipLaunchParams){
            stub, DIM(2), DIM(64), pair->arguments[i], 0, new_stream(hipStreamNonBlocking)};
    }
}

static void pair_finish(const struct pair *pair)
{
    OK(hipStreamDestroy(pair->launches[0].stream));
    OK(hipStreamDestroy(pair->launches[1].stream));
    OK(hipHostFree(pair->words));
}

KERNEL_TEST(grids_on_two_devices_synchronise)
{
    struct pair pair;
    pair_init(&pair, rotate_among_grids_stub);
    launch_store(pair.launches[0].stream, &pair.words[0], 1);
    pair.words[1] = 2;
    OK(hipLaunchCooperativeKernelMultiDevice(pair.launches, 2, 0));
    OK(hipStreamSynchronize(pair.launches[1].stream));
    assert_int_equal(pair.words[0], 2 + 256);
    assert_int_equal(pair.words[1], 1 + 256);

    hipLaunchParams twice[] = {pair.launches[0], pair.launches[0]};
    EXPECT(hipErrorInvalidDevice, hipLaunchCooperativeKernelMultiDevice(twice, 2, 0));
    EXPECT(TEST_ABI >= 7 ? hipErrorInvalidDevice : hipErrorInvalidValue,
           hipLaunchCooperativeKernelMultiDevice(pair.launches, 65, 0));
    EXPECT(hipErrorInvalidValue, hipLaunchCooperativeKernelMultiDevice(pair.launches, 2, 4));
    pair_finish(&pair);
}

TEST(launches_on_two_devices_follow_both_streams)
{
    only_on_aquila();
    struct pair pair;
    pair_init(&pair, (void *)kernels.step);
    uint32_t *outputs[] = {&pair.words[1], &pair.words[2]};
    uint32_t one = 1;
    for (size_t i = 0; i < 2; i++)
        memcpy((void *)pair.arguments[i],
               (void *[]){(void *)&outputs[i], (void *)&pair.words, &one, &one},
               sizeof(pair.arguments[i]));
    struct latch *latch = latch_create();
    latch_hold(latch, pair.launches[0].stream);
    launch_store(pair.launches[0].stream, pair.words, 5);

    pair.launches[1].blockDim.x = 0;
    assert_int_not_equal(hipExtLaunchMultiKernelMultiDevice(pair.launches, 2, 0), hipSuccess);
    pair.launches[1].blockDim.x = 64;
    outputs[0] = &pair.words[3];
    OK(hipExtLaunchMultiKernelMultiDevice(pair.launches, 2, 0));
    latch_open(latch);
    OK(hipStreamSynchronize(pair.launches[0].stream));
    assert_memory_equal(pair.words, ((uint32_t[]){5, 0, stepped(5, 1), stepped(5, 1)}), 16);
    latch_destroy(latch);
    pair_finish(&pair);
}

KERNEL_TEST(functions_can_be_launched_so_too)
{
    only_on_aquila();
    hipFunction_t function = NULL;
    uint32_t *words = numbered_words();
    void *arguments[] = {(void *)&words, &(uint32_t){1}};
    hipFunctionLaunchParams launch = {NULL, BLOCKS,        1,        1, THREADS, 1, 1,
                                      0,    new_stream(0), arguments};
    OK(hipGetFuncBySymbol(&function, rotate_in_grid_stub));
    OK(hipModuleLaunchCooperativeKernel(function, BLOCKS, 1, 1, THREADS, 1, 1, 0, NULL, arguments));
    launch.function = function;
    OK(hipModuleLaunchCooperativeKernelMultiDevice(&launch, 1, 0));
    expect_rotated(words, 2, 0);
    OK(hipStreamDestroy(launch.hStream));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grid_synchronises_in_its_place_in_the_stream),
        cmocka_unit_test(a_grid_can_be_parked_and_captured),
        cmocka_unit_test(a_stream_that_begins_cooperatively_goes_on_while_every_queue_is_busy),
        cmocka_unit_test(a_grid_that_does_not_fit_at_once_is_refused),
        cmocka_unit_test(grids_on_two_devices_synchronise),
        cmocka_unit_test(launches_on_two_devices_follow_both_streams),
        cmocka_unit_test(functions_can_be_launched_so_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
