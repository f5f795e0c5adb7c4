/* The reader of buffered printf's records, with no device. */
#include "lib/launch/services/printf.h"
#include "tests/test.h"

enum {
    TO_STANDARD_ERROR = 1,
    HAS_HASH = 2
};

static const struct __attribute__((packed)) {
    struct __attribute__((packed)) {
        uint32_t control;
        uint64_t hash;
        uint64_t argument;
    } literal;
    struct __attribute__((packed)) {
        uint32_t control;
        char format[8];
        uint64_t argument;
    } computed;
} records = {{20 << 2 | HAS_HASH, 0xab, 1}, {20 << 2 | TO_STANDARD_ERROR, "<%d>", 2}};

/* The first hash begins like the second, whose format fills a word. */
static const char formats[] = "\x92\2510:0:abc,x\2570:0:ab,one, %d!";

static void check(const void *data, size_t size, bool is_sound, const char *out, const char *errors)
{
    char texts[2][32] = {""};
    FILE *files[2] = {fmemopen(texts[0], 32, "w"), fmemopen(texts[1], 32, "w")};
    require(files[0] && files[1]);
    bool result = printf_records(files[0], files[1], (struct bytes){data, size},
                                 (struct bytes){(const uint8_t *)formats, strlen(formats)});
    require((fclose(files[0]) | fclose(files[1])) == 0);
    assert_int_equal(result, is_sound);
    assert_string_equal(texts[0], out);
    assert_string_equal(texts[1], errors);
}

TEST(a_format_is_found_by_its_hash_or_travels_in_the_record)
{
    check(&records, sizeof(records), true, "one, 1!", "<2>");
}

TEST(damage_stops_the_output_after_the_last_whole_record)
{
    for (size_t size = 1; size < sizeof(records); size++)
        check(&records, size, size == sizeof(records.literal),
              size < sizeof(records.literal) ? "" : "one, 1!", "");
    check((uint32_t[]){0}, 4, false, "", "");
    check((uint32_t[]){4 << 2 | HAS_HASH}, 4, false, "", "");
    check((uint32_t[]){12 << 2 | HAS_HASH, 0xa, 0}, 12, false, "", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_format_is_found_by_its_hash_or_travels_in_the_record),
        cmocka_unit_test(damage_stops_the_output_after_the_last_whole_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
