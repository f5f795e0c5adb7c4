/* The ioctls of /dev/kfd. Handlers are described by struct ioctl. */
#ifndef SIMGPU_KFD_H
#define SIMGPU_KFD_H

#include <stdbool.h>
#include <stdint.h>

#include "driver/driver.h"
#include "memory/buffer.h"

extern const struct ioctl kfd_ioctls[IOCTL_NUMBERS];

bool kfd_find_gpu(uint32_t gpu_id, unsigned *gpu);

/* Whether ROCr has asked for queue errors as exceptions, as it does from ROCm 5.7 on. */
bool kfd_runtime_is_enabled(void);

void kfd_forget(void);

typedef int kfd_handler(unsigned unused, void *argument);

/* kfd_memory.c */
kfd_handler kfd_alloc_memory, kfd_free_memory, kfd_map_memory, kfd_unmap_memory,
    kfd_available_memory, kfd_get_dmabuf_info, kfd_import_dmabuf, kfd_export_dmabuf, kfd_ipc_export,
    kfd_ipc_import;
struct buffer *kfd_buffer_of_handle(uint64_t handle);
void kfd_memory_forget(void);

/* kfd_queues.c */
kfd_handler kfd_create_queue, kfd_destroy_queue, kfd_update_queue, kfd_set_cu_mask,
    kfd_alloc_queue_gws;
/* The GPU's page of doorbells, made on first use. Returns NULL when out of memory. */
struct buffer *kfd_doorbells(unsigned gpu);
bool kfd_has_queues(void);
void kfd_queues_forget(void);

/* kfd_svm.c */
kfd_handler kfd_svm, kfd_set_xnack_mode;

#endif
