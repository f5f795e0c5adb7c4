/* Device memory of another process. The exporter is a child, forked before the first HIP call. */
#include "support.h"
#include "tests/channel.h"

/* Two that share a slab, one with a block to itself, and one that ROCr carves from a block. */
static const size_t sizes[] = {4, 1000, 2097275, MIB + 8};

enum {
    BLOCKS = LENGTH(sizes),
    INTERIOR = 1, /* this one is exported by a pointer to its second word */
};

static struct channel exporter;

/* Gives each block its index, and once told, sends back what they hold. With two GPUs they are on
 * the second, and the importer opens them on the first. */
static void export_blocks(struct channel importer)
{
    uint32_t *blocks[BLOCKS];
    hipIpcMemHandle_t handles[BLOCKS];
    uint32_t words[BLOCKS];
    OK(hipSetDevice(last_device()));
    for (uint32_t i = 0; i < BLOCKS; i++) {
        OK(hipMalloc((void **)&blocks[i], sizes[i]));
        launch_store(NULL, blocks[i], i + 1);
        OK(hipIpcGetMemHandle(&handles[i], blocks[i] + (i == INTERIOR)));
    }
    OK(hipDeviceSynchronize());
    channel_send(importer, handles, sizeof(handles));
    channel_receive(importer, words, 1);
    for (uint32_t i = 0; i < BLOCKS; i++)
        words[i] = read_word(blocks[i]);
    channel_send(importer, words, sizeof(words));
}

TEST(blocks_of_any_size_are_shared_and_outlive_their_exporter)
{
    uint32_t *blocks[BLOCKS];
    hipIpcMemHandle_t handles[BLOCKS];
    uint32_t words[BLOCKS];
    channel_receive(exporter, handles, sizeof(handles));
    for (uint32_t i = 0; i < BLOCKS; i++) {
        OK(hipIpcOpenMemHandle((void **)&blocks[i], handles[i], hipIpcMemLazyEnablePeerAccess));
        launch_step(NULL, blocks[i], blocks[i], 1, 9);
    }
    OK(hipDeviceSynchronize());
    channel_send(exporter, "", 1);
    channel_receive(exporter, words, sizeof(words));
    channel_await_exit(exporter);

    for (uint32_t i = 0; i < BLOCKS; i++) {
        assert_int_equal(words[i], stepped(i + 1, 9));
        assert_int_equal(read_word(blocks[i]), words[i]);
        OK(hipSetDevice(last_device()));
        assert_int_equal(read_word(blocks[i]), words[i]);
        OK(hipSetDevice(0));
        if (on_aquila()) {
            EXPECT(hipErrorInvalidValue, hipMemset(blocks[i], 0, sizes[i] + 1));
            EXPECT(hipErrorInvalidValue, hipFree(blocks[i]));
        }
        OK(hipIpcCloseMemHandle(blocks[i]));
    }
}

TEST(only_anothers_handle_of_device_memory_opens)
{
    hipIpcMemHandle_t handle = {{0}};
    void *device = device_alloc(100);
    void *opened = NULL;
    EXPECT(hipErrorInvalidValue,
           hipIpcOpenMemHandle(&opened, handle, hipIpcMemLazyEnablePeerAccess));
    EXPECT(hipErrorInvalidValue, hipIpcGetMemHandle(&handle, &handle));
    OK(hipIpcGetMemHandle(&handle, device));
    EXPECT(hipErrorInvalidValue, hipIpcOpenMemHandle(&opened, handle, 2));
    EXPECT(hipErrorInvalidContext,
           hipIpcOpenMemHandle(&opened, handle, hipIpcMemLazyEnablePeerAccess));
    if (on_aquila())
        EXPECT(hipErrorInvalidValue, hipIpcCloseMemHandle(device));
    OK(hipFree(device));
}

int main(void)
{
    exporter = channel_open(export_blocks);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_of_any_size_are_shared_and_outlive_their_exporter),
        cmocka_unit_test(only_anothers_handle_of_device_memory_opens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
