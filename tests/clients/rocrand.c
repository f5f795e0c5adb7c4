/* The system's prebuilt rocRAND against Philox4x32-10, as Salmon, Moraes, Dror and Shaw define it
 * in "Parallel random numbers: as easy as 1, 2, 3" (2011). */
#include "tests/api/support.h"

/* Its header is C++ in some releases, so the few calls are declared here. Zero is success. */
int rocrand_create_generator(void **generator, int type);
int rocrand_set_seed(void *generator, unsigned long long seed);
int rocrand_set_stream(void *generator, hipStream_t stream);
int rocrand_generate(void *generator, uint32_t *out, size_t count);
int rocrand_destroy_generator(void *generator);

enum {
    PHILOX4_32_10 = 404,
    EXIT_SKIPPED = 77
};

static void philox(uint32_t words[4], uint64_t seed)
{
    uint32_t key[2] = {(uint32_t)seed, (uint32_t)(seed >> 32)};
    for (uint32_t round = 0; round < 10; round++) {
        uint64_t first = UINT64_C(0xd2511f53) * words[0];
        uint64_t second = UINT64_C(0xcd9e8d57) * words[2];
        words[0] = (uint32_t)(second >> 32) ^ words[1] ^ key[0];
        words[1] = (uint32_t)second;
        words[2] = (uint32_t)(first >> 32) ^ words[3] ^ key[1];
        words[3] = (uint32_t)first;
        key[0] += 0x9e3779b9;
        key[1] += 0xbb67ae85;
    }
}

TEST(the_reference_gives_the_published_known_answers)
{
    uint32_t zeros[4] = {0};
    uint32_t digits_of_pi[4] = {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344};
    const uint32_t answers[2][4] = {{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
                                    {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}};
    philox(zeros, 0);
    philox(digits_of_pi, UINT64_C(0x299f31d0a4093822));
    assert_memory_equal(zeros, answers[0], sizeof(zeros));
    assert_memory_equal(digits_of_pi, answers[1], sizeof(zeros));
}

TEST(rocrand_generates_philox)
{
    const uint64_t seed = UINT64_C(0x0123456789abcdef);
    const size_t count = 400000;
    uint32_t *device = device_alloc(count * sizeof(uint32_t));
    uint32_t *host = heap_alloc(count * sizeof(uint32_t));
    hipStream_t stream = new_stream(hipStreamDefault);
    void *generator = NULL;
    assert_int_equal(rocrand_create_generator(&generator, PHILOX4_32_10), 0);
    assert_int_equal(rocrand_set_seed(generator, seed), 0);
    assert_int_equal(rocrand_set_stream(generator, stream), 0);
    int status = rocrand_generate(generator, device, count);
    if (status != 0 && strstr(last_message(), "no code for this GPU")) {
        print_message("skipped: this build of rocRAND has no code for the GPU\n");
        exit(EXIT_SKIPPED);
    }
    assert_int_equal(status, 0);
    OK(hipMemcpy(host, device, count * sizeof(uint32_t), hipMemcpyDeviceToHost));

    for (size_t counter = 0; counter < count / 4; counter++) {
        uint32_t expected[4] = {(uint32_t)counter};
        philox(expected, seed);
        assert_memory_equal(host + 4 * counter, expected, sizeof(expected));
    }
    assert_int_equal(rocrand_destroy_generator(generator), 0);
    OK(hipStreamDestroy(stream));
    OK(hipFree(device));
    free(host);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_gives_the_published_known_answers),
        cmocka_unit_test(rocrand_generates_philox),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
