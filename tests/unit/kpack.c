/* The search for kpack archives, and their format. The copy kernels serve as real code objects,
 * with a letter in the padding of the ELF header to tell them apart. */
#include "lib/code/kpack.h"

#include "aql/blit.h"
#include "base/log.h"
#include "lib/code/kpack_archive.h"
#include "tests/kpacks.h"
#include "tests/random.h"
#include "tests/test.h"

#include <elf.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define GPU "gfx942:sramecc+:xnack-"
#define KEY "lib/a.so#0"

enum {
    CANNOT_RUN = 77,
    REFUSED = '-',
    DATA_AT = 64,
};

static struct blob real_code;
static char folder[PATH_MAX];

static int enter_new_folder(void **state)
{
    (void)state;
    char name[] = "/tmp/kpack.XXXXXX";
    return !mkdtemp(name) || !realpath(name, folder) || chdir(folder) || mkdir("lib", 0700);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *where)
{
    (void)status, (void)type, (void)where;
    return remove(path);
}

static int remove_folder(void **state)
{
    (void)state;
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static struct blob lettered(char letter)
{
    struct blob code = {0};
    blob_append(&code, real_code.data, real_code.size);
    code.data[EI_PAD] = (uint8_t)letter;
    return code;
}

static struct blob archive_of(const char *key, const char *target, char letter, bool is_compressed)
{
    struct kpack_item item = {key, target, lettered(letter)};
    struct blob archive = blob_kpack(1, &item, is_compressed);
    free(item.code.data);
    return archive;
}

static void write_and_free(const char *path, struct blob blob)
{
    blob_write(path, blob);
    free(blob.data);
}

static void write_archive(const char *path, const char *target, char letter)
{
    write_and_free(path, archive_of(KEY, target, letter, true));
}

/* The letter of the code that the marker leads to. */
static int select_by(struct bytes marker, uint32_t index)
{
    struct target gpu;
    struct selection selection;
    require(target_parse(text_of(GPU), &gpu));
    hipError_t error = kpack_select(marker, index, &gpu, &selection);
    if (error) {
        assert_int_equal(error, hipErrorInvalidImage);
        return REFUSED;
    }
    int letter = selection.object.elf.data[EI_PAD];
    assert_int_equal(selection.object.elf.size, real_code.size);
    assert_memory_equal(selection.object.elf.data + EI_NIDENT, real_code.data + EI_NIDENT,
                        real_code.size - EI_NIDENT);
    selection_finish(&selection);
    return letter;
}

/* The marker is mapped from lib/a.so, through a link in another folder. */
static int search_paths(uint32_t index, size_t count, const char *const *paths)
{
    struct blob marker = blob_marker("lib/a.so", count, paths);
    write_and_free("lib/a.so", marker);
    require(symlink("lib/a.so", "link.so") == 0);
    int file = open("link.so", O_RDONLY);
    uint8_t *mapped = mmap(NULL, marker.size, PROT_READ, MAP_PRIVATE, file, 0);
    require(mapped != MAP_FAILED && close(file) == 0 && unlink("link.so") == 0);
    int letter = select_by((struct bytes){mapped, BYTES_UNSIZED}, index);
    munmap(mapped, marker.size);
    return letter;
}

#define SEARCH(...) \
    search_paths(0, LENGTH(((const char *[]){__VA_ARGS__})), (const char *[]){__VA_ARGS__})

TEST(each_index_and_target_has_its_own_code_in_either_scheme)
{
    struct kpack_item items[] = {
        {KEY, "gfx90a", lettered('x')},           {KEY, "gfx942", lettered('a')},
        {"lib/a.so#10", "gfx942", lettered('c')}, {"lib/a.so#1", "gfx942:xnack+", lettered('y')},
        {"lib/a.so#1", "gfx942", lettered('b')},
    };
    const char *const paths[] = {"../a.kpack"};
    for (int is_compressed = 0; is_compressed <= 1; is_compressed++) {
        write_and_free("a.kpack", blob_kpack(LENGTH(items), items, is_compressed));
        assert_int_equal(search_paths(0, 1, paths), 'a');
        assert_int_equal(search_paths(1, 1, paths), 'b');
        assert_int_equal(search_paths(10, 1, paths), 'c');
        assert_int_equal(search_paths(2, 1, paths), REFUSED);
    }
    for (size_t i = 0; i < LENGTH(items); i++)
        free(items[i].code.data);
}

TEST(a_pattern_tries_the_targets_from_the_closest_to_the_generic)
{
    const char *const targets[] = {
        GPU,      "gfx942:sramecc+",       "gfx942:xnack-",
        "gfx942", "gfx9-4-generic:xnack-", "gfx9-4-generic",
    };
    write_archive("lib/a_gfx942:xnack+.kpack", "gfx942:xnack+", 'x');
    assert_int_equal(SEARCH("a_@GFXARCH@.kpack"), REFUSED);
    for (size_t i = LENGTH(targets); i-- > 0;) {
        char path[PATH_MAX];
        text_append(&TEXT_BUFFER(path), "lib/a_%s.kpack", targets[i]);
        write_archive(path, targets[i], (char)('a' + i));
        assert_int_equal(SEARCH("a_@GFXARCH@.kpack"), 'a' + i);
    }
}

TEST(a_closer_target_wins_and_then_an_earlier_path)
{
    char absolute[PATH_MAX + 8];
    text_append(&TEXT_BUFFER(absolute), "%s/lib/two", folder);
    write_archive("lib/one", "gfx942", '1');
    write_archive("lib/two", "gfx942", '2');
    write_archive("lib/close", "gfx942:xnack-", 'c');
    assert_int_equal(SEARCH("one", "two"), '1');
    assert_int_equal(SEARCH(absolute, "one"), '2');
    assert_int_equal(SEARCH("one", "close"), 'c');
}

TEST(an_archive_that_does_not_serve_is_passed_over_and_named_with_the_reason)
{
    struct blob unlisted = archive_of(KEY, "gfx942", 'x', true);
    ((char *)memmem(unlisted.data, unlisted.size, "gfx_arches", 10))[20] = 'X';
    write_and_free("lib/unlisted", unlisted);
    struct blob damaged = archive_of(KEY, GPU, 'x', true);
    damaged.data[DATA_AT + 8] ^= 1;
    write_and_free("lib/damaged", damaged);
    write_and_free("lib/other", archive_of("lib/b.so#0", GPU, 'x', true));
    require(mkfifo("lib/fifo", 0600) == 0);
    write_archive("lib/good", "gfx942", 'g');

    assert_int_equal(SEARCH("unlisted", "damaged", "other", "fifo", "a.so", "none", "good"), 'g');
    assert_int_equal(SEARCH("unlisted", "damaged", "fifo", "a.so", "../k_@GFXARCH@"), REFUSED);
    assert_contains(failure_message(), "no kpack archive has " KEY " for " GPU);
    assert_contains(failure_message(), "/lib/unlisted (it has no such entry)");
    assert_contains(failure_message(), "/lib/damaged (its code");
    assert_contains(failure_message(), "/lib/fifo (it is not a regular file)");
    assert_contains(failure_message(), "/lib/a.so (it is not a kpack archive)");
    assert_contains(failure_message(), "/lib/../k_gfx942 (No such file or directory)");
}

/* Settings are read once, so each search with others is made by a new process. */
static int search_with(char *const *environment)
{
    pid_t child = fork();
    if (child == 0) {
        execve("/proc/self/exe", (char *[]){"kpack", "search", NULL}, environment);
        _exit(EXIT_FAILURE);
    }
    int status = 0;
    require(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

#define SEARCH_WITH(...) search_with((char *[]){__VA_ARGS__, NULL})

TEST(variables_replace_precede_or_forbid_the_markers_paths)
{
    write_archive("lib/own", "gfx942", 'o');
    write_archive("first", "gfx942", 'f');
    write_archive("second", "gfx942", 's');
    write_archive("k_gfx942", "gfx942", 'x');
    assert_int_equal(SEARCH_WITH("ROCM_KPACK_PATH=", "ROCM_KPACK_DISABLE=0"), 'o');
    assert_int_equal(SEARCH_WITH("ROCM_KPACK_PATH=none::second:first"), 's');
    assert_int_equal(SEARCH_WITH("ROCM_KPACK_PATH= \"none: first\"\r"), 'f');
    assert_int_equal(SEARCH_WITH("ROCM_KPACK_PATH=k_@GFXARCH@"), REFUSED);
    assert_int_equal(SEARCH_WITH("ROCM_KPACK_PATH_PREFIX=first"), 'f');
    assert_int_equal(SEARCH_WITH("ROCM_KPACK_PATH_PREFIX=none"), 'o');
    assert_int_equal(SEARCH_WITH("ROCM_KPACK_PATH_PREFIX=first", "ROCM_KPACK_PATH=second"), 's');
    assert_int_equal(SEARCH_WITH("ROCM_KPACK_DISABLE=1"), REFUSED);
}

static uint64_t bytes_read_so_far(void)
{
    char line[64];
    FILE *file = fopen("/proc/self/io", "re");
    if (!file) {
        skip();
        abort();
    }
    require(fgets(line, sizeof(line), file) && fclose(file) == 0);
    return strtoull(line + strlen("rchar:"), NULL, 10);
}

TEST(only_the_table_and_the_one_code_object_are_read)
{
    struct blob noise = {malloc(8 * MIB), 8 * MIB};
    require(noise.data);
    random_fill(&(uint64_t){1}, noise.data, noise.size);
    struct kpack_item items[] = {{"before#0", "gfx942", noise},
                                 {KEY, "gfx942", lettered('a')},
                                 {"after#0", "gfx942", noise}};
    for (int is_compressed = 0; is_compressed <= 1; is_compressed++) {
        write_and_free("lib/large", blob_kpack(LENGTH(items), items, is_compressed));
        uint64_t before = bytes_read_so_far();
        assert_int_equal(SEARCH("large"), 'a');
        assert_true(bytes_read_so_far() - before < MIB);
    }
    free(items[1].code.data);
    free(noise.data);
}

static void expect_refusal(struct blob archive, const char *reason)
{
    write_and_free("lib/bad", archive);
    assert_int_equal(SEARCH("bad"), REFUSED);
    if (!strstr(failure_message(), reason))
        fail_msg("\"%s\" lacks \"%s\"", failure_message(), reason);
}

static struct blob claiming(bool is_compressed, const char *key, uint64_t number)
{
    struct blob archive = archive_of(KEY, "gfx942", 'a', is_compressed);
    kpack_set_number(archive, key, number);
    return archive;
}

static struct blob with_word(size_t offset, uint32_t word)
{
    struct blob archive = archive_of(KEY, "gfx942", 'a', true);
    memcpy(archive.data + offset, &word, sizeof(word));
    return archive;
}

TEST(a_false_claim_is_refused_with_the_reason)
{
    for (int is_compressed = 0; is_compressed <= 1; is_compressed++) {
        expect_refusal(claiming(is_compressed, "ordinal", 1), "malformed");
        expect_refusal(claiming(is_compressed, "original_size", real_code.size - 1), "is not the");
        expect_refusal(claiming(is_compressed, "original_size", GIB), "is not the 1073741824");
        expect_refusal(claiming(is_compressed, "original_size", CODE_OBJECT_LIMIT + 1),
                       "the limit is 2147483648");
    }
    expect_refusal(claiming(false, "offset", UINT64_MAX), "truncated");
    expect_refusal(claiming(true, "zstd_offset", UINT64_MAX), "truncated");
    expect_refusal(claiming(true, "zstd_size", 20), "truncated");
    expect_refusal(with_word(4, 2), "version 2");
    expect_refusal(with_word(DATA_AT, KPACK_FRAME_LIMIT + 1), "the limit is 1048576");
    expect_refusal(with_word(DATA_AT + 4, UINT32_MAX), "truncated");

    struct blob archive = archive_of(KEY, "gfx942", 'a', true);
    *(char *)memmem(archive.data, archive.size, "zstd-per", 8) = 'l';
    expect_refusal(archive, "compressed by \"lstd-per-kernel\"");
}

TEST(a_table_or_a_search_past_its_limit_is_refused)
{
    write_archive("lib/long", "gfx942", 'a');
    require(truncate("lib/long", 2 * KPACK_TABLE_LIMIT) == 0);
    assert_int_equal(SEARCH("long"), REFUSED);
    assert_contains(failure_message(), "the limit is 67108864");

    const char *paths[KPACK_ARCHIVE_LIMIT + 1];
    write_archive("lib/good", "gfx942", 'g');
    for (size_t i = 0; i < LENGTH(paths); i++)
        paths[i] = "good";
    assert_int_equal(search_paths(0, KPACK_ARCHIVE_LIMIT, paths), 'g');
    assert_int_equal(search_paths(0, LENGTH(paths), paths), REFUSED);
    assert_contains(failure_message(), "more than 256 kpack archives");
}

TEST(every_truncation_of_an_archive_or_a_marker_is_refused)
{
    char path[PATH_MAX + 8];
    text_append(&TEXT_BUFFER(path), "%s/cut", folder);
    struct blob marker = blob_marker("lib/a.so", 1, (const char *[]){path});
    struct blob archive = archive_of(KEY, "gfx942", 'a', true);
    blob_write(path, archive);
    for (size_t size = 0; size <= marker.size; size++) {
        uint8_t *copy = guarded_copy(marker.data, size);
        assert_int_equal(select_by((struct bytes){copy, BYTES_UNSIZED}, 0),
                         size == marker.size ? 'a' : REFUSED);
        guarded_free(copy, size);
    }
    assert_int_equal(select_by((struct bytes){NULL, BYTES_UNSIZED}, 0), REFUSED);
    assert_contains(failure_message(), "its marker for kpack archives is damaged");
    for (size_t size = archive.size; size-- > 0;) {
        require(truncate(path, (off_t)size) == 0);
        assert_int_equal(select_by((struct bytes){marker.data, marker.size}, 0), REFUSED);
    }
    free(archive.data);
    free(marker.data);
}

#define IN_A_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_new_folder, remove_folder)

int main(int count, char **arguments)
{
    (void)arguments;
    for (size_t i = 0; i < blit_image_count; i++) {
        if (strcmp(blit_images[i].processor, "gfx942") == 0)
            real_code = (struct blob){(uint8_t *)blit_images[i].data, blit_images[i].size};
    }
    if (!real_code.data) {
        print_message("skipped: this build has no code for gfx942\n");
        return CANNOT_RUN;
    }
    if (count > 1)
        return SEARCH("own");
    const struct CMUnitTest tests[] = {
        IN_A_FOLDER(each_index_and_target_has_its_own_code_in_either_scheme),
        IN_A_FOLDER(a_pattern_tries_the_targets_from_the_closest_to_the_generic),
        IN_A_FOLDER(a_closer_target_wins_and_then_an_earlier_path),
        IN_A_FOLDER(an_archive_that_does_not_serve_is_passed_over_and_named_with_the_reason),
        IN_A_FOLDER(variables_replace_precede_or_forbid_the_markers_paths),
        IN_A_FOLDER(only_the_table_and_the_one_code_object_are_read),
        IN_A_FOLDER(a_false_claim_is_refused_with_the_reason),
        IN_A_FOLDER(a_table_or_a_search_past_its_limit_is_refused),
        IN_A_FOLDER(every_truncation_of_an_archive_or_a_marker_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
