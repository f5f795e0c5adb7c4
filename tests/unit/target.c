#include "base/hsa/target.h"

#include "tests/test.h"

static uint32_t fit(const char *code, const char *gpu)
{
    struct target targets[2];
    require(target_parse(text_of(code), &targets[0]) && target_parse(text_of(gpu), &targets[1]));
    return target_fit(&targets[0], &targets[1]);
}

TEST(a_feature_that_is_left_out_matches_any_mode)
{
    const char *gpu = "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-";
    assert_true(fit("gfx90a", gpu) && fit("gfx90a:xnack-", gpu) &&
                fit("amdgcn-amd-amdhsa-gfx90a:sramecc+", gpu));
    assert_false(fit("gfx90a:xnack+", gpu) || fit("gfx90a:sramecc-:xnack-", gpu) ||
                 fit("gfx908", gpu) || fit("gfx90", gpu));
}

TEST(generic_code_covers_gfx942_and_gfx950_only)
{
    assert_true(fit("gfx9-4-generic", "gfx942:xnack-") &&
                fit("gfx9-4-generic:xnack-", "gfx950:xnack-"));
    assert_false(fit("gfx9-4-generic", "gfx90a") || fit("gfx9-generic", "gfx90a") ||
                 fit("gfx9-4-generic:xnack+", "gfx942:xnack-"));
}

TEST(the_closer_fit_wins)
{
    const char *gpu = "gfx942:sramecc+:xnack-";
    assert_true(fit("gfx942:xnack-", gpu) > fit("gfx942", gpu));
    assert_true(fit("gfx942", gpu) > fit("gfx9-4-generic:sramecc+:xnack-", gpu));
}

TEST(what_is_not_a_target_is_refused)
{
    static const char *const ids[] = {"",
                                      "gfx",
                                      "x86_64-unknown-linux",
                                      "spirv64-amd-amdhsa--amdgcnspirv",
                                      "gfx90a:xnack",
                                      "gfx90a:turbo+",
                                      "gfx90a000000000000000000000000000000000"};
    struct target target;
    for (size_t i = 0; i < LENGTH(ids); i++)
        assert_false(target_parse(text_of(ids[i]), &target));
}

TEST(elf_flags_give_the_same_name)
{
    struct target target;
    char name[TARGET_NAME_SIZE];
    target_from_elf_flags(0xe4c, &target);
    target_name(&target, name);
    assert_string_equal(name, "gfx942:sramecc+:xnack-");
    target_from_elf_flags(0x0100055f, &target);
    target_name(&target, name);
    assert_string_equal(name, "gfx9-4-generic");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_feature_that_is_left_out_matches_any_mode),
        cmocka_unit_test(generic_code_covers_gfx942_and_gfx950_only),
        cmocka_unit_test(the_closer_fit_wins),
        cmocka_unit_test(what_is_not_a_target_is_refused),
        cmocka_unit_test(elf_flags_give_the_same_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
