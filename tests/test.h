/* cmocka, with the headers that it needs before it. */
#ifndef TESTS_TEST_H
#define TESTS_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The runtime has a macro of the same name as one of cmocka's. Include this header last. */
#undef fail
#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

static inline _Noreturn void test_give_up(const char *file, int line, const char *subject,
                                          const char *complaint)
{
    print_error("%s:%d: \"%s\" %s\n", file, line, subject, complaint);
    fail();
    abort();
}

/* Unlike cmocka's own assertions, the static analyser knows that this one does not return. */
#define require(condition) \
    ((condition) ? (void)0 : test_give_up(__FILE__, __LINE__, #condition, "is false"))

#define assert_contains(text, part) \
    (strstr(text, part) ? (void)0 : test_give_up(__FILE__, __LINE__, text, "lacks " #part))

#endif
