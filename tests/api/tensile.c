/* Its argument is the code object built from tensile.s. */
#include "support.h"

#include <stdio.h>

static const char *file;

TEST(an_object_with_a_note_for_each_kernel_loads_and_pays_only_for_what_is_launched)
{
    uint32_t *word = device_alloc(sizeof(*word));
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    OK(hipModuleLoad(&module, file));
    const uint32_t numbers[] = {0, 764, 1528, 2293};
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        uint32_t number = numbers[i];
        char name[16];
        (void)snprintf(name, sizeof(name), "store_%u", number);
        OK(hipModuleGetFunction(&function, module, name));
        OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL,
                                 (void *[]){&word, &(uint32_t){5000}}, NULL));
        assert_int_equal(read_word(word), 5000 + number);
    }
    EXPECT(hipErrorInvalidValue, hipModuleGetFunction(&function, module, "store_9999"));
    assert_contains(last_message(), "its arguments take 16777216 bytes");
    OK(hipModuleUnload(module));
    OK(hipFree(word));
}

int main(int count, char **arguments)
{
    require(count == 2);
    file = arguments[1];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            an_object_with_a_note_for_each_kernel_loads_and_pays_only_for_what_is_launched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
