#include "lib/code/msgpack.h"

#include "tests/test.h"

#define READER(literal) \
    msgpack_open((struct bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

TEST(numbers_of_every_width_are_read)
{
    struct msgpack reader = READER(
        "\x7f\xcc\xff\xcd\x01\x02\xce\xff\xff\xff\xff\xcf\0\0\0\0\0\0\0\x09\xd0\x05\xc3\xc2");
    static const uint32_t expected[] = {127, 255, 258, UINT32_MAX, 9, 5, 1, 0};
    for (size_t i = 0; i < LENGTH(expected); i++)
        assert_int_equal(msgpack_number(&reader), expected[i]);
    assert_true(!reader.failed && reader.at == reader.end);
}

TEST(negative_and_oversized_numbers_fail)
{
    struct msgpack readers[] = {READER("\xff"), READER("\xd0\x80"),
                                READER("\xcf\0\0\0\x01\0\0\0\0"), READER("\xa1x"),
                                READER("\xcd\x01")};
    for (size_t i = 0; i < LENGTH(readers); i++) {
        assert_int_equal(msgpack_number(&readers[i]), 0);
        assert_true(readers[i].failed);
    }
}

TEST(a_skip_passes_one_whole_value_and_fails_on_any_part_of_it)
{
    static const char document[] = "\x82\xa1k\xdc\0\x05\xc0\xca\0\0\0\0\xc4\x02xy\xc7\x01\x07z\xd5"
                                   "\x07zz\xd9\x01l\xde\0\x01\xe0\x90";
    for (size_t size = 0; size < sizeof(document); size++) {
        struct msgpack reader = msgpack_open((struct bytes){(const uint8_t *)document, size});
        msgpack_skip(&reader);
        assert_int_equal(reader.failed, size < sizeof(document) - 1);
        assert_ptr_equal(reader.at, reader.end);
    }
}

TEST(nesting_needs_no_stack)
{
    static uint8_t nested[1000000];
    memset(nested, 0x91, sizeof(nested) - 1);
    struct msgpack reader = msgpack_open((struct bytes){nested, sizeof(nested)});
    msgpack_skip(&reader);
    assert_true(!reader.failed && reader.at == reader.end);
}

TEST(a_count_beyond_the_input_fails_at_once)
{
    struct msgpack reader = READER("\xdd\xff\xff\xff\xff\x01");
    assert_int_equal(msgpack_array(&reader), 0);
    assert_true(reader.failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_of_every_width_are_read),
        cmocka_unit_test(negative_and_oversized_numbers_fail),
        cmocka_unit_test(a_skip_passes_one_whole_value_and_fails_on_any_part_of_it),
        cmocka_unit_test(nesting_needs_no_stack),
        cmocka_unit_test(a_count_beyond_the_input_fails_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
