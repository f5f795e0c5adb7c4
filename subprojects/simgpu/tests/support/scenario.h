/*
 * Runs raw-HSA programs, each in a process of its own, because simgpu reads its settings once and
 * some programs end badly on purpose. The test process itself never opens the GPU.
 */
#ifndef SIMGPU_TESTS_SCENARIO_H
#define SIMGPU_TESTS_SCENARIO_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define TEST(name) static void name(void **state __attribute__((unused)))

/* Inside a scenario, where cmocka's assertions cannot be used. */
#define REQUIRE(condition) ((condition) ? (void)0 : scenario_fail(__FILE__, __LINE__, #condition))
_Noreturn void scenario_fail(const char *file, int line, const char *condition);
_Noreturn void scenario_skip(void);
void wait_for_success(pid_t child);

typedef void scenario_fn(int variant);
#define ANY_VARIANT int variant __attribute__((unused))

/* The variants of a scenario that has a mistake and its correction. */
enum {
    CORRECT,
    BROKEN,
};

struct outcome {
    int status;         /* the exit status, or 128 plus the signal */
    char output[16384]; /* stderr */
    char reports[16384];
};

/* `environment` is NAME=VALUE pairs with spaces between. The result lasts until the next run. */
const struct outcome *scenario_run(scenario_fn *scenario, int variant, const char *environment);

/* The scenario succeeds with no report. */
void expect_clean(scenario_fn *scenario, int variant, const char *environment);

/* It is clean on seeds 0 to 3, which have every policy among them. */
void expect_clean_on_seeds(scenario_fn *scenario, int variant, const char *environment);

/* It ends with `status`, and its reports hold `pattern`, in which * stands for any text. */
void expect_report(scenario_fn *scenario, int variant, const char *environment, int status,
                   const char *pattern);

void assert_matches(const char *text, const char *pattern);

static inline unsigned random_below(uint64_t *state, unsigned limit)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (unsigned)(*state >> 33) % limit;
}

#endif
