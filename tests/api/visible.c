/* HIP_VISIBLE_DEVICES and its relatives, on three simulated GPUs. The environment is read once, so
 * each case is a child process, and this one never calls HIP. */
#include "support.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GPUS = 3
};

struct census {
    int count;
    hipError_t error;
    hipUUID uuids[GPUS];
};

/* `settings` is names and values in turn, and ends with NULL. */
static struct census take_census(const char *const *settings)
{
    struct census *shared =
        mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(shared != MAP_FAILED);
    pid_t child = fork();
    if (child == 0) {
        for (; *settings; settings += 2)
            setenv(settings[0], settings[1], 1);
        shared->error = hipGetDeviceCount(&shared->count);
        for (int i = 0; i < shared->count && i < GPUS && !shared->error; i++)
            shared->error = hipDeviceGetUuid(&shared->uuids[i], i);
        _exit(0);
    }
    int status = -1;
    require(waitpid(child, &status, 0) == child && status == 0);
    struct census census = *shared;
    munmap(shared, sizeof(*shared));
    return census;
}

static struct census all;

/* `expected` has a digit for each device: its place among all the GPUs. */
static void expect_devices(const char *expected, const char *const *settings)
{
    struct census seen = take_census(settings);
    assert_int_equal(seen.error, expected[0] ? hipSuccess : hipErrorNoDevice);
    assert_int_equal(seen.count, strlen(expected));
    for (size_t i = 0; expected[i]; i++)
        assert_memory_equal(&seen.uuids[i], &all.uuids[expected[i] - '0'], sizeof(hipUUID));
}

#define EXPECT_DEVICES(expected, ...) expect_devices(expected, (const char *[]){__VA_ARGS__, NULL})

static int count_all(void **state)
{
    (void)state;
    all = take_census((const char *[]){NULL});
    return all.error || all.count != GPUS;
}

TEST(a_list_of_devices_is_read_as_people_type_it)
{
    char by_uuid[32];
    (void)snprintf(by_uuid, sizeof(by_uuid), "GPU-%.16s,0", all.uuids[2].bytes);
    EXPECT_DEVICES("", "HIP_VISIBLE_DEVICES", "");
    EXPECT_DEVICES("", "CUDA_VISIBLE_DEVICES", "-1");
    EXPECT_DEVICES("10", "HIP_VISIBLE_DEVICES", "1,0");
    EXPECT_DEVICES("01", "CUDA_VISIBLE_DEVICES", "0, 1,\r");
    EXPECT_DEVICES("20", "HIP_VISIBLE_DEVICES", by_uuid);
    EXPECT_DEVICES("21", "HIP_VISIBLE_DEVICES", "2,2,1,3,0");
}

TEST(hips_list_wins_over_cudas)
{
    EXPECT_DEVICES("2", "HIP_VISIBLE_DEVICES", "2", "CUDA_VISIBLE_DEVICES", "0,1");
}

TEST(indices_pick_among_what_rocr_leaves)
{
    EXPECT_DEVICES("2", "ROCR_VISIBLE_DEVICES", "1,2", "HIP_VISIBLE_DEVICES", "1,2");
    EXPECT_DEVICES("", "ROCR_VISIBLE_DEVICES", "2", "CUDA_VISIBLE_DEVICES", "2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_of_devices_is_read_as_people_type_it),
        cmocka_unit_test(hips_list_wins_over_cudas),
        cmocka_unit_test(indices_pick_among_what_rocr_leaves),
    };
    return cmocka_run_group_tests(tests, count_all, NULL);
}
