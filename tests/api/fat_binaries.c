/* How registered code reaches two GPUs. The program is linked to the runtime's insides, so that it
 * can hold a load within ROCr's call. A load that waits for another hangs the test.
 * usage: fat_binaries MODULE */
#include "base/log.h"
#include "lib/api.h"
#include "lib/module/fat_binary.h"
#include "lib/runtime.h"
#include "tests/kpacks.h"
#include "tests/test.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static struct blob plain;
static const char stub;
static const uint32_t shadow;

struct library {
    struct binary_wrapper wrapper;
    struct fat_binary *binary;
};

static void open_library(struct library *library, const void *bundle)
{
    *library = (struct library){.wrapper = BUNDLE_WRAPPER(bundle)};
    library->binary = fat_binary_register(&library->wrapper);
    fat_binary_add_symbol(library->binary, SYMBOL_KERNEL, &stub, "combine");
    fat_binary_add_symbol(library->binary, SYMBOL_VARIABLE, &shadow, "offset");
}

struct load {
    pthread_t thread;
    struct device *device;
    sem_t arrived;
    sem_t released;
    const void *elf;
    hipError_t error;
};

static _Thread_local struct load *held;
static __typeof__(rocr.code_object_reader_create_from_memory) create_reader;

static hsa_status_t hold_load(const void *elf, size_t size, hsa_code_object_reader_t *reader)
{
    struct load *load = held;
    held = NULL;
    if (load) {
        load->elf = elf;
        sem_post(&load->arrived);
        sem_wait(&load->released);
    }
    return create_reader(elf, size, reader);
}

static void *find_kernel(void *argument)
{
    struct load *load = held = argument;
    const struct kernel *kernel = NULL;
    load->error = fat_binary_find_kernel(&stub, load->device, &kernel);
    return NULL;
}

static void begin_load(struct load *load, uint32_t ordinal)
{
    load->device = &devices[ordinal];
    require(sem_init(&load->arrived, 0, 0) == 0 && sem_init(&load->released, 0, 0) == 0);
    require(pthread_create(&load->thread, NULL, find_kernel, load) == 0);
    sem_wait(&load->arrived);
}

static void end_load(struct load *load)
{
    sem_post(&load->released);
    require(pthread_join(load->thread, NULL) == 0);
    assert_int_equal(load->error, hipSuccess);
}

TEST(like_gpus_load_one_decompressed_copy_side_by_side)
{
    struct blob compressed = blob_compress(plain, 3, COMPRESSION_ZSTD);
    struct library library;
    struct load loads[2];
    open_library(&library, compressed.data);
    begin_load(&loads[0], 0);
    begin_load(&loads[1], 1);
    assert_ptr_equal(loads[0].elf, loads[1].elf);

    end_load(&loads[1]);
    struct allocation variables[2];
    assert_int_equal(fat_binary_find_variable(&shadow, &devices[1], &variables[1]), hipSuccess);
    end_load(&loads[0]);
    assert_int_equal(fat_binary_find_variable(&shadow, &devices[0], &variables[0]), hipSuccess);
    assert_int_not_equal(variables[0].base, variables[1].base);
    fat_binary_unregister(library.binary);
    free(compressed.data);
}

TEST(a_gpu_of_another_target_gets_no_share_of_that_copy)
{
    struct library library;
    const struct kernel *kernel = NULL;
    const struct target real = agents[1].target;
    open_library(&library, plain.data);
    require(target_parse(text_of("gfx803"), &agents[1].target));
    hipError_t first = fat_binary_find_kernel(&stub, &devices[0], &kernel);
    hipError_t second = fat_binary_find_kernel(&stub, &devices[1], &kernel);
    agents[1].target = real;
    assert_int_equal(first, hipSuccess);
    assert_int_equal(second, hipErrorNoBinaryForGpu);
    fat_binary_unregister(library.binary);
}

static struct symbol_source source_of(const void *host_address, const char *name)
{
    struct symbol_source source;
    hipModule_t module = NULL;
    assert_int_equal(fat_binary_find_source(host_address, &devices[1], &source), hipSuccess);
    assert_string_equal(source.name, name);
    uint8_t *copy = guarded_copy(source.image.data, source.image.size);
    assert_int_equal(api_hipModuleLoadData(&module, copy), hipSuccess);
    assert_int_equal(api_hipModuleUnload(module), hipSuccess);
    guarded_free(copy, source.image.size);
    return source;
}

TEST(a_symbols_source_is_its_whole_bundle_if_that_states_its_length)
{
    uint64_t previous = 0;
    for (uint16_t version = 0; version <= 3; version++) {
        struct blob image = version ? blob_compress(plain, version, COMPRESSION_ZSTD) : plain;
        struct library library;
        open_library(&library, image.data);
        struct symbol_source source = source_of(&stub, "combine");
        if (version == 1)
            assert_true(bytes_start_with(source.image, ELF_MAGIC));
        else
            assert_true(source.image.data == image.data && source.image.size == image.size);
        assert_int_equal(source_of(&shadow, "offset").binary, source.binary);
        assert_true(source.binary > previous);
        previous = source.binary;
        fat_binary_unregister(library.binary);
        assert_int_equal(fat_binary_find_source(&stub, &devices[1], &source), hipErrorNotFound);
        if (version)
            free(image.data);
    }
}

TEST(a_managed_variable_is_known_by_its_storage_and_by_its_pointer)
{
    static uint32_t initial;
    static void *storage;
    struct library library;
    open_library(&library, plain.data);
    fat_binary_add_managed(library.binary, "tally", sizeof(initial), 4, &storage, &initial);
    assert_int_equal(source_of(storage, "tally").binary,
                     source_of((const void *)&storage, "tally").binary);
    fat_binary_unregister(library.binary);
}

TEST(a_split_binary_reads_its_archive_once_and_only_when_it_is_used)
{
    char path[32];
    int file = memfd_create("archive", 0);
    (void)snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
    struct blob marker = blob_marker("k", 1, (const char *[]){path});
    struct library library;
    const struct kernel *kernel = NULL;
    open_library(&library, marker.data);
    library.wrapper.magic = KPACK_WRAPPER_MAGIC;
    library.wrapper.index = 3;
    assert_int_equal(fat_binary_find_kernel(&stub, &devices[0], &kernel), hipErrorInvalidImage);
    assert_contains(failure_message(), path);

    struct selection code;
    require(!image_select((struct bytes){plain.data, plain.size}, &agents[0].target, &code));
    struct blob elf = {(uint8_t *)code.object.elf.data, code.object.elf.size};
    struct blob archive =
        blob_kpack(1, &(struct kpack_item){"k#3", agents[0].target.processor, elf}, true);
    blob_write(path, archive);
    assert_int_equal(fat_binary_find_kernel(&stub, &devices[0], &kernel), hipSuccess);
    close(file);
    assert_int_equal(fat_binary_find_kernel(&stub, &devices[1], &kernel), hipSuccess);
    struct bytes image = source_of(&stub, "combine").image;
    assert_int_equal(image.size, elf.size);
    assert_memory_equal(image.data, elf.data, elf.size);
    fat_binary_unregister(library.binary);
    free(archive.data);
    free(marker.data);
}

int main(int count, char **arguments)
{
    require(count == 2);
    plain = blob_read(arguments[1]);
    create_reader = rocr.code_object_reader_create_from_memory;
    rocr.code_object_reader_create_from_memory = hold_load;
    require(runtime_enter() == hipSuccess && agent_count == 2);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(like_gpus_load_one_decompressed_copy_side_by_side),
        cmocka_unit_test(a_gpu_of_another_target_gets_no_share_of_that_copy),
        cmocka_unit_test(a_symbols_source_is_its_whole_bundle_if_that_states_its_length),
        cmocka_unit_test(a_managed_variable_is_known_by_its_storage_and_by_its_pointer),
        cmocka_unit_test(a_split_binary_reads_its_archive_once_and_only_when_it_is_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
