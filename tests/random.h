/* A small seeded generator (SplitMix64), so that a property test that fails does so every time. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stddef.h>
#include <stdint.h>

static inline uint64_t random_next(uint64_t *state)
{
    uint64_t value = *state += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

static inline uint32_t random_below(uint64_t *state, size_t limit)
{
    return (uint32_t)(random_next(state) % limit);
}

static inline void random_fill(uint64_t *state, void *out, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        value = i % 8 ? value >> 8 : random_next(state);
        ((uint8_t *)out)[i] = (uint8_t)value;
    }
}

#endif
