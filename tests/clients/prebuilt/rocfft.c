/* The system's prebuilt rocFFT, which compiles its kernels at run time, against the definition of
 * the discrete Fourier transform. */
#include "tests/api/support.h"

#include <complex.h>
#include <dlfcn.h>
#include <hip/hiprtc.h>
#include <math.h>
#include <rocfft/rocfft.h>
#include <stdatomic.h>

#define FFT(call) assert_int_equal(call, rocfft_status_success)

enum {
    POINTS = 240,
    BATCH = 3
};

static _Atomic uint32_t compilations;

/* Stands between rocFFT and the compiler, to see that no cache answered instead. */
hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, const char **options)
{
    __typeof__(hiprtcCompileProgram) *next = dlsym(RTLD_NEXT, "hiprtcCompileProgram");
    compilations++;
    return next(program, count, options);
}

static double complex coefficient(const double complex *signal, uint32_t frequency)
{
    double complex sum = 0;
    for (uint32_t i = 0; i < POINTS; i++)
        sum += signal[i] * cexp(-2 * M_PI * I * (i * frequency % POINTS) / (double)POINTS);
    return sum;
}

TEST(a_forward_transform_is_compiled_and_right)
{
    static double complex signals[BATCH][POINTS];
    static double complex spectra[BATCH][POINTS];
    uint64_t seed = 1;
    for (uint32_t i = 0; i < BATCH * POINTS; i++) {
        double real = random_below(&seed, 100);
        double imaginary = random_below(&seed, 100);
        signals[i / POINTS][i % POINTS] = real + I * imaginary;
    }
    void *device = device_alloc(sizeof(signals));
    OK(hipMemcpy(device, signals, sizeof(signals), hipMemcpyHostToDevice));

    rocfft_plan plan = NULL;
    FFT(rocfft_setup());
    FFT(rocfft_plan_create(&plan, rocfft_placement_inplace, rocfft_transform_type_complex_forward,
                           rocfft_precision_double, 1, &(size_t){POINTS}, BATCH, NULL));
    FFT(rocfft_execute(plan, &device, NULL, NULL));
    OK(hipMemcpy(spectra, device, sizeof(spectra), hipMemcpyDeviceToHost));
    FFT(rocfft_plan_destroy(plan));
    FFT(rocfft_cleanup());
    OK(hipFree(device));

    assert_true(compilations > 0);
    for (uint32_t i = 0; i < BATCH * POINTS; i++) {
        double complex expected = coefficient(signals[i / POINTS], i % POINTS);
        assert_true(cabs(spectra[i / POINTS][i % POINTS] - expected) < 1e-9);
    }
}

int main(void)
{
    setenv("ROCFFT_RTC_CACHE_READ_DISABLE", "1", 1);
    setenv("ROCFFT_RTC_CACHE_WRITE_DISABLE", "1", 1);
    setenv("ROCFFT_RTC_CACHE_PATH", ":memory:", 1);
    /* In this process, and not in a helper. */
    setenv("ROCFFT_RTC_PROCESS", "0", 1);
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_forward_transform_is_compiled_and_right)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
