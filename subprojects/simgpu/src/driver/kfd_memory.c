/* Allocating, mapping and sharing memory through KFD. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/counters.h"
#include "base/handles.h"
#include "base/settings.h"
#include "base/util.h"
#include "driver/kfd.h"
#include "driver/kfd_abi.h"
#include "memory/vm.h"

/* A buffer, and the one address at which any GPU maps it. */
struct allocation {
    struct buffer *buffer;
    uint64_t address; /* 0 if it is only mapped through DRM */
    unsigned permissions;
    bool mapped[MAX_GPUS];
};

/* What the 16 bytes of an IPC handle hold. */
enum {
    SHARE_PID,
    SHARE_FD,
    SHARE_INODE,
    SHARE_FLAGS,
};

static struct handles allocations;

/* Takes over the caller's reference to the buffer. */
static uint64_t add_allocation(struct buffer *buffer, uint64_t address, unsigned permissions)
{
    struct allocation *allocation = must_calloc(1, sizeof(*allocation));
    *allocation =
        (struct allocation){.buffer = buffer, .address = address, .permissions = permissions};
    counters.allocations++;
    return join_words(handles_add(&allocations, allocation), kfd_gpu_id(buffer->gpu));
}

static struct allocation *find_allocation(uint64_t handle)
{
    return handles_get(&allocations, (uint32_t)handle);
}

struct buffer *kfd_buffer_of_handle(uint64_t handle)
{
    const struct allocation *allocation = find_allocation(handle);
    return allocation ? allocation->buffer : NULL;
}

static int make_buffer(const struct kfd_ioctl_alloc_memory_of_gpu_args *args, unsigned gpu,
                       struct buffer **buffer)
{
    enum grain grain = args->flags & KFD_IOC_ALLOC_MEM_FLAGS_COHERENT ? GRAIN_FINE : GRAIN_COARSE;
    if (args->flags & (KFD_IOC_ALLOC_MEM_FLAGS_UNCACHED | KFD_ALLOC_EXTENDED_COHERENT))
        grain = GRAIN_UNCACHED;
    if (args->flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM) {
        if ((args->flags & KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC) && !settings.large_bar)
            return -EINVAL;
        return buffer_create(BUFFER_VRAM, gpu, args->size, grain, buffer);
    }
    if (args->flags & KFD_IOC_ALLOC_MEM_FLAGS_GTT)
        return buffer_create(BUFFER_GTT, gpu, args->size, grain, buffer);
    if (args->flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR)
        return buffer_wrap_user_pages(gpu, args->mmap_offset, args->size, grain, buffer);
    if (args->flags & KFD_IOC_ALLOC_MEM_FLAGS_MMIO_REMAP)
        return buffer_create(BUFFER_FLUSH_REGISTERS, gpu, args->size, GRAIN_UNCACHED, buffer);
    if (!(args->flags & KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL))
        return -EINVAL;
    *buffer = kfd_doorbells(gpu);
    if (!*buffer)
        return -ENOMEM;
    buffer_ref(*buffer);
    return 0;
}

int kfd_alloc_memory(unsigned unused UNUSED, void *argument)
{
    struct kfd_ioctl_alloc_memory_of_gpu_args *args = argument;
    unsigned gpu;
    if (!kfd_find_gpu(args->gpu_id, &gpu))
        return -EINVAL;
    struct buffer *buffer;
    int error = make_buffer(args, gpu, &buffer);
    if (error)
        return error;

    unsigned permissions = VM_READ;
    /* KFD's header spells this flag as a signed shift that overflows. */
    const uint32_t writable = UINT32_C(1) << 31;
    if (args->flags & writable)
        permissions |= VM_WRITE;
    if (args->flags & KFD_IOC_ALLOC_MEM_FLAGS_EXECUTABLE)
        permissions |= VM_EXECUTE;
    args->handle = add_allocation(buffer, args->va_addr, permissions);
    args->mmap_offset = buffer_mmap_offset(buffer);
    return 0;
}

static void unmap_from(struct allocation *allocation, unsigned gpu)
{
    if (allocation->mapped[gpu])
        vm_unmap(gpu, allocation->address, allocation);
    allocation->mapped[gpu] = false;
}

int kfd_free_memory(unsigned unused UNUSED, void *argument)
{
    const struct kfd_ioctl_free_memory_of_gpu_args *args = argument;
    struct allocation *allocation = handles_remove(&allocations, (uint32_t)args->handle);
    if (!allocation)
        return -EINVAL;
    for (unsigned gpu = 0; gpu < settings.gpus; gpu++)
        unmap_from(allocation, gpu);
    buffer_unref(allocation->buffer);
    free(allocation);
    counters.frees++;
    return 0;
}

int kfd_map_memory(unsigned unused UNUSED, void *argument)
{
    struct kfd_ioctl_map_memory_to_gpu_args *args = argument;
    struct allocation *allocation = find_allocation(args->handle);
    const uint32_t *gpu_ids = (const uint32_t *)(uintptr_t)args->device_ids_array_ptr;
    if (!allocation || args->n_devices == 0)
        return -EINVAL;

    const struct mapping mapping = {
        .owner = allocation,
        .buffer = allocation->buffer,
        .permissions = allocation->permissions,
    };
    for (; args->n_success < args->n_devices; args->n_success++) {
        unsigned gpu;
        if (!kfd_find_gpu(gpu_ids[args->n_success], &gpu))
            return -EINVAL;
        if (allocation->mapped[gpu])
            continue;
        int error = vm_map(gpu, allocation->address, allocation->buffer->size, &mapping);
        if (error)
            return error;
        allocation->mapped[gpu] = true;
    }
    return 0;
}

int kfd_unmap_memory(unsigned unused UNUSED, void *argument)
{
    struct kfd_ioctl_unmap_memory_from_gpu_args *args = argument;
    struct allocation *allocation = find_allocation(args->handle);
    const uint32_t *gpu_ids = (const uint32_t *)(uintptr_t)args->device_ids_array_ptr;
    if (!allocation || args->n_devices == 0)
        return -EINVAL;
    for (; args->n_success < args->n_devices; args->n_success++) {
        unsigned gpu;
        if (!kfd_find_gpu(gpu_ids[args->n_success], &gpu))
            return -EINVAL;
        unmap_from(allocation, gpu);
    }
    return 0;
}

int kfd_available_memory(unsigned unused UNUSED, void *argument)
{
    struct kfd_available_memory *args = argument;
    unsigned gpu;
    if (!kfd_find_gpu(args->gpu_id, &gpu))
        return -EINVAL;
    args->available = settings.vram_bytes - vram_in_use(gpu);
    return 0;
}

int kfd_get_dmabuf_info(unsigned unused UNUSED, void *argument)
{
    struct kfd_ioctl_get_dmabuf_info_args *args = argument;
    struct buffer *buffer;
    int error = buffer_import((int)args->dmabuf_fd, &buffer);
    if (error)
        return error;
    args->size = buffer->size;
    args->gpu_id = kfd_gpu_id(buffer->gpu);
    args->metadata_size = 0;
    if (buffer->kind != BUFFER_VRAM)
        args->flags = KFD_IOC_ALLOC_MEM_FLAGS_GTT;
    else if (settings.large_bar)
        args->flags = KFD_IOC_ALLOC_MEM_FLAGS_VRAM | KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC;
    else
        args->flags = KFD_IOC_ALLOC_MEM_FLAGS_VRAM;
    buffer_unref(buffer);
    return 0;
}

int kfd_import_dmabuf(unsigned unused UNUSED, void *argument)
{
    struct kfd_ioctl_import_dmabuf_args *args = argument;
    struct buffer *buffer;
    int error = buffer_import((int)args->dmabuf_fd, &buffer);
    if (!error)
        args->handle = add_allocation(buffer, args->va_addr, VM_READ | VM_WRITE | VM_EXECUTE);
    return error;
}

int kfd_export_dmabuf(unsigned unused UNUSED, void *argument)
{
    struct kfd_export_dmabuf *args = argument;
    const struct buffer *buffer = kfd_buffer_of_handle(args->handle);
    int fd = buffer ? buffer_export(buffer, args->flags & O_CLOEXEC) : -EINVAL;
    if (fd < 0)
        return fd;
    args->dmabuf_fd = (uint32_t)fd;
    return 0;
}

int kfd_ipc_export(unsigned unused UNUSED, void *argument)
{
    struct kfd_ipc_export *args = argument;
    const struct buffer *buffer = kfd_buffer_of_handle(args->handle);
    if (!buffer)
        return -EINVAL;
    if (buffer->fd < 0)
        return -EPERM;
    args->share_handle[SHARE_PID] = (uint32_t)getpid();
    args->share_handle[SHARE_FD] = (uint32_t)buffer->fd;
    args->share_handle[SHARE_INODE] = (uint32_t)buffer->inode;
    args->share_handle[SHARE_FLAGS] = args->flags;
    return 0;
}

static int open_shared(const uint32_t *share_handle, struct buffer **buffer)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/%" PRIu32 "/fd/%" PRIu32, share_handle[SHARE_PID],
             share_handle[SHARE_FD]);
    /* The exporter may have freed the buffer, and used the descriptor for anything else. */
    struct stat status;
    if (stat(path, &status) != 0 || (uint32_t)status.st_ino != share_handle[SHARE_INODE])
        return -EINVAL;
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return -EINVAL;
    int error = buffer_import(fd, buffer);
    close(fd);
    return error;
}

int kfd_ipc_import(unsigned unused UNUSED, void *argument)
{
    struct kfd_ipc_import *args = argument;
    struct buffer *buffer;
    int error = open_shared(args->share_handle, &buffer);
    if (error)
        return error;
    args->mmap_offset = buffer_mmap_offset(buffer);
    args->gpu_id = kfd_gpu_id(buffer->gpu);
    args->flags = args->share_handle[SHARE_FLAGS];
    args->handle = add_allocation(buffer, args->va_addr, VM_READ | VM_WRITE | VM_EXECUTE);
    return 0;
}

void kfd_memory_forget(void)
{
    handles_free_all(&allocations);
}
