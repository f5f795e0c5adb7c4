/* What each atomic operation computes, in LDS and in memory alike. */
#include "floats.h"
#include "transfer.h"

static double as_float(uint64_t value, bool wide)
{
    return wide ? f64_from_bits(value) : f32_from_bits((uint32_t)value);
}

static int64_t as_signed(uint64_t value, bool wide)
{
    return wide ? (int64_t)value : (int32_t)value;
}

static uint32_t add_f16(uint32_t a, uint32_t b)
{
    return f16_from_f32(f32_from_f16(a) + f32_from_f16(b), ROUND_NEAREST_EVEN);
}

static uint32_t add_bf16(uint32_t a, uint32_t b)
{
    return bf16_from_f32(f32_from_bf16(a) + f32_from_bf16(b));
}

static uint64_t combine_floats(enum atomic_op op, bool wide, uint64_t old, uint64_t data,
                               uint64_t more)
{
    double a = as_float(old, wide);
    double b = as_float(data, wide);
    uint32_t x = (uint32_t)old;
    uint32_t y = (uint32_t)data;
    switch (op) {
    case ATOMIC_FLOAT_ADD:
        return wide ? f64_bits(a + b) : f32_bits((float)(a + b));
    case ATOMIC_FLOAT_MIN:
        return b < a || isnan(a) || (a == b && signbit(b)) ? data : old;
    case ATOMIC_FLOAT_MAX:
        return b > a || isnan(a) || (a == b && !signbit(b)) ? data : old;
    case ATOMIC_FLOAT_COMPARE_SWAP:
        return a == as_float(more, wide) ? data : old;
    case ATOMIC_ADD_F16X2:
        return add_f16(x, y) | add_f16(x >> 16, y >> 16) << 16;
    default:
        return add_bf16(x, y) | add_bf16(x >> 16, y >> 16) << 16;
    }
}

static uint64_t combine(struct memory_form form, uint64_t old, uint64_t data, uint64_t more)
{
    bool wide = form.bytes == 8;
    switch (form.atomic) {
    case ATOMIC_SWAP:
        return data;
    case ATOMIC_COMPARE_SWAP:
        return old == more ? data : old;
    case ATOMIC_ADD:
        return old + data;
    case ATOMIC_SUB:
        return old - data;
    case ATOMIC_REVERSE_SUB:
        return data - old;
    case ATOMIC_SIGNED_MIN:
        return as_signed(data, wide) < as_signed(old, wide) ? data : old;
    case ATOMIC_UNSIGNED_MIN:
        return MIN(old, data);
    case ATOMIC_SIGNED_MAX:
        return as_signed(data, wide) > as_signed(old, wide) ? data : old;
    case ATOMIC_UNSIGNED_MAX:
        return MAX(old, data);
    case ATOMIC_AND:
        return old & data;
    case ATOMIC_OR:
        return old | data;
    case ATOMIC_XOR:
        return old ^ data;
    case ATOMIC_MASK_OR:
        return (old & ~data) | more;
    case ATOMIC_INCREMENT:
        return old >= data ? 0 : old + 1;
    case ATOMIC_DECREMENT:
        return old == 0 || old > data ? data : old - 1;
    case ATOMIC_WRAP:
        return old >= data ? old - data : old + more;
    default:
        return combine_floats(form.atomic, wide, old, data, more);
    }
}

/* Acquires from and releases to host threads that use atomics on the same word. */
#define COMPARE_EXCHANGE(host, expected, desired) \
    __atomic_compare_exchange_n(host, expected, desired, true, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)

uint64_t isa_atomic(void *host, struct memory_form form, uint64_t data, uint64_t more, bool shared)
{
    if (form.bytes == 8) {
        uint64_t old;
        if (!shared) {
            memcpy(&old, host, sizeof old);
            uint64_t updated = combine(form, old, data, more);
            memcpy(host, &updated, sizeof updated);
            return old;
        }
        old = __atomic_load_n((uint64_t *)host, __ATOMIC_RELAXED);
        while (!COMPARE_EXCHANGE((uint64_t *)host, &old, combine(form, old, data, more)))
            continue;
        return old;
    }
    uint32_t old;
    if (!shared) {
        memcpy(&old, host, sizeof old);
        uint32_t updated = (uint32_t)combine(form, old, data, more);
        memcpy(host, &updated, sizeof updated);
        return old;
    }
    old = __atomic_load_n((uint32_t *)host, __ATOMIC_RELAXED);
    while (!COMPARE_EXCHANGE((uint32_t *)host, &old, (uint32_t)combine(form, old, data, more)))
        continue;
    return old;
}
