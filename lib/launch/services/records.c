/* Reads what buffered printf wrote. A record is a 32-bit control word; the format, or its hash if
 * it is a literal; and the arguments, as in a hostcall's message. */
#include "lib/code/msgpack.h"
#include "lib/launch/services/printf.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    TO_STANDARD_ERROR = 1,
    HAS_HASH = 2,
    SIZE_SHIFT = 2
};

static bool find_format(struct bytes formats, uint64_t hash, struct text *format)
{
    char prefix[32];
    text_append(&TEXT_BUFFER(prefix), "0:0:%" PRIx64 ",", hash);
    struct msgpack reader = msgpack_open(formats);
    for (uint32_t count = msgpack_array(&reader); count > 0 && !reader.failed; count--) {
        *format = msgpack_text(&reader);
        if (text_take_prefix(format, prefix))
            return true;
    }
    return false;
}

static bool print_record(FILE *out, uint32_t control, struct bytes body, struct bytes formats)
{
    struct text format = {"", 0};
    size_t format_bytes = 0;
    if (control & HAS_HASH) {
        uint64_t hash = 0;
        if (!bytes_read(body, 0, &hash, sizeof(hash)) || !find_format(formats, hash, &format))
            return false;
        body = (struct bytes){body.data + sizeof(hash), body.size - sizeof(hash)};
        format_bytes = align_up(format.length + 1, sizeof(uint64_t));
    }
    size_t count = (format_bytes + body.size) / sizeof(uint64_t);
    uint64_t *words = calloc(count + 1, sizeof(*words));
    if (!words)
        return false;
    memcpy(words, format.start, format.length);
    memcpy((uint8_t *)words + format_bytes, body.data, body.size);
    printf_format(out, words, count);
    free(words);
    return true;
}

bool printf_records(FILE *out, FILE *errors, struct bytes records, struct bytes formats)
{
    bool is_sound = true;
    for (size_t at = 0; is_sound && at < records.size;) {
        uint32_t control = 0;
        struct bytes body;
        is_sound = bytes_read(records, at, &control, sizeof(control)) &&
                   control >> SIZE_SHIFT >= sizeof(control) &&
                   bytes_slice(records, at + sizeof(control),
                               (control >> SIZE_SHIFT) - sizeof(control), &body) &&
                   print_record(control & TO_STANDARD_ERROR ? errors : out, control, body, formats);
        at += control >> SIZE_SHIFT;
    }
    (void)fflush(out);
    return is_sound;
}
