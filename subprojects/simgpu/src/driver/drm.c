#include "driver/drm.h"

#include <amdgpu_drm.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/handles.h"
#include "base/model.h"
#include "base/report.h"
#include "memory/vm.h"

/* Of struct buffer. libdrm keeps one descriptor per GPU, so one table per GPU will do. */
static struct handles gem_handles[MAX_GPUS];

/* DRM's strings are counted, and not terminated. */
static void copy_string(char *to, __kernel_size_t *length, const char *text)
{
    size_t room = to ? *length : 0;
    *length = strlen(text);
    for (size_t i = 0; i < min_u64(room, *length); i++)
        to[i] = text[i];
}

static int get_version(unsigned gpu UNUSED, void *argument)
{
    struct drm_version *args = argument;
    args->version_major = 3;
    args->version_minor = 49;
    args->version_patchlevel = 0;
    copy_string(args->name, &args->name_len, "amdgpu");
    copy_string(args->date, &args->date_len, "0");
    copy_string(args->desc, &args->desc_len, "simgpu");
    return 0;
}

static int get_client(unsigned gpu UNUSED, void *argument UNUSED)
{
    return -EACCES; /* as on any render node */
}

static int get_cap(unsigned gpu UNUSED, void *argument)
{
    struct drm_get_cap *args = argument;
    args->value =
        args->capability == DRM_CAP_PRIME ? DRM_PRIME_CAP_IMPORT | DRM_PRIME_CAP_EXPORT : 0;
    return 0;
}

static int prime_fd_to_handle(unsigned gpu, void *argument)
{
    struct drm_prime_handle *args = argument;
    struct buffer *buffer;
    int error = buffer_import(args->fd, &buffer);
    if (error)
        return error;
    /* libdrm counts on one handle per buffer. */
    args->handle = buffer->gem_handles[gpu];
    if (args->handle)
        buffer_unref(buffer);
    else
        args->handle = buffer->gem_handles[gpu] = handles_add(&gem_handles[gpu], buffer);
    return 0;
}

static int prime_handle_to_fd(unsigned gpu, void *argument)
{
    struct drm_prime_handle *args = argument;
    const struct buffer *buffer = handles_get(&gem_handles[gpu], args->handle);
    int fd = buffer ? buffer_export(buffer, args->flags & DRM_CLOEXEC) : -ENOENT;
    if (fd < 0)
        return fd;
    args->fd = fd;
    return 0;
}

static int gem_create(unsigned gpu, void *argument)
{
    union drm_amdgpu_gem_create *args = argument;
    if (!(args->in.domains & (AMDGPU_GEM_DOMAIN_VRAM | AMDGPU_GEM_DOMAIN_GTT)))
        return -EINVAL;
    bool in_vram = args->in.domains & AMDGPU_GEM_DOMAIN_VRAM;
    struct buffer *buffer;
    int error = buffer_create(in_vram ? BUFFER_VRAM : BUFFER_GTT, gpu, args->in.bo_size,
                              in_vram ? GRAIN_COARSE : GRAIN_FINE, &buffer);
    if (!error)
        args->out.handle = buffer->gem_handles[gpu] = handles_add(&gem_handles[gpu], buffer);
    return error;
}

static int gem_close(unsigned gpu, void *argument)
{
    const struct drm_gem_close *args = argument;
    struct buffer *buffer = handles_remove(&gem_handles[gpu], args->handle);
    if (!buffer)
        return -EINVAL;
    buffer->gem_handles[gpu] = 0;
    if (buffer->mapping_counts[gpu] > 0)
        vm_unmap_all_of(gpu, buffer);
    buffer_unref(buffer);
    return 0;
}

static int gem_mmap(unsigned gpu, void *argument)
{
    union drm_amdgpu_gem_mmap *args = argument;
    const struct buffer *buffer = handles_get(&gem_handles[gpu], args->in.handle);
    if (!buffer)
        return -ENOENT;
    args->out.addr_ptr = buffer_mmap_offset(buffer);
    return 0;
}

/* ROCr 7.2 tells a stale IPC handle from a good one by a number that it keeps here. */
static int gem_metadata(unsigned gpu, void *argument)
{
    struct drm_amdgpu_gem_metadata *args = argument;
    const struct buffer *buffer = handles_get(&gem_handles[gpu], args->handle);
    if (!buffer)
        return -ENOENT;
    if (args->op == AMDGPU_GEM_METADATA_OP_GET_METADATA)
        return buffer_get_metadata(buffer, &args->data, sizeof(args->data));
    if (args->op != AMDGPU_GEM_METADATA_OP_SET_METADATA ||
        args->data.data_size_bytes > sizeof(args->data.data))
        return -EINVAL;
    return buffer_set_metadata(buffer, &args->data, sizeof(args->data));
}

static int gem_op(unsigned gpu, void *argument)
{
    const struct drm_amdgpu_gem_op *args = argument;
    const struct buffer *buffer = handles_get(&gem_handles[gpu], args->handle);
    if (args->op != AMDGPU_GEM_OP_GET_GEM_CREATE_INFO) {
        report("unsupported: operation %u of DRM ioctl gem_op", args->op);
        return -EINVAL;
    }
    if (!buffer)
        return -ENOENT;
    *(struct drm_amdgpu_gem_create_in *)(uintptr_t)args->value = (struct drm_amdgpu_gem_create_in){
        .bo_size = buffer->size,
        .alignment = PAGE_BYTES,
        .domains = buffer->kind == BUFFER_VRAM ? AMDGPU_GEM_DOMAIN_VRAM : AMDGPU_GEM_DOMAIN_GTT,
    };
    return 0;
}

static int gem_va(unsigned gpu, void *argument)
{
    const struct drm_amdgpu_gem_va *args = argument;
    struct buffer *buffer = handles_get(&gem_handles[gpu], args->handle);
    if (args->operation != AMDGPU_VA_OP_MAP && args->operation != AMDGPU_VA_OP_UNMAP) {
        report("unsupported: operation %u of DRM ioctl gem_va", args->operation);
        return -EINVAL;
    }
    if (!buffer)
        return -ENOENT;
    if (args->operation == AMDGPU_VA_OP_UNMAP)
        return vm_unmap(gpu, args->va_address, buffer);

    struct mapping mapping = {.owner = buffer, .buffer = buffer, .offset = args->offset_in_bo};
    if (args->flags & AMDGPU_VM_PAGE_READABLE)
        mapping.permissions |= VM_READ;
    if (args->flags & AMDGPU_VM_PAGE_WRITEABLE)
        mapping.permissions |= VM_WRITE;
    if (args->flags & AMDGPU_VM_PAGE_EXECUTABLE)
        mapping.permissions |= VM_EXECUTE;
    return vm_map(gpu, args->va_address, args->map_size, &mapping);
}

#define AMDGPU(number) (DRM_COMMAND_BASE + DRM_AMDGPU_##number)

const struct ioctl drm_ioctls[IOCTL_NUMBERS] = {
    [_IOC_NR(DRM_IOCTL_VERSION)] = HANDLED(version, get_version, struct drm_version),
    [_IOC_NR(DRM_IOCTL_GET_CLIENT)] = HANDLED(get_client, get_client, struct drm_client),
    [_IOC_NR(DRM_IOCTL_GET_CAP)] = HANDLED(get_cap, get_cap, struct drm_get_cap),
    [_IOC_NR(DRM_IOCTL_GEM_CLOSE)] = HANDLED(gem_close, gem_close, struct drm_gem_close),
    [_IOC_NR(DRM_IOCTL_PRIME_HANDLE_TO_FD)] =
        HANDLED(prime_handle_to_fd, prime_handle_to_fd, struct drm_prime_handle),
    [_IOC_NR(DRM_IOCTL_PRIME_FD_TO_HANDLE)] =
        HANDLED(prime_fd_to_handle, prime_fd_to_handle, struct drm_prime_handle),
    [_IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE)] = UNSUPPORTED(syncobj_create),
    [AMDGPU(GEM_CREATE)] = HANDLED(gem_create, gem_create, union drm_amdgpu_gem_create),
    [AMDGPU(GEM_MMAP)] = HANDLED(gem_mmap, gem_mmap, union drm_amdgpu_gem_mmap),
    [AMDGPU(CTX)] = UNSUPPORTED(ctx),
    [AMDGPU(BO_LIST)] = UNSUPPORTED(bo_list),
    [AMDGPU(CS)] = UNSUPPORTED(cs),
    [AMDGPU(INFO)] = HANDLED(info, drm_info, struct drm_amdgpu_info),
    [AMDGPU(GEM_METADATA)] = HANDLED(gem_metadata, gem_metadata, struct drm_amdgpu_gem_metadata),
    [AMDGPU(GEM_WAIT_IDLE)] = UNSUPPORTED(gem_wait_idle),
    /* Newer headers have a longer structure than older libraries pass. */
    [AMDGPU(GEM_VA)] = {"gem_va", gem_va,
                        offsetof(struct drm_amdgpu_gem_va, map_size) + sizeof(uint64_t), false},
    [AMDGPU(WAIT_CS)] = UNSUPPORTED(wait_cs),
    [AMDGPU(GEM_OP)] = {"gem_op", gem_op,
                        offsetof(struct drm_amdgpu_gem_op, value) + sizeof(uint64_t), false},
    [AMDGPU(GEM_USERPTR)] = UNSUPPORTED(gem_userptr),
    [AMDGPU(WAIT_FENCES)] = UNSUPPORTED(wait_fences),
    [AMDGPU(VM)] = UNSUPPORTED(vm),
    [AMDGPU(FENCE_TO_HANDLE)] = UNSUPPORTED(fence_to_handle),
    [AMDGPU(SCHED)] = UNSUPPORTED(sched),
};

void drm_forget(void)
{
    for (unsigned gpu = 0; gpu < MAX_GPUS; gpu++)
        handles_finish(&gem_handles[gpu]);
}
