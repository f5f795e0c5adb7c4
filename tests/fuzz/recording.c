/* The input as a recording, or else as the records in a recording's journal, where no checksum
 * keeps the fuzzer from the records' own readers. */
#include "fuzz.h"
#include "tools/replay/print.h"
#include "tools/replay/survey.h"

#include <sys/mman.h>
#include <unistd.h>

static void put(int file, const void *bytes, size_t size)
{
    insist(write(file, bytes, size) == (ssize_t)size);
}

static void put_header(int file, size_t journal_bytes)
{
    size_t end = sizeof(struct recording_header) + journal_bytes;
    struct recording_header header = {.magic = HEADER_MAGIC,
                                      .skipped_bytes = (uint32_t)end - 8,
                                      .version = FORMAT_VERSION,
                                      .journal_offset = sizeof(header),
                                      .progress = progress_of(end, journal_bytes)};
    memcpy(header.signature, FORMAT_SIGNATURE, sizeof(header.signature));
    put(file, &header, sizeof(header));
}

static void check(hipError_t error)
{
    if (error)
        fuzz_take_message();
}

void fuzz_recording(struct bytes input)
{
    const uint32_t magic = HEADER_MAGIC;
    int file = memfd_create("recording", 0);
    if (input.size < sizeof(magic) || memcmp(input.data, &magic, sizeof(magic)) != 0)
        put_header(file, input.size);
    put(file, input.data, input.size);

    struct reader *reader = NULL;
    hipError_t error = reader_create(file, &reader);
    check(error);
    if (!error) {
        struct options options = {.is_json = input.size % 2,
                                  .last_call = UINT64_MAX,
                                  .replacement_count = 1,
                                  .replacements = {{"scale", ""}}};
        struct survey survey;
        FILE *out = fopen("/dev/null", "w");
        insist(out);
        check(survey_take(&survey, reader, &options));
        survey_finish(&survey);
        check(print_list(out, reader, &options));
        reader_rewind(reader);
        check(print_info(out, reader, &options));
        (void)fclose(out);
        reader_destroy(reader);
    }
    close(file);
}
