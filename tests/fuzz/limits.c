/* Files that ask for much are refused at once, with the reason, in a process with little memory. */
#include "aql/blit.h"
#include "base/log.h"
#include "lib/code/decompressor.h"
#include "lib/code/image.h"
#include "lib/code/metadata.h"
#include "tests/bundles.h"
#include "tests/test.h"

#include <elf.h>
#include <sys/resource.h>
#include <zstd.h>

#define MEMORY_CAP (192 * MIB)

/* In a compressed bundle of version 3, and in the first entry of a plain one. */
enum {
    CLAIMED_SIZE_AT = 16,
    COMPRESSED_DATA_AT = 32,
    ENTRY_SIZE_AT = 40,
};

static struct blob real_code(size_t room)
{
    struct blob code = {calloc(1, blit_images[0].size + room), blit_images[0].size};
    require(code.data);
    memcpy(code.data, blit_images[0].data, code.size);
    return code;
}

static void expect_load(struct blob image, hipError_t expected, const char *reason)
{
    struct target gpu;
    struct selection selection;
    struct kernel_index index = {0};
    require(target_parse(text_of(blit_images[0].processor), &gpu));
    hipError_t error = image_select((struct bytes){image.data, image.size}, &gpu, &selection);
    if (!error)
        error = kernel_index_init(&index, &selection.object);
    kernel_index_finish(&index);
    selection_finish(&selection);
    free(image.data);
    if (error != expected || (error && !strstr(failure_message(), reason)))
        fail_msg("error %d, \"%s\"", error, failure_message());
}

static void set_number(struct blob blob, size_t offset, uint64_t number)
{
    memcpy(blob.data + offset, &number, sizeof(number));
}

/* Takes `code`. */
static struct blob compress_claiming(struct blob code, uint64_t code_size, uint64_t bundle_size)
{
    char id[64];
    text_append(&TEXT_BUFFER(id), "hip-amdgcn-amd-amdhsa--%s", blit_images[0].processor);
    struct blob bundle = blob_bundle(1, (const char *[]){id}, &code);
    set_number(bundle, ENTRY_SIZE_AT, code_size);
    struct blob compressed = blob_compress(bundle, 3, COMPRESSION_ZSTD);
    set_number(compressed, CLAIMED_SIZE_AT, bundle_size);
    free(bundle.data);
    free(code.data);
    return compressed;
}

TEST(a_size_past_a_limit_is_refused_with_the_limit)
{
    expect_load(compress_claiming(real_code(0), MIB, DECOMPRESSED_LIMIT + 1), hipErrorInvalidImage,
                "the limit is 17179869184");
    expect_load(compress_claiming(real_code(0), CODE_OBJECT_LIMIT + 1, DECOMPRESSED_LIMIT),
                hipErrorInvalidImage, "the limit is 2147483648");
}

TEST(a_false_size_within_the_limits_takes_no_memory)
{
    expect_load(compress_claiming(real_code(0), CODE_OBJECT_LIMIT, DECOMPRESSED_LIMIT),
                hipErrorInvalidImage, "truncated");
}

TEST(code_of_many_pieces_is_decompressed_whole)
{
    enum {
        GAP = 5 << 20
    };
    struct blob code = real_code(GAP);
    Elf64_Ehdr *header = (Elf64_Ehdr *)code.data;
    memcpy(code.data + header->e_shoff + GAP, code.data + header->e_shoff,
           header->e_shnum * sizeof(Elf64_Shdr));
    header->e_shoff += GAP;
    code.size += GAP;
    expect_load(compress_claiming(code, code.size, GIB), hipSuccess, "");
}

/* zstd reads frames one after another. */
static struct blob with_zeros(struct blob image, size_t mebibytes)
{
    uint8_t frame[256];
    void *zeros = calloc(1, MIB);
    size_t size = ZSTD_compress(frame, sizeof(frame), zeros, MIB, 1);
    free(zeros);
    uint8_t *grown = realloc(image.data, image.size + mebibytes * sizeof(frame));
    require(grown && !ZSTD_isError(size));
    for (size_t i = 0; i < mebibytes; i++, image.size += size)
        memcpy(grown + image.size, frame, size);
    image.data = grown;
    set_number(image, 8, image.size);
    return image;
}

TEST(a_bomb_is_refused_at_its_start_or_when_memory_ends)
{
    struct blob no_code = {calloc(1, 8), 8};
    expect_load(with_zeros(compress_claiming(no_code, GIB, 2 * GIB), 1024), hipErrorInvalidImage,
                "neither a code object");
    expect_load(with_zeros(compress_claiming(real_code(0), GIB, 2 * GIB), 1024),
                hipErrorOutOfMemory, "out of memory for its 1073741824 bytes");
}

TEST(a_window_wider_than_its_bundle_is_refused)
{
    /* A frame with no stated size, and a window of 1 GiB. */
    static const uint8_t frame[] = {0x28, 0xb5, 0x2f, 0xfd, 0, 20 << 3};
    for (size_t size = MIB; size <= GIB; size *= 1024) {
        struct blob image = compress_claiming(real_code(0), KIB, size);
        memcpy(image.data + COMPRESSED_DATA_AT, frame, sizeof(frame));
        expect_load(image, size == MIB ? hipErrorInvalidImage : hipErrorOutOfMemory, "memory");
    }
}

/* Real code whose only note is `start`, and then `count` times `item`. */
static struct blob with_metadata(const char *start, const char *item, size_t count)
{
    struct {
        Elf64_Nhdr header;
        char owner[8];
    } note = {{7, (uint32_t)(strlen(start) + count * strlen(item)), 32}, "AMDGPU"};
    size_t size = sizeof(note) + note.header.n_descsz;
    struct blob code = real_code(size + 1);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)code.data;
    Elf64_Phdr *segment = (Elf64_Phdr *)(code.data + header->e_phoff);
    while (segment->p_type != PT_NOTE)
        segment++;
    segment->p_offset = code.size;
    segment->p_filesz = size;
    char *end = stpcpy(mempcpy(code.data + code.size, &note, sizeof(note)), start);
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, item);
    code.size += size;
    return code;
}

TEST(nesting_has_no_limit_and_takes_no_memory)
{
    enum {
        DEPTH = 4000000
    };
    expect_load(with_metadata("\x81\xa1x", "\x91", DEPTH), hipErrorInvalidImage, "malformed");
    struct blob code = with_metadata("\x81\xa1x", "\x91", DEPTH);
    code.data[code.size - 1] = 0;
    expect_load(code, hipSuccess, "");
}

TEST(too_many_kernels_are_refused_with_the_limit)
{
    expect_load(with_metadata("\x81\256amdhsa.kernels\xdd\x01\x01\x01\x01",
                              "\x81\xa5.name\xa9nine-char", KERNEL_LIMIT + 1),
                hipErrorInvalidImage, "more than 1048576 kernels");
}

enum {
    COPIES = 1000
};

TEST(tables_that_cover_the_same_bytes_again_are_refused)
{
    struct blob code = real_code(COPIES * sizeof(Elf64_Shdr));
    Elf64_Ehdr *header = (Elf64_Ehdr *)code.data;
    Elf64_Shdr *sections = (Elf64_Shdr *)(code.data + header->e_shoff);
    const Elf64_Shdr *symbols = sections;
    while (symbols->sh_type != SHT_DYNSYM)
        symbols++;
    for (size_t i = 0; i < COPIES; i++, code.size += sizeof(*symbols))
        sections[header->e_shnum++] = *symbols;
    expect_load(code, hipErrorInvalidImage, "symbol table");

    code = real_code(COPIES * sizeof(Elf64_Phdr));
    header = (Elf64_Ehdr *)code.data;
    const Elf64_Phdr *notes = (const Elf64_Phdr *)(code.data + header->e_phoff);
    while (notes->p_type != PT_NOTE)
        notes++;
    header->e_phoff = code.size;
    header->e_phnum = COPIES;
    for (size_t i = 0; i < COPIES; i++, code.size += sizeof(*notes))
        memcpy(code.data + code.size, notes, sizeof(*notes));
    expect_load(code, hipErrorInvalidImage, "segment table");
}

int main(void)
{
    require(setrlimit(RLIMIT_AS, &(struct rlimit){MEMORY_CAP, MEMORY_CAP}) == 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_size_past_a_limit_is_refused_with_the_limit),
        cmocka_unit_test(a_false_size_within_the_limits_takes_no_memory),
        cmocka_unit_test(code_of_many_pieces_is_decompressed_whole),
        cmocka_unit_test(a_bomb_is_refused_at_its_start_or_when_memory_ends),
        cmocka_unit_test(a_window_wider_than_its_bundle_is_refused),
        cmocka_unit_test(nesting_has_no_limit_and_takes_no_memory),
        cmocka_unit_test(too_many_kernels_are_refused_with_the_limit),
        cmocka_unit_test(tables_that_cover_the_same_bytes_again_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
