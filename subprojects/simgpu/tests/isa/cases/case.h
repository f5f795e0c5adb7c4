/*
 * A case is a function of one lane's inputs, compiled both as a kernel and for the host, whose two
 * results must agree. Its body sees:
 *
 *   A, B, C     64 bits that differ between lanes    a, b, c     their low dwords
 *   da, db, dc  the same, as doubles                 fa, fb, fc  and as floats
 *   S, T        64 bits that all lanes share         s, t        their low dwords
 *   old         the high dword of C                  ha, hb, hc  the low shorts, as halves
 *
 * A name that ends in _near may differ by two units in the last place of a float.
 */
#ifndef SIMGPU_TESTS_ISA_CASE_H
#define SIMGPU_TESTS_ISA_CASE_H

#include <stdbool.h>

#include "inputs.h"

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t i8;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;
typedef _Float16 half;

#define INLINE static inline __attribute__((always_inline, unused))
#define EXPORT __attribute__((visibility("default")))
#define AS(type, value) __builtin_bit_cast(type, value)

INLINE float as_f32(u32 word)
{
    return AS(float, word);
}

INLINE half as_f16(u32 word)
{
    return AS(half, (u16)word);
}

/* Which NaN an operation gives is not the same on every machine. */
INLINE u32 f16(half value)
{
    return value != value ? 0x7e00 : AS(u16, value);
}

INLINE u32 f32(float value)
{
    return value != value ? 0x7fc00000 : AS(u32, value);
}

INLINE u64 f64(double value)
{
    return value != value ? 0x7ff8000000000000 : AS(u64, value);
}

INLINE u64 join(u32 high, u32 low)
{
    return (u64)high << 32 | low;
}

INLINE u32 halves(u32 high, u32 low)
{
    return high << 16 | (low & 0xffff);
}

INLINE i64 limit(i64 value, i64 low, i64 high)
{
    return value < low ? low : value > high ? high : value;
}

#define OPERANDS                                                                                \
    __attribute__((unused)) u64 A = in->lanes[0][lane], B = in->lanes[1][lane],                 \
                                C = in->lanes[2][lane], S = in->uniform[0], T = in->uniform[1]; \
    __attribute__((unused)) u32 a = A, b = B, c = C, s = S, t = T, old = C >> 32;               \
    __attribute__((unused)) float fa = as_f32(a), fb = as_f32(b), fc = as_f32(c);               \
    __attribute__((unused)) double da = AS(double, A), db = AS(double, B), dc = AS(double, C);  \
    __attribute__((unused)) half ha = as_f16(a), hb = as_f16(b), hc = as_f16(c)

#ifdef __AMDGCN__

#define GLOBAL __attribute__((address_space(1)))
#define LOCAL __attribute__((address_space(3)))
#define ON_GPU(gpu, host) gpu

#define CASE(name, ...)                                                                        \
    EXPORT __attribute__((amdgpu_kernel)) void case_##name(GLOBAL struct wave_inputs *inputs,  \
                                                           GLOBAL u64 *results)                \
    {                                                                                          \
        u32 lane = __builtin_amdgcn_workitem_id_x(), wave = __builtin_amdgcn_workgroup_id_x(); \
        GLOBAL struct wave_inputs *in = &inputs[wave];                                         \
        OPERANDS;                                                                              \
        if (in->active >> lane & 1)                                                            \
            results[wave * 64 + lane] = (__VA_ARGS__);                                         \
    }

INLINE u32 uniform(u32 value)
{
    return __builtin_amdgcn_readfirstlane(value);
}

INLINE u64 uniform64(u64 value)
{
    return join(uniform(value >> 32), uniform(value));
}

/* `text` leaves its result in %[d], which starts as `old`, or in %[D], which starts as C. */
#define RUN(text, ...)                                                                          \
    u32 d = old;                                                                                \
    u64 D = C;                                                                                  \
    __asm__ volatile(text                                                                       \
                     : [d] "+&v"(d), [D] "+&v"(D)                                               \
                     : [a] "v"(a), [b] "v"(b), [c] "v"(c), [A] "v"(A), [B] "v"(B), [C] "v"(C),  \
                       [s] "s"(uniform(s)), [t] "s"(uniform(t)),                                \
                       [S] "s"(uniform64(S))__VA_OPT__(, ) __VA_ARGS__                          \
                     : "vcc", "scc", "memory", "s40", "s41", "s42", "s43", "v40", "v41", "v42", \
                       "v43", "a0", "a1")

#else

#define ON_GPU(gpu, host) host

#define CASE(name, ...)                                      \
    EXPORT u64 case_##name(struct wave_inputs *in, u32 lane) \
    {                                                        \
        OPERANDS;                                            \
        return (__VA_ARGS__);                                \
    }

#endif

/* An instruction that compilers seldom choose, against what it should compute. */
#define ASM(name, text, result, expected) \
    CASE(name, ON_GPU(({                  \
                          RUN(text);      \
                          result;         \
                      }),                 \
                      expected))
#define ASM32(name, text, expected) ASM(name, text, d, (u32)(expected))
#define ASM64(name, text, expected) ASM(name, text, D, (u64)(expected))
#define ASM_F16(name, text, expected) ASM(name, text, f16(as_f16(d)), f16(expected))
#define ASM_F32(name, text, expected) ASM(name, text, f32(as_f32(d)), f32(expected))
#define ASM_F64(name, text, expected) ASM(name, text, f64(AS(double, D)), f64(expected))
#define B32_OP(op, operands, expected) ASM32(op, #op " %[d], " operands, expected)

/* What `a` is in another lane. */
#define A_IN(source) ((u32)in->lanes[0][source])

#endif
