/* Integer helpers that are defined for every input. */
#ifndef SIMGPU_ISA_BITS_H
#define SIMGPU_ISA_BITS_H

#include <stdint.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Bits high to low inclusive, as the manuals write them. */
static inline uint32_t bits(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & UINT32_MAX >> (31 - (high - low));
}

static inline uint32_t bit(uint32_t word, unsigned position)
{
    return word >> position & 1;
}

/* `width` is 1 to 32. */
static inline int32_t sign_extend(uint32_t value, unsigned width)
{
    return (int32_t)(value << (32 - width)) >> (32 - width);
}

static inline uint64_t low_bits(uint64_t count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline int64_t saturate(int64_t value, int64_t low, int64_t high)
{
    return value < low ? low : MIN(value, high);
}

static inline uint32_t reverse_bits(uint32_t value)
{
    value = (value & 0x55555555) << 1 | (value >> 1 & 0x55555555);
    value = (value & 0x33333333) << 2 | (value >> 2 & 0x33333333);
    value = (value & 0x0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f);
    return __builtin_bswap32(value);
}

/* The searches give all ones when there is no bit to find. */
static inline uint32_t find_lowest_one(uint64_t value)
{
    return value ? (uint32_t)__builtin_ctzll(value) : UINT32_MAX;
}

/* Counts from the top of a value of `width` bits. */
static inline uint32_t find_highest_one(uint64_t value, unsigned width)
{
    return value ? (uint32_t)__builtin_clzll(value) - (64 - width) : UINT32_MAX;
}

static inline uint32_t find_highest_unlike_sign(int64_t value, unsigned width)
{
    return find_highest_one((uint64_t)(value < 0 ? ~value : value), width);
}

#endif
