/* KFD's interface, with the parts that are newer than some systems' header or are out of tree. */
#ifndef SIMGPU_KFD_ABI_H
#define SIMGPU_KFD_ABI_H

#include <linux/kfd_ioctl.h>
#include <stdint.h>

enum {
    KFD_VERSION_MAJOR = 1,
    KFD_VERSION_MINOR = 17,

    KFD_QUEUE_SDMA_BY_ENGINE = 4,
    KFD_ALLOC_EXTENDED_COHERENT = 1 << 24,
    KFD_RUNTIME_MODE_ENABLE = 1,
};

#define KFD_RUNTIME_DUMPS_CORE UINT32_C(0x80000000)

/* The arguments of create_queue for KFD_QUEUE_SDMA_BY_ENGINE. */
struct kfd_create_queue_by_engine {
    uint64_t as_for_any_queue[11];
    uint32_t engine;
    uint32_t padding;
};

struct kfd_available_memory {
    uint64_t available;
    uint32_t gpu_id;
    uint32_t padding;
};

struct kfd_export_dmabuf {
    uint64_t handle;
    uint32_t flags;
    uint32_t dmabuf_fd;
};

struct kfd_runtime_enable {
    uint64_t debugger_rendezvous;
    uint32_t mode;
    uint32_t capabilities;
};

struct kfd_ipc_export {
    uint64_t handle;
    uint32_t share_handle[4];
    uint32_t gpu_id;
    uint32_t flags;
};

struct kfd_ipc_import {
    uint64_t handle;
    uint64_t va_addr;
    uint64_t mmap_offset;
    uint32_t share_handle[4];
    uint32_t gpu_id;
    uint32_t flags;
};

/* The start of a queue's context save area. */
struct kfd_save_area_header {
    uint32_t wave_and_debug_areas[6];
    uint64_t error_address;
    uint32_t error_event;
    uint32_t reserved;
};

#endif
