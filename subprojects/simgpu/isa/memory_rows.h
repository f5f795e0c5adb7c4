/* The opcodes that several memory encodings share. Each list applies ROW(number, name, ...). */
#ifndef SIMGPU_ISA_MEMORY_ROWS_H
#define SIMGPU_ISA_MEMORY_ROWS_H

#include "instruction.h"

#define LOAD(size, place) .form = {.access = ISA_ACCESS_READ, .bytes = (size), .placement = (place)}
#define STORE(size, place) \
    .form = {.access = ISA_ACCESS_WRITE, .bytes = (size), .placement = (place)}
#define ATOMIC(size, op) \
    .form = {.access = ISA_ACCESS_ATOMIC, .bytes = (size), .atomic = ATOMIC_##op}

/* clang-format off */
#define LOADS_AND_STORES(ROW)                                             \
    ROW(16, "load_ubyte", LOAD(1, 0)),                                    \
    ROW(17, "load_sbyte", LOAD(1, PLACE_SIGNED)),                         \
    ROW(18, "load_ushort", LOAD(2, 0)),                                   \
    ROW(19, "load_sshort", LOAD(2, PLACE_SIGNED)),                        \
    ROW(20, "load_dword", LOAD(4, 0)),                                    \
    ROW(21, "load_dwordx2", LOAD(8, 0)),                                  \
    ROW(22, "load_dwordx3", LOAD(12, 0)),                                 \
    ROW(23, "load_dwordx4", LOAD(16, 0)),                                 \
    ROW(24, "store_byte", STORE(1, 0)),                                   \
    ROW(25, "store_byte_d16_hi", STORE(1, PLACE_HIGH_HALF)),              \
    ROW(26, "store_short", STORE(2, 0)),                                  \
    ROW(27, "store_short_d16_hi", STORE(2, PLACE_HIGH_HALF)),             \
    ROW(28, "store_dword", STORE(4, 0)),                                  \
    ROW(29, "store_dwordx2", STORE(8, 0)),                                \
    ROW(30, "store_dwordx3", STORE(12, 0)),                               \
    ROW(31, "store_dwordx4", STORE(16, 0)),                               \
    ROW(32, "load_ubyte_d16", LOAD(1, PLACE_LOW_HALF)),                   \
    ROW(33, "load_ubyte_d16_hi", LOAD(1, PLACE_HIGH_HALF)),               \
    ROW(34, "load_sbyte_d16", LOAD(1, PLACE_SIGNED | PLACE_LOW_HALF)),    \
    ROW(35, "load_sbyte_d16_hi", LOAD(1, PLACE_SIGNED | PLACE_HIGH_HALF)), \
    ROW(36, "load_short_d16", LOAD(2, PLACE_LOW_HALF)),                   \
    ROW(37, "load_short_d16_hi", LOAD(2, PLACE_HIGH_HALF))

#define INTEGER_ATOMICS_OF_SIZE(ROW, base, suffix, size)                  \
    ROW((base) + 0, "atomic_swap" suffix, ATOMIC(size, SWAP)),            \
    ROW((base) + 1, "atomic_cmpswap" suffix, ATOMIC(size, COMPARE_SWAP)), \
    ROW((base) + 2, "atomic_add" suffix, ATOMIC(size, ADD)),              \
    ROW((base) + 3, "atomic_sub" suffix, ATOMIC(size, SUB)),              \
    ROW((base) + 4, "atomic_smin" suffix, ATOMIC(size, SIGNED_MIN)),      \
    ROW((base) + 5, "atomic_umin" suffix, ATOMIC(size, UNSIGNED_MIN)),    \
    ROW((base) + 6, "atomic_smax" suffix, ATOMIC(size, SIGNED_MAX)),      \
    ROW((base) + 7, "atomic_umax" suffix, ATOMIC(size, UNSIGNED_MAX)),    \
    ROW((base) + 8, "atomic_and" suffix, ATOMIC(size, AND)),              \
    ROW((base) + 9, "atomic_or" suffix, ATOMIC(size, OR)),                \
    ROW((base) + 10, "atomic_xor" suffix, ATOMIC(size, XOR)),             \
    ROW((base) + 11, "atomic_inc" suffix, ATOMIC(size, INCREMENT)),       \
    ROW((base) + 12, "atomic_dec" suffix, ATOMIC(size, DECREMENT))

#define INTEGER_ATOMICS(ROW, base)                                        \
    INTEGER_ATOMICS_OF_SIZE(ROW, base, "", 4),                            \
    INTEGER_ATOMICS_OF_SIZE(ROW, (base) + 32, "_x2", 8)

/* `narrow` holds the flags of the two that flat instructions lack on gfx90a. */
#define FLOAT_ATOMICS(ROW, narrow)                                        \
    ROW(77, "atomic_add_f32", ATOMIC(4, FLOAT_ADD), .flags = (narrow)),   \
    ROW(78, "atomic_pk_add_f16", ATOMIC(4, ADD_F16X2), .flags = (narrow)), \
    ROW(79, "atomic_add_f64", ATOMIC(8, FLOAT_ADD)),                      \
    ROW(80, "atomic_min_f64", ATOMIC(8, FLOAT_MIN)),                      \
    ROW(81, "atomic_max_f64", ATOMIC(8, FLOAT_MAX))
/* clang-format on */

#endif
