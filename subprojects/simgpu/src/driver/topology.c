#include "driver/topology.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "base/settings.h"
#include "base/util.h"
#include "driver/files.h"
#include "driver/kfd.h"
#include "isa.h"
#include "memory/buffer.h"

/* The numbers of KFD's sysfs files, which no installed header has in full. */
enum {
    CAPABILITY_DOORBELL_TYPE_2 = 2 << 12,
    CAPABILITY_MEMORY_ECC = 1 << 20,
    CAPABILITY_SRAM_ECC = 1 << 26,
    CAPABILITY_SVM = 1 << 27,
    CAPABILITY_COHERENT_HOST_ACCESS = 1 << 28,
    CAPABILITY_DEBUG_FIRMWARE = 1 << 29,

    HEAP_SYSTEM = 0,
    HEAP_VRAM_PUBLIC = 1,
    HEAP_VRAM_PRIVATE = 2,

    CACHE_DATA = 1,
    CACHE_OF_COMPUTE_UNIT = 8,

    LINK_PCIE = 2,
    LINK_XGMI = 11,
    LINK_FLAG_ENABLED = 1,
    LINK_FLAG_NO_ATOMICS = 1 << 2 | 1 << 3, /* of 32 bits, and of 64 */
};

#define HIVE_ID UINT64_C(0x51a6000000000001)
#define FIRST_UNIQUE_ID UINT64_C(0x51a6000000001000)

typedef void add_file_fn(const char *name, const char *text);

struct property {
    const char *name;
    uint64_t value;
};

struct link {
    unsigned to;
    unsigned type;
    unsigned weight;
};

static void add_properties(add_file_fn *add_file, const char *directory,
                           const struct property *properties, size_t count)
{
    char text[2048] = "";
    for (size_t i = 0; i < count; i++) {
        size_t used = strlen(text);
        snprintf(text + used, sizeof(text) - used, "%s %" PRIu64 "\n", properties[i].name,
                 properties[i].value);
    }
    char name[96];
    snprintf(name, sizeof(name), "%s/properties", directory);
    add_file(name, text);
}

static void add_part(add_file_fn *add_file, unsigned node, const char *group, unsigned index,
                     const struct property *properties, size_t count)
{
    char directory[64];
    snprintf(directory, sizeof(directory), "nodes/%u/%s/%u", node, group, index);
    add_properties(add_file, directory, properties, count);
}

static void add_node(add_file_fn *add_file, unsigned node, uint32_t gpu_id, const char *title,
                     const struct property *properties, size_t count)
{
    char name[64];
    char text[32];
    snprintf(name, sizeof(name), "nodes/%u/gpu_id", node);
    snprintf(text, sizeof(text), "%" PRIu32 "\n", gpu_id);
    add_file(name, text);
    snprintf(name, sizeof(name), "nodes/%u/name", node);
    snprintf(text, sizeof(text), "%s\n", title);
    add_file(name, text);
    snprintf(name, sizeof(name), "nodes/%u", node);
    add_properties(add_file, name, properties, count);
}

static uint64_t recommended_engines(unsigned node, struct link link)
{
    /* On a full board of eight cards, KFD names the one engine that is nearest to each link. */
    static const uint8_t nearest[MAX_GPUS][MAX_GPUS] = {
        {0, 14, 12, 2, 4, 8, 10, 6}, {14, 0, 2, 10, 8, 4, 6, 12}, {10, 2, 0, 12, 14, 6, 4, 8},
        {2, 12, 10, 0, 6, 14, 8, 4}, {4, 8, 14, 6, 0, 10, 12, 2}, {8, 4, 6, 14, 12, 0, 2, 10},
        {10, 6, 4, 8, 12, 2, 0, 14}, {6, 12, 8, 4, 2, 10, 14, 0},
    };
    const struct model *model = settings.model;
    if (node == 0 || link.to == 0 || link.type != LINK_XGMI)
        return (1U << HOST_SDMA_ENGINES) - 1;
    if (settings.gpus == MAX_GPUS && model->isa != ISA_GFX90A && !model->is_apu)
        return 1U << nearest[node - 1][link.to - 1];
    return ((1U << model->xgmi_sdma_engines) - 1) << HOST_SDMA_ENGINES;
}

static void add_link(add_file_fn *add_file, unsigned node, const char *group, unsigned index,
                     struct link link)
{
    bool lacks_atomics = link.type == LINK_PCIE && !settings.pcie_atomics;
    uint64_t megabytes_per_second = link.type == LINK_XGMI ? 64000 : 32000;
    const struct property properties[] = {
        {"type", link.type},
        {"version_major", 0},
        {"version_minor", 0},
        {"node_from", node},
        {"node_to", link.to},
        {"weight", link.weight},
        {"min_latency", 0},
        {"max_latency", 0},
        {"min_bandwidth", megabytes_per_second},
        {"max_bandwidth", megabytes_per_second},
        {"recommended_transfer_size", 0},
        {"recommended_sdma_engine_id_mask", recommended_engines(node, link)},
        {"flags", LINK_FLAG_ENABLED | (lacks_atomics ? LINK_FLAG_NO_ATOMICS : 0)},
    };
    add_part(add_file, node, group, index, properties, ARRAY_SIZE(properties));
}

static struct link host_link(unsigned to)
{
    return settings.model->is_apu ? (struct link){to, LINK_XGMI, 13}
                                  : (struct link){to, LINK_PCIE, 20};
}

static void add_memory(add_file_fn *add_file, unsigned node, unsigned heap, uint64_t bytes,
                       unsigned bus_bits, unsigned mhz)
{
    const struct property properties[] = {
        {"heap_type", heap}, {"size_in_bytes", bytes}, {"flags", 0},
        {"width", bus_bits}, {"mem_clk_max", mhz},
    };
    add_part(add_file, node, "mem_banks", 0, properties, ARRAY_SIZE(properties));
}

static uint64_t first_simd_id(unsigned gpu)
{
    return UINT64_C(0x80001000) + UINT64_C(0x1000) * gpu;
}

static void add_cache(add_file_fn *add_file, unsigned gpu, unsigned level, unsigned kib)
{
    const struct property properties[] = {
        {"processor_id_low", first_simd_id(gpu)},
        {"level", level},
        {"size", kib},
        {"cache_line_size", level == 1 && settings.model->isa == ISA_GFX90A ? 64 : 128},
        {"cache_lines_per_tag", 0},
        {"association", 0},
        {"latency", 0},
        {"type", CACHE_DATA | CACHE_OF_COMPUTE_UNIT},
        {"sibling_map", 1},
    };
    add_part(add_file, gpu + 1, "caches", level - 1, properties, ARRAY_SIZE(properties));
}

static void add_host(add_file_fn *add_file)
{
    /* The host has a link to a GPU only if it can reach the GPU's memory. */
    unsigned links = settings.large_bar ? settings.gpus : 0;
    const struct property properties[] = {
        {"cpu_cores_count", (uint64_t)get_nprocs()},
        {"simd_count", 0},
        {"mem_banks_count", 1},
        {"caches_count", 0},
        {"io_links_count", links},
        {"p2p_links_count", 0},
        {"cpu_core_id_base", 0},
        {"simd_id_base", 0},
        {"gfx_target_version", 0},
        {"vendor_id", 0},
        {"device_id", 0},
        {"drm_render_minor", 0},
        {"max_engine_clk_ccompute", 3000},
    };
    add_node(add_file, 0, 0, "", properties, ARRAY_SIZE(properties));
    add_memory(add_file, 0, HEAP_SYSTEM, host_memory_bytes(), 64, 3200);
    for (unsigned gpu = 0; gpu < links; gpu++)
        add_link(add_file, 0, "io_links", gpu, host_link(gpu + 1));
}

static uint64_t capabilities(void)
{
    uint64_t bits = CAPABILITY_DOORBELL_TYPE_2 | CAPABILITY_MEMORY_ECC | CAPABILITY_SRAM_ECC |
                    CAPABILITY_DEBUG_FIRMWARE;
    if (settings.svm)
        bits |= CAPABILITY_SVM;
    if (settings.model->is_apu)
        bits |= CAPABILITY_COHERENT_HOST_ACCESS;
    return bits;
}

static void add_gpu(add_file_fn *add_file, unsigned gpu)
{
    const struct model *model = settings.model;
    unsigned node = gpu + 1;
    unsigned xgmi_peers = settings.peers == PEERS_XGMI ? settings.gpus - 1 : 0;
    unsigned pcie_peers = settings.peers == PEERS_PCIE ? settings.gpus - 1 : 0;
    const struct property properties[] = {
        {"cpu_cores_count", 0},
        {"simd_count", (uint64_t)ISA_SIMDS_PER_UNIT * model->compute_units},
        {"mem_banks_count", 1},
        {"caches_count", 2},
        {"io_links_count", 1 + xgmi_peers},
        {"p2p_links_count", pcie_peers},
        {"cpu_core_id_base", 0},
        {"simd_id_base", first_simd_id(gpu)},
        {"max_waves_per_simd", ISA_WAVES_PER_SIMD},
        {"lds_size_in_kb", model->lds_kib},
        {"gds_size_in_kb", 0},
        {"num_gws", ISA_GWS_RESOURCES},
        {"wave_front_size", 64},
        {"array_count", model->shader_engines},
        {"simd_arrays_per_engine", 1},
        {"cu_per_simd_array", (model->compute_units - 1) / model->shader_engines + 1},
        {"simd_per_cu", ISA_SIMDS_PER_UNIT},
        {"max_slots_scratch_cu", 32},
        {"gfx_target_version", model->target_version},
        {"vendor_id", AMD_VENDOR_ID},
        {"device_id", model->device_id},
        {"location_id", UINT64_C(0x1000) * node},
        {"domain", 0},
        {"drm_render_minor", FIRST_RENDER_MINOR + gpu},
        {"hive_id", xgmi_peers > 0 ? HIVE_ID : 0},
        {"num_sdma_engines", HOST_SDMA_ENGINES},
        {"num_sdma_xgmi_engines", model->xgmi_sdma_engines},
        {"num_sdma_queues_per_engine", 8},
        {"num_cp_queues", 24},
        {"max_engine_clk_fcompute", model->engine_mhz},
        {"local_mem_size", 0},
        {"fw_version", model->firmware_version},
        {"capability", capabilities()},
        {"debug_prop", 0},
        {"sdma_fw_version", 19},
        {"unique_id", FIRST_UNIQUE_ID + gpu},
        {"num_xcc", model->xccs},
        {"max_engine_clk_ccompute", 3000},
    };
    add_node(add_file, node, kfd_gpu_id(gpu), model->target, properties, ARRAY_SIZE(properties));
    add_memory(add_file, node, settings.large_bar ? HEAP_VRAM_PUBLIC : HEAP_VRAM_PRIVATE,
               settings.vram_bytes, model->memory_bus_bits, model->memory_mhz);
    add_cache(add_file, gpu, 1, model->l1_kib);
    add_cache(add_file, gpu, 2, model->l2_kib);

    add_link(add_file, node, "io_links", 0, host_link(0));
    for (unsigned i = 0; i < xgmi_peers + pcie_peers; i++) {
        unsigned peer_node = i < gpu ? i + 1 : i + 2;
        if (xgmi_peers > 0)
            add_link(add_file, node, "io_links", i + 1, (struct link){peer_node, LINK_XGMI, 15});
        else
            add_link(add_file, node, "p2p_links", i, (struct link){peer_node, LINK_PCIE, 40});
    }
}

void topology_describe(void (*add_file)(const char *name, const char *text))
{
    add_file("generation_id", "1\n");
    add_file("system_properties", "platform_oem 0\nplatform_id 0\nplatform_rev 0\n");
    add_host(add_file);
    for (unsigned gpu = 0; gpu < settings.gpus; gpu++)
        add_gpu(add_file, gpu);
}
