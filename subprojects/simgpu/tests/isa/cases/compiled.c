/* Ordinary C: the compiler chooses the instructions. */
#include "case.h"

#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max

/* Once with operands that differ between lanes, and once for the scalar unit. */
#define BOTH_UNITS(name, type, ...) \
    CASE(vector_##name##_##type, ({ \
             type x = A, y = B;     \
             (void)y;               \
             __VA_ARGS__;           \
         }))                        \
    CASE(scalar_##name##_##type, ({ \
             type x = S, y = T;     \
             (void)y;               \
             __VA_ARGS__;           \
         }))

#define INTEGER(U, I, width)                                                                       \
    BOTH_UNITS(arithmetic, U, (U)((u64)(U)(x + y) * (U)(x - y) + 77))                              \
    BOTH_UNITS(logic, U, (U)((x & ~y) + (x | ~y) + ~(x ^ y) * 3 + ~(x | y) * 5 + ~(x & y) * 7))    \
    BOTH_UNITS(shifts, U, (U)((u64)x << y % width) ^ x >> y / 64 % width)                          \
    BOTH_UNITS(shifts, I, x >> (y & (width - 1)))                                                  \
    BOTH_UNITS(rotate, U, __builtin_rotateleft##width(x, y))                                       \
    BOTH_UNITS(reverse, U, __builtin_bitreverse##width(x))                                         \
    BOTH_UNITS(count, U,                                                                           \
               __builtin_popcountg(x) | __builtin_clzg(x, 99) << 8 | __builtin_ctzg(x, 99) << 16)  \
    BOTH_UNITS(divide, U, y ? (u64)(x / y) * 31 + x % y : 0)                                       \
    BOTH_UNITS(divide, I, y != 0 && y != -1 ? (u64)(x / y) * 31 + x % y : 0)                       \
    BOTH_UNITS(by_constant, I, (u64)(x / 7) + (U)y / 10)                                           \
    BOTH_UNITS(extremes, U, (u64)MIN(x, y) * 3 + MAX(x, y))                                        \
    BOTH_UNITS(extremes, I,                                                                        \
               (u64)MIN(x, y) * 3 + MAX(x, y) + (U)__builtin_elementwise_abs((I)(x | 1)))          \
    BOTH_UNITS(compare, U, (x < y) | (x <= 90) << 1 | (x == y) << 2 | (y > 3) << 3)                \
    BOTH_UNITS(compare, I, (x < y) | (x <= 90) << 1 | (x != y) << 2 | (y >= -3) << 3)              \
    BOTH_UNITS(saturate, U,                                                                        \
               (u64)__builtin_elementwise_add_sat(x, y) * 3 + __builtin_elementwise_sub_sat(x, y)) \
    BOTH_UNITS(saturate, I,                                                                        \
               (u64)__builtin_elementwise_add_sat(x, y) * 3 + __builtin_elementwise_sub_sat(x, y)) \
    BOTH_UNITS(overflow, U, ({                                                                     \
                   U r;                                                                            \
                   __builtin_mul_overflow(x, y, &r) ? 5 : r;                                       \
               }))                                                                                 \
    BOTH_UNITS(overflow, I, ({                                                                     \
                   I r;                                                                            \
                   __builtin_add_overflow(x, y, &r) ? 5 : r;                                       \
               }))                                                                                 \
    CASE(to_float_##U, f64((U)A) ^ f32((U)B))                                                      \
    CASE(to_float_##I, f64((I)A) ^ f32((I)B))                                                      \
    CASE(from_float_##U,                                                                           \
         (da >= 0 && da < 0x1p##width ? (U)da : 1) ^ (fb >= 0 && fb < 0x1p##width ? (U)fb : 2))    \
    CASE(from_float_##I, (__builtin_fabs(da) < 0x1p##width / 2 ? (I)da : 1) ^                      \
                             (__builtin_fabsf(fb) < 0x1p##width / 2 ? (I)fb : 2))

INTEGER(u8, i8, 8)
INTEGER(u16, i16, 16)
INTEGER(u32, i32, 32)
INTEGER(u64, i64, 64)

CASE(high_product, (u64)((unsigned __int128)A * B >> 64) ^ (u64)((__int128)(i64)S * (i64)T >> 64))
CASE(wide_sum, (u64)((((unsigned __int128)A << 64 | B) + ((unsigned __int128)C << 70 | S)) >> 40))
CASE(swap_bytes, __builtin_bswap64(A) ^ __builtin_bswap32(s) ^ __builtin_bswap16(b))
CASE(bytes_as_floats, f32((u8)a + (float)(u8)(a >> 8) * (u8)(a >> 16) - (a >> 24)))
CASE(select_bits, (a & b) | (~a & c))

/* Zeros are left out of the extremes: C does not say which of the two is less. */
#define FLOATING(bits, x, y, z, suffix)                                                        \
    CASE(add_##bits, bits(x + y))                                                              \
    CASE(subtract_##bits, bits(x - y))                                                         \
    CASE(multiply_##bits, bits((x) * (y)))                                                     \
    CASE(divide_##bits, bits(x / y))                                                           \
    CASE(root_##bits, bits(__builtin_sqrt##suffix(x)))                                         \
    CASE(modifiers_##bits, bits(-__builtin_elementwise_abs(x) * -y))                           \
    CASE(constants_##bits, bits(x * 4) ^ bits(y - (typeof(x))0.5) ^ bits(z * 1000))            \
    CASE(copy_sign_##bits, bits(__builtin_copysign##suffix(x, y)))                             \
    CASE(floor_##bits, bits(__builtin_floor##suffix(x)))                                       \
    CASE(ceil_##bits, bits(__builtin_ceil##suffix(x)))                                         \
    CASE(trunc_##bits, bits(__builtin_trunc##suffix(x)))                                       \
    CASE(rint_##bits, bits(__builtin_rint##suffix(x)))                                         \
    CASE(round_##bits, bits(__builtin_round##suffix(x)))                                       \
    CASE(least_##bits, x == x && y == y && x != 0 ? bits(__builtin_fmin##suffix(x, y)) : 0)    \
    CASE(greatest_##bits, x == x && y == y && x != 0 ? bits(__builtin_fmax##suffix(x, y)) : 0) \
    CASE(compare_##bits, (x < y) | (x <= z) << 1 | (y == z) << 2 | !(z >= 1) << 3 |            \
                             __builtin_isunordered(x, z) << 4 |                                \
                             __builtin_islessgreater(x, y) << 5)                               \
    CASE(classify_##bits, __builtin_isfpclass(x, 0x155) | __builtin_isfpclass(x, 0x266) << 1 | \
                              __builtin_isfpclass(x, 0x078) << 2 |                             \
                              __builtin_isfpclass(x, 0x380) << 3)

FLOATING(f16, ha, hb, hc, f16)
FLOATING(f32, fa, fb, fc, f)
FLOATING(f64, da, db, dc, )

CASE(fused_f16, f16(ON_GPU(__builtin_fmaf16(ha, hb, hc), (half)((double)ha * hb + hc))))
CASE(fused_f32, f32(__builtin_fmaf(fa, fb, fc)) ^ f32(__builtin_fmaf(fa, 1.7F, fb)) ^
                    f32(__builtin_fmaf(fc, fb, 1.7F)))
CASE(fused_f64, f64(__builtin_fma(da, db, dc)))
CASE(fused_mixed, f32(__builtin_fmaf(ha, -(float)as_f16(b >> 16), fc)))
CASE(scale_f32, f32(__builtin_ldexpf(fa, (i8)b)))
CASE(scale_f64, f64(__builtin_ldexp(da, (i16)b / 16)))
CASE(split_f32, __builtin_isfinite(fa) ? ({
         int e;
         float m = __builtin_frexpf(fa, &e);
         join(e, f32(m));
     })
                                       : 0)
CASE(split_f64, __builtin_isfinite(da) ? ({
         int e;
         double m = __builtin_frexp(da, &e);
         f64(m) + e;
     })
                                       : 0)
CASE(narrow_floats, join(f32(da), f16(fb)))
CASE(widen_floats, f64(fa) ^ f32(hb))
CASE(half_integers, join(f16((i16)a), f16((u16)b)) ^ (hc > -32768 && hc < 32768 ? (i16)hc : 0))

typedef u8 u8x4 __attribute__((ext_vector_type(4)));
typedef u16 u16x2 __attribute__((ext_vector_type(2)));
typedef i16 i16x2 __attribute__((ext_vector_type(2)));
typedef half f16x2 __attribute__((ext_vector_type(2)));
typedef float f32x2 __attribute__((ext_vector_type(2)));
typedef u32 u32x16 __attribute__((ext_vector_type(16)));

#define PACKED(name, type, from, ...)                                                  \
    CASE(name##_##type, ({                                                             \
             type x = AS(type, (from)A), y = AS(type, (from)B), z = AS(type, (from)C); \
             (void)z;                                                                  \
             type r = __VA_ARGS__;                                                     \
             RESULT_##type;                                                            \
         }))
#define RESULT_u8x4 AS(u32, r)
#define RESULT_u16x2 AS(u32, r)
#define RESULT_i16x2 AS(u32, r)
#define RESULT_f16x2 halves(f16(r.y), f16(r.x))
#define RESULT_f32x2 join(f32(r.y), f32(r.x))

PACKED(arithmetic, u8x4, u32, (x + y) * z.wzyx - (x >> 3))
PACKED(shuffle, u8x4, u32, __builtin_shufflevector(x, y, 6, 1, 7, 0))
PACKED(arithmetic, u16x2, u32, (x + y.yx) * z - y + 3)
PACKED(shifts, u16x2, u32, (x << (y & 15)) + (z >> (y.yx & 15)))
PACKED(extremes, u16x2, u32, MIN(x, y) - MAX(y, z.xx))
PACKED(saturate, u16x2, u32,
       __builtin_elementwise_add_sat(x, y) ^ __builtin_elementwise_sub_sat(x, z))
PACKED(extremes, i16x2, u32, MIN(x, y) ^ MAX(y, z.yy) ^ x >> (z & 15))
PACKED(saturate, i16x2, u32,
       __builtin_elementwise_add_sat(x, y) ^ __builtin_elementwise_sub_sat(x, z))
PACKED(add, f16x2, u32, x - y.yx)
PACKED(multiply, f16x2, u32, (x * y.xx))
PACKED(constants, f16x2, u32, (x.yx * (f16x2){2, 2}) + (f16x2){0, 0} * y)
PACKED(add, f32x2, u64, x - y.yx + 1)
PACKED(multiply, f32x2, u64, (x * y.yy) * as_f32(s))
PACKED(fused, f32x2, u64, __builtin_elementwise_fma(x, -y, z.yx))

/* Indexing a vector in registers takes GPR indexing, in a loop if the index varies. */
INLINE u32 index_registers(u32 seed, u32 write, u32 read)
{
    u32x16 values = (u32x16){1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16} * seed;
    values[write % 16] = ~seed;
    return values[read % 16];
}

CASE(index_uniformly, index_registers(a, s, t))
CASE(index_by_lane, index_registers(a, b, c))

INLINE u64 index_scratch(u32 seed, u32 offset)
{
    union {
        u8 bytes[160];
        i16 shorts[80];
        u64 longs[20];
    } memory;
    for (u32 i = 0; i < 160; i++)
        memory.bytes[(i + offset % 160) % 160] = seed * i >> 5;
    __builtin_memcpy(&memory.bytes[seed % 150], &offset, sizeof offset);
    u64 unaligned;
    __builtin_memcpy(&unaligned, &memory.bytes[offset % 150], sizeof unaligned);
    return unaligned + memory.shorts[seed % 80] + memory.longs[offset % 20];
}

CASE(scratch, index_scratch(a, b))

static __attribute__((noinline)) u64 recurse(u32 depth, u64 *total)
{
    u64 local = depth;
    if (depth > 1)
        *total += recurse(depth - 1, &local) ^ recurse(depth - 2, total);
    return local * 3 + *total;
}

CASE(recursion, ({
         u64 total = B;
         recurse(a % 6, &total);
     }))

static u64 twice(u64 x)
{
    return 2 * x;
}

static u64 squared(u64 x)
{
    return x * x;
}

static u64 inverted(u64 x)
{
    return ~x;
}

static u64 (*const volatile functions[])(u64) = {twice, squared, inverted};

CASE(indirect_calls, functions[b % 3](A))

INLINE u32 collatz_steps(u32 value)
{
    u32 steps = 0;
    for (; value > 1 && steps < 40; steps++)
        value = value % 2 ? 3 * value + 1 : value / 2;
    return steps;
}

CASE(divergent_loop, collatz_steps(a % 100) + collatz_steps(s % 100))
