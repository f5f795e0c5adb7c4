/* Whole cache lines, and the kinds of memory that each GPU's L2 keeps. */
#include "support/gpu.h"

#define GFX942 "SIMGPU_TARGET=gfx942 SIMGPU_GPUS=2"
#define MI300A "SIMGPU_TARGET=mi300a SIMGPU_GPUS=2"
#define GFX950 "SIMGPU_TARGET=gfx950 SIMGPU_GPUS=2"
#define STALE_LINE "stale line: kernel \"reread\"*reads 0x*07c"

enum {
    LAST_OF_LINE = 31,
    NEXT_LINE = 32,
};

/* Every lane reads the one word. */
static void read_word(hsa_queue_t *queue, const uint32_t *word, unsigned bits)
{
    hsa_signal_t done = signal_new(1);
    launch(queue, "gather", (struct arguments){fine_host_alloc(BYTES), word, 0}, bits, done);
    signal_wait(done);
}

static void host_writes_neighbour(int word)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = coarse_host_alloc(BYTES);
    read_word(queue, data, IN_ORDER);
    data[word] = 5;
    read_word(queue, &data[word], IN_ORDER);
}

TEST(a_read_of_host_memory_caches_its_whole_line)
{
    expect_report(host_writes_neighbour, LAST_OF_LINE, "", 0,
                  "weak fence: kernel \"gather\"*reads 0x*07c*changed since this GPU cached it");
    expect_clean(host_writes_neighbour, NEXT_LINE, "");
}

static void peer_writes_neighbour(int word)
{
    gpu_start();
    hsa_queue_t *reader = queue_new(0);
    hsa_queue_t *owner = queue_new(1);
    uint32_t *data = vram_alloc(1, (size_t)2 * BYTES);
    allow_all_gpus(data);
    read_word(reader, data, IN_ORDER);
    launch(owner, "fill", (struct arguments){&data[word], NULL, 5}, IN_ORDER, no_signal);
    drain(owner);
    read_word(reader, &data[word], IN_ORDER);
}

TEST(so_does_a_read_of_a_peers_memory)
{
    expect_report(peer_writes_neighbour, LAST_OF_LINE, "SIMGPU_GPUS=2", 0,
                  "weak fence: kernel \"gather\"*no system-scope acquire");
    expect_clean(peer_writes_neighbour, NEXT_LINE, "SIMGPU_GPUS=2");
}

/* The bits of a variant of the scenario below. */
enum {
    ON_SECOND_GPU = 1,
    IN_FIRST_GPUS_VRAM = 2,
    EXTENDED_SCOPE = 4,
    IN_NEXT_LINE = 8,
    LOCKED = 16,
};

static uint32_t *allocate_fine(int variant)
{
    static _Alignas(4096) uint32_t page[1024];
    /* ROCr 5.2's header lacks the name of the flag for extended scope. */
    uint32_t flags = variant & EXTENDED_SCOPE ? 8 : HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED;
    hsa_amd_memory_pool_t pool =
        find_pool(variant & IN_FIRST_GPUS_VRAM ? gpus[0].agent : cpu, flags);
    void *memory;
    if (variant & LOCKED) {
        HSA(hsa_amd_memory_lock_to_pool(page, sizeof(page), NULL, 0, pool, 0, &memory));
        REQUIRE(memory == page);
        return page;
    }
    HSA(hsa_amd_memory_pool_allocate(pool, sizeof(page), 0, &memory));
    allow_all_gpus(memory);
    return memory;
}

static void write_under_running_kernel(int variant)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(variant & ON_SECOND_GPU ? 1 : 0);
    uint32_t word = variant & IN_NEXT_LINE ? NEXT_LINE : LAST_OF_LINE;
    uint32_t *data = allocate_fine(variant);
    _Atomic uint32_t *talk = (_Atomic uint32_t *)fine_host_alloc((size_t)2 * BYTES);
    launch(queue, "reread", (struct arguments){talk, data, word}, IN_ORDER, no_signal);
    AWAIT(talk[0] == 1);
    data[word] = 5;
    talk[64] = 1;
    drain(queue);
    REQUIRE(talk[1] == 5);

    /* A kernel's own acquire drops the line. */
    read_word(queue, data, IN_ORDER);
    data[0] = 6;
    read_word(queue, data, IN_ORDER);
}

TEST(gfx90a_keeps_no_fine_grained_memory)
{
    expect_clean(write_under_running_kernel, 0, "");
    expect_clean(write_under_running_kernel, ON_SECOND_GPU | IN_FIRST_GPUS_VRAM, "SIMGPU_GPUS=2");
}

TEST(gfx942_keeps_a_peers)
{
    const int remote = ON_SECOND_GPU | IN_FIRST_GPUS_VRAM;
    expect_clean(write_under_running_kernel, ON_SECOND_GPU, GFX942);
    expect_clean(write_under_running_kernel, IN_FIRST_GPUS_VRAM, GFX942);
    expect_report(write_under_running_kernel, remote, GFX942, 0, STALE_LINE);
    expect_clean(write_under_running_kernel, remote | EXTENDED_SCOPE, GFX942);
}

TEST(gfx950_keeps_the_hosts_too)
{
    expect_report(write_under_running_kernel, 0, GFX950, 0, STALE_LINE);
    expect_clean(write_under_running_kernel, IN_NEXT_LINE, GFX950);
    expect_report(write_under_running_kernel, 0, GFX942 " SIMGPU_CACHE_HOST=1", 0, STALE_LINE);
}

TEST(an_mi300a_keeps_another_sockets)
{
    expect_clean(write_under_running_kernel, 0, MI300A);
    expect_report(write_under_running_kernel, ON_SECOND_GPU, MI300A, 0, STALE_LINE);
    expect_report(write_under_running_kernel, ON_SECOND_GPU | LOCKED, MI300A, 0, STALE_LINE);
}

TEST(but_not_if_it_is_locked_with_extended_scope)
{
    /* ROCr 5 has no such pool on the host. */
    if (!HAVE_ROCR_6_4)
        skip();
    expect_clean(write_under_running_kernel, ON_SECOND_GPU | EXTENDED_SCOPE | LOCKED, MI300A);
}

TEST(neither_keeps_host_memory_of_extended_scope)
{
    /* ROCr 6.4 has the pool, but does not tell the driver of its scope when it allocates. */
    if (HSA_AMD_INTERFACE_VERSION_MINOR < 15)
        skip();
    expect_clean(write_under_running_kernel, EXTENDED_SCOPE, GFX950);
    expect_clean(write_under_running_kernel, ON_SECOND_GPU | EXTENDED_SCOPE, MI300A);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_read_of_host_memory_caches_its_whole_line),
        cmocka_unit_test(so_does_a_read_of_a_peers_memory),
        cmocka_unit_test(gfx90a_keeps_no_fine_grained_memory),
        cmocka_unit_test(gfx942_keeps_a_peers),
        cmocka_unit_test(gfx950_keeps_the_hosts_too),
        cmocka_unit_test(an_mi300a_keeps_another_sockets),
        cmocka_unit_test(but_not_if_it_is_locked_with_extended_scope),
        cmocka_unit_test(neither_keeps_host_memory_of_extended_scope),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
