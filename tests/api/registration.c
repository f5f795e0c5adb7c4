/* What a library's constructor registers when the library is loaded after the runtime has started.
 * usage: registration MODULE MANAGED_MODULE */
#include "lib/abi/compiler_calls.h"
#include "support.h"
#include "tests/bundles.h"

static struct blob plain;
static struct blob managed;

static void register_kernel(void **binary, const void *stub, const char *name)
{
    __hipRegisterFunction(binary, stub, name, name, 0, NULL, NULL, NULL, NULL, NULL);
}

KERNEL_TEST(a_late_binarys_kernel_reads_its_variable_and_textures_do_no_harm)
{
    static char stub;
    static uint32_t shadows[3];
    const struct binary_wrapper wrapper = BUNDLE_WRAPPER(plain.data);
    uint32_t *out = device_alloc(sizeof(*out));
    void **binary = __hipRegisterFatBinary(&wrapper);
    register_kernel(binary, &stub, "combine");
    __hipRegisterVar(binary, &shadows[0], "offset", "offset", 0, sizeof(shadows[0]), 0, 0);
    __hipRegisterTexture(binary, &shadows[1], "texture", "texture", 1, 0, 0);
    __hipRegisterSurface(binary, &shadows[2], "surface", "surface", 1, 0);
    OK(hipPeekAtLastError());

    OK(hipMemcpyToSymbol(&shadows[0], &(uint32_t){30}, sizeof(uint32_t), 0, hipMemcpyHostToDevice));
    OK(hipLaunchKernel(&stub, DIM(1), DIM(1), (void *[]){&out, &(uint8_t){4}, &(uint64_t){0}}, 0,
                       NULL));
    assert_int_equal(read_word(out), 34);
    __hipUnregisterFatBinary(binary);
    OK(hipFree(out));
}

KERNEL_TEST(a_late_binarys_managed_variable_is_shared_with_its_kernel)
{
    static char stub;
    static uint32_t initial[2] = {40, 2};
    static void *tally;
    const struct binary_wrapper wrapper = BUNDLE_WRAPPER(managed.data);
    void **binary = __hipRegisterFatBinary(&wrapper);
    register_kernel(binary, &stub, "add_up_tally");
    __hipRegisterManagedVar(binary, &tally, initial, "tally", sizeof(initial), sizeof(initial[0]));
    require(tally != NULL);

    OK(hipLaunchKernel(&stub, DIM(1), DIM(1), NULL, 0, NULL));
    OK(hipDeviceSynchronize());
    assert_int_equal(*(const uint32_t *)tally, 42);
    __hipUnregisterFatBinary(binary);
}

int main(int count, char **arguments)
{
    require(count == 3);
    plain = blob_read(arguments[1]);
    managed = blob_read(arguments[2]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_late_binarys_kernel_reads_its_variable_and_textures_do_no_harm),
        cmocka_unit_test(a_late_binarys_managed_variable_is_shared_with_its_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
