/* GPU code for test_dispatch and the benchmark. */
#include <stdint.h>

#define KERNEL __attribute__((amdgpu_kernel, visibility("default"))) void
#define GLOBAL __attribute__((address_space(1)))
#define SHARED static __attribute__((address_space(3), loader_uninitialized))
#define ITEM(axis) __builtin_amdgcn_workitem_id_##axis()
#define GROUP(axis) __builtin_amdgcn_workgroup_id_##axis()

static void barrier(void)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

/* For groups of 8 x 4 x 3 in a grid that fits in 32 x 32 x 32. */
KERNEL count_items(GLOBAL uint32_t *counts)
{
    uint32_t x = GROUP(x) * 8 + ITEM(x), y = GROUP(y) * 4 + ITEM(y), z = GROUP(z) * 3 + ITEM(z);
    __atomic_fetch_add(&counts[(z * 32 + y) * 32 + x], 1, __ATOMIC_RELAXED);
}

KERNEL report_inputs(GLOBAL uint64_t *out)
{
    out[0] = (uint64_t)__builtin_amdgcn_dispatch_ptr();
    out[1] = (uint64_t)__builtin_amdgcn_queue_ptr();
    __asm__("v_lshlrev_b64 %0, 0, %1" : "=v"(out[2]) : "s"(__builtin_amdgcn_kernarg_segment_ptr()));
    out[3] = __builtin_amdgcn_s_memrealtime();
    out[4] = __builtin_amdgcn_s_memtime();
}

KERNEL copy(GLOBAL uint64_t *to, GLOBAL const uint64_t *from)
{
    uint32_t i = GROUP(x) * 64 + ITEM(x);
    to[i] = from[i];
}

/* For groups of 256, whose last wave leaves before the barriers. */
KERNEL sum_in_lds(GLOBAL uint32_t *sums)
{
    SHARED uint32_t terms[256];
    uint32_t i = ITEM(x);
    if (__builtin_amdgcn_readfirstlane((int32_t)i) >= 192)
        return;
    terms[i] = GROUP(x) + i;
    for (uint32_t step = 1; step < 192; step *= 2) {
        barrier();
        if (i % (2 * step) == 0 && i + step < 192)
            terms[i] += terms[i + step];
    }
    if (i == 0)
        sums[GROUP(x)] = terms[0];
}

/* Each group waits for the one after it, so all must be resident at once. */
KERNEL wait_for_next(GLOBAL uint32_t *flags)
{
    uint32_t seen;
    while (!(seen = __atomic_load_n(&flags[GROUP(x) + 1], __ATOMIC_ACQUIRE)))
        continue;
    __atomic_store_n(&flags[GROUP(x)], seen + 1, __ATOMIC_RELEASE);
}

/* The same, in a way that does not look like polling. */
KERNEL wait_for_next_quietly(GLOBAL uint32_t *flags)
{
    uint32_t seen;
    do /* NOLINT(bugprone-infinite-loop): the assembly updates `seen` */
        __asm__ volatile("global_load_dword %0, %1, off" : "=v"(seen) : "v"(&flags[GROUP(x) + 1]));
    while (!seen);
    flags[GROUP(x)] = seen + 1;
}

KERNEL take_tickets(GLOBAL uint32_t *order)
{
    for (uint32_t i = 0; i < 100; i++)
        order[1 + __atomic_fetch_add(order, 1, __ATOMIC_RELAXED)] = GROUP(x);
}

KERNEL increment(GLOBAL uint64_t *counter, uint64_t times)
{
    while (times--)
        __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

/* Counts the loads of 8 and of 16 bytes at words[0] whose first and last dwords differ. */
KERNEL count_torn_loads(GLOBAL uint32_t *words, uint64_t times)
{
    typedef uint32_t pair __attribute__((ext_vector_type(2)));
    typedef uint32_t quad __attribute__((ext_vector_type(4)));
    uint32_t torn = 0;
    while (times--) {
        pair two;
        quad four;
        __asm__ volatile("global_load_dwordx2 %0, %1, off" : "=&v"(two) : "v"(words));
        __asm__ volatile("global_load_dwordx4 %0, %1, off" : "=&v"(four) : "v"(words));
        torn += (two.x != two.y) + (four.x != four.w);
    }
    __atomic_fetch_add(&words[64], torn, __ATOMIC_RELAXED);
}

KERNEL store_quads(GLOBAL uint32_t *words, uint64_t times)
{
    typedef uint32_t quad __attribute__((ext_vector_type(4)));
    while (times--)
        *(GLOBAL volatile quad *)words = (uint32_t)times * 64 + ITEM(x);
}

KERNEL initialise_gws(uint64_t groups)
{
    __builtin_amdgcn_ds_gws_init(groups - 1, 0);
}

/* Rotates the values by one place in each of three rounds. */
KERNEL rotate_with_gws(GLOBAL volatile uint32_t *values, uint64_t groups)
{
    for (uint32_t round = 0; round < 3; round++) {
        uint32_t next = values[(GROUP(x) + 1) % groups];
        __builtin_amdgcn_ds_gws_barrier(groups - 1, 0);
        values[GROUP(x)] = next;
        __builtin_amdgcn_ds_gws_barrier(groups - 1, 0);
    }
}

/* Group 0 lets the others through a semaphore: one, then two, then whoever still waits. */
KERNEL pass_semaphore(GLOBAL volatile uint32_t *counts)
{
    if (GROUP(x)) {
        __builtin_amdgcn_ds_gws_sema_p(1);
        counts[0]++;
        return;
    }
    for (uint32_t phase = 0; phase < 4; phase++) {
        if (phase == 1)
            __builtin_amdgcn_ds_gws_sema_v(1);
        else if (phase == 2)
            __builtin_amdgcn_ds_gws_sema_br(2, 1);
        else if (phase == 3)
            __builtin_amdgcn_ds_gws_sema_release_all(1);
        __builtin_amdgcn_s_sleep(1);
        counts[1 + phase] = counts[0];
    }
}

/* Writes to the given index of a private array, sleeps, and reads it back. */
KERNEL use_scratch(GLOBAL uint32_t *values, uint64_t index)
{
    volatile uint32_t local[16];
    uint32_t i = GROUP(x) * 64 + ITEM(x);
    local[index] = values[i];
    __builtin_amdgcn_s_sleep(1);
    values[i] = local[index] + 1;
}

KERNEL signal_then_abort(uint64_t event)
{
    __builtin_amdgcn_s_sendmsg(1, event);
    __asm__ volatile("s_trap 3");
    __builtin_trap();
}

KERNEL release_and_acquire(GLOBAL uint32_t *flags)
{
    __atomic_store_n(&flags[0], 1, __ATOMIC_RELEASE);
    flags[2] = __atomic_load_n(&flags[1], __ATOMIC_ACQUIRE);
}

/* A stencil through LDS with a hash beside it, for groups of 256. */
KERNEL mixed_work(GLOBAL float *values, GLOBAL uint32_t *hashes, uint64_t rounds)
{
    SHARED float tile[256];
    uint32_t i = ITEM(x), base = GROUP(x) * 256, hash = i;
#pragma nounroll
    for (uint32_t round = 0; round < rounds; round++) {
        uint32_t place = base + (i + round) % 256;
        float value = values[place];
        tile[i] = value;
        barrier();
        float left = tile[(i + 255) % 256], right = tile[(i + 1) % 256];
        value = 0.5F * value + 0.25F * (left + right);
        hash = (hash ^ hash >> 15) * 0x2c1b3c6d + round;
        values[place] = hash & 256 ? value : value + 1;
        hashes[place] += hash;
        barrier();
    }
}
