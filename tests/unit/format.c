#include "lib/launch/services/printf.h"
#include "tests/test.h"

struct message {
    uint64_t words[64];
    size_t count;
};

static void add_string(struct message *message, const char *string)
{
    memcpy(message->words + message->count, string, strlen(string) + 1);
    message->count += strlen(string) / 8 + 1;
}

static void check_message(const struct message *message, const char *expected)
{
    char actual[256] = "";
    FILE *out = fmemopen(actual, sizeof(actual), "w");
    require(out);
    printf_format(out, message->words, message->count);
    require(fclose(out) == 0);
    assert_string_equal(actual, expected);
}

static void check(const char *expected, const char *format, size_t count, const uint64_t *words)
{
    struct message message = {0};
    add_string(&message, format);
    for (size_t i = 0; i < count; i++)
        message.words[message.count++] = words[i];
    check_message(&message, expected);
}

#define CHECK(expected, format, ...) \
    check(expected, format, LENGTH(((uint64_t[]){__VA_ARGS__})), (uint64_t[]){__VA_ARGS__})

TEST(integers_take_the_width_of_their_length_modifier)
{
    CHECK("-1 4294967295 4294967295 -1 255 ffff", "%d %u %ld %hhd %hhu %hx", UINT32_MAX, UINT64_MAX,
          UINT32_MAX, 0xff, 0x1ff, UINT64_MAX);
    CHECK("18446744073709551615 -2", "%zu %lli", UINT64_MAX, (uint64_t)-2);
}

TEST(flags_widths_and_precisions_apply)
{
    const uint64_t one_and_a_half = UINT64_C(0x3ff8000000000000);
    CHECK("00042|+7  |0x1f| 1.50|1.5e+00|  x|0x10|100%", "%05d|%-+4d|%#x|%5.2f|%.1e|%3c|%p|100%%",
          42, 7, 31, one_and_a_half, one_and_a_half, 'x', 16);
    CHECK("9  |  009", "%*d|%*.*d", (uint32_t)-3, 9, 5, 3, 9);
}

TEST(strings_are_text_and_never_formats)
{
    struct message message = {0};
    add_string(&message, "[%s][%-4.2s][%s]%d");
    add_string(&message, "%n%s%s%d");
    add_string(&message, "abc");
    add_string(&message, "");
    message.words[message.count++] = 5;
    check_message(&message, "[%n%s%s%d][ab  ][]5");
}

TEST(what_cannot_be_printed_is_left_as_it_stands)
{
    CHECK("1 %d %s %y %", "%d %d %s %y %", 1);
    CHECK("a2", "a%n%d", 0x1000, 2);
    CHECK("%99999999999d", "%99999999999d", 1);
    /* A string with no end. */
    CHECK("%s", "%s", UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_take_the_width_of_their_length_modifier),
        cmocka_unit_test(flags_widths_and_precisions_apply),
        cmocka_unit_test(strings_are_text_and_never_formats),
        cmocka_unit_test(what_cannot_be_printed_is_left_as_it_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
