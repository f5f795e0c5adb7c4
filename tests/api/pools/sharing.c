/* Pools between processes. */
#include "pools.h"
#include "tests/channel.h"

#define DESCRIPTOR hipMemHandleTypePosixFileDescriptor

/* The first two share a slab. */
static const size_t sizes[] = {4, 1000, 2097275};
static struct channel exporter;

static hipMemPool_t exportable_pool(void)
{
    hipMemPool_t pool = NULL;
    hipMemPoolProps properties = pool_properties(last_device(), 0);
    properties.handleTypes = DESCRIPTOR;
    OK(hipSetDevice(last_device()));
    OK(hipMemPoolCreate(&pool, &properties));
    return pool;
}

static void export_blocks(struct channel importer)
{
    hipMemPool_t pool = exportable_pool();
    int descriptor = -1;
    uint32_t *blocks[LENGTH(sizes)];
    OK(hipMemPoolExportToShareableHandle(&descriptor, pool, DESCRIPTOR, 0));
    channel_pass_descriptor(importer, descriptor);
    for (uint32_t i = 0; i < LENGTH(sizes); i++) {
        hipMemPoolPtrExportData data;
        blocks[i] = pool_alloc(pool, sizes[i], NULL);
        launch_store(NULL, blocks[i], i + 1);
        OK(hipStreamSynchronize(NULL));
        OK(hipMemPoolExportPointer(&data, blocks[i]));
        channel_send(importer, &data, sizeof(data));
    }
    channel_receive(importer, &(char){0}, 1);
    for (uint32_t i = 0; i < LENGTH(sizes); i++) {
        require(read_word(blocks[i]) == stepped(i + 1, 9));
        OK(hipFreeAsync(blocks[i], NULL));
    }
    OK(hipDeviceSynchronize());
    OK(getenv("AQUILA_CHECK") ? hipMemPoolTrimTo(pool, 0) : hipSuccess);
    require(reserved(pool) == 0);
}

TEST(another_process_imports_the_pool_and_its_blocks)
{
    int descriptor = channel_pass_descriptor(exporter, -1);
    hipMemPool_t pool = NULL;
    uint32_t *blocks[LENGTH(sizes)];
    OK(hipMemPoolImportFromShareableHandle(&pool, (void *)(intptr_t)descriptor, DESCRIPTOR, 0));
    close(descriptor);
    EXPECT(hipErrorInvalidValue, hipMallocFromPoolAsync((void **)blocks, 1, pool, NULL));
    for (uint32_t i = 0; i < LENGTH(sizes); i++) {
        hipMemPoolPtrExportData data;
        hipPointerAttribute_t attributes;
        channel_receive(exporter, &data, sizeof(data));
        OK(hipMemPoolImportPointer((void **)&blocks[i], pool, &data));
        OK(hipPointerGetAttributes(&attributes, blocks[i]));
        assert_int_equal(attributes.device, last_device());
        launch_step(NULL, blocks[i], blocks[i], 1, 9);
    }
    OK(hipMemPoolDestroy(pool));
    for (uint32_t i = 0; i < LENGTH(sizes); i++)
        OK(i % 2 ? hipFree(blocks[i]) : hipFreeAsync(blocks[i], NULL));
    channel_send(exporter, "", 1);
    channel_await_exit(exporter);
}

TEST(only_what_was_made_for_it_is_exported_or_imported)
{
    hipMemPool_t plain = new_pool(0);
    hipMemPool_t pool = exportable_pool();
    hipMemPool_t imported = NULL;
    hipMemPoolPtrExportData data = {{0}};
    void *block = device_alloc(100);
    int descriptor = -1;
    EXPECT(hipErrorInvalidValue,
           hipMemPoolExportToShareableHandle(&descriptor, plain, DESCRIPTOR, 0));
    EXPECT(hipErrorInvalidValue,
           hipMemPoolExportToShareableHandle(&descriptor, pool, DESCRIPTOR, 1));
    EXPECT(hipErrorInvalidValue,
           hipMemPoolExportToShareableHandle(&descriptor, pool, hipMemHandleTypeNone, 0));
    EXPECT(hipErrorInvalidValue, hipMemPoolExportToShareableHandle(NULL, pool, DESCRIPTOR, 0));
    EXPECT(hipErrorInvalidValue, hipMemPoolImportFromShareableHandle(
                                     &imported, (void *)(intptr_t)exporter.socket, DESCRIPTOR, 0));
    EXPECT(hipErrorInvalidValue,
           hipMemPoolImportFromShareableHandle(&imported, &descriptor, DESCRIPTOR, 0));
    EXPECT(hipErrorInvalidValue, hipMemPoolExportPointer(&data, block));
    EXPECT(hipErrorInvalidValue, hipMemPoolExportPointer(NULL, block));
    EXPECT(hipErrorInvalidValue, hipMemPoolImportPointer(&block, pool, &data));
    EXPECT(hipErrorInvalidValue, hipMemPoolImportPointer(&block, NULL, &data));
    assert_true(descriptor == -1 && !imported);
    OK(hipFree(block));
    OK(hipMemPoolDestroy(pool));
    OK(hipMemPoolDestroy(plain));
}

int main(void)
{
    exporter = channel_open(export_blocks);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_process_imports_the_pool_and_its_blocks),
        cmocka_unit_test(only_what_was_made_for_it_is_exported_or_imported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
