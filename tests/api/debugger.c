/* rocgdb finds code through ROCr's list of URIs, and reads it from the process or the file that
 * each names. The arguments are files built from module_kernels.hip. */
#include "support.h"
#include "tests/bundles.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

static char **files;

static size_t number_after(const char *uri, const char *key)
{
    assert_contains(uri, key);
    return strtoull(strstr(uri, key) + strlen(key), NULL, 0);
}

static int open_uri(const char *uri)
{
    char path[4096] = "";
    if (strncmp(uri, "memory://", strlen("memory://")) == 0) {
        assert_int_equal(number_after(uri, "memory://"), getpid());
        return open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    }
    const char *at = uri + strlen("file://");
    for (size_t length = 0; *at != '#'; at += *at == '%' ? 3 : 1) {
        require(*at && length + 1 < sizeof(path));
        path[length++] = *at == '%' ? (char)strtol((char[]){at[1], at[2], 0}, NULL, 16) : *at;
    }
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* Reads every loaded code object, and counts those that hold `symbol`. */
static size_t count_objects_with(const char *symbol)
{
    const struct r_debug *debug = dlsym(RTLD_DEFAULT, "_amdgpu_r_debug");
    size_t count = 0;
    require(debug);
    for (const struct link_map *object = debug->r_map; object; object = object->l_next) {
        size_t size = number_after(object->l_name, "size=");
        int file = open_uri(object->l_name);
        Elf64_Ehdr *elf = heap_alloc(size);
        assert_int_equal(pread(file, elf, size, (off_t)number_after(object->l_name, "offset=")),
                         size);
        assert_memory_equal(elf->e_ident, ELFMAG, SELFMAG);
        assert_int_equal(elf->e_machine, EM_AMDGPU);
        assert_true(elf->e_shoff + elf->e_shnum * sizeof(Elf64_Shdr) <= size);
        count += memmem(elf, size, symbol, strlen(symbol)) != NULL;
        free(elf);
        close(file);
    }
    return count;
}

TEST(the_programs_kernels_and_the_runtimes_own_can_be_read)
{
    uint32_t *word = device_alloc(sizeof(*word));
    launch_store(NULL, word, 1);
    assert_int_equal(read_word(word), 1);
    assert_int_equal(count_objects_with("square_from_stack"), 1);
    assert_int_equal(count_objects_with("aquila_fill"), 1);
    OK(hipFree(word));
}

TEST(a_module_can_be_read_until_it_is_unloaded_whatever_becomes_of_its_image)
{
    for (char **file = files; *file; file++) {
        hipModule_t from_file = NULL;
        hipModule_t from_memory = NULL;
        struct blob image = blob_read(*file);
        OK(hipModuleLoad(&from_file, *file));
        OK(hipModuleLoadData(&from_memory, image.data));
        memset(image.data, 0, image.size);
        assert_int_equal(count_objects_with("combine"), 2);
        OK(hipModuleUnload(from_file));
        OK(hipModuleUnload(from_memory));
        assert_int_equal(count_objects_with("combine"), 0);
        free(image.data);
    }
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_programs_kernels_and_the_runtimes_own_can_be_read),
        cmocka_unit_test(a_module_can_be_read_until_it_is_unloaded_whatever_becomes_of_its_image),
    };
    require(count > 1);
    files = arguments + 1;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
