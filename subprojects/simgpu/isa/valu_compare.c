/* Vector comparisons. The low bits of an opcode are the set of outcomes for which it is true. */
#include "valu.h"

enum {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
    UNORDERED = 8,
};

#define OUTCOME(a, b) \
    ((flag((a) < (b)) & LESS) | (flag((a) == (b)) & EQUAL) | (flag((a) > (b)) & GREATER))
#define FLOAT_OUTCOME(a, b) (OUTCOME(a, b) | (flag(isunordered(a, b)) & UNORDERED))

/* Signed. Working in halves keeps eight lanes to a vector. */
ALWAYS_INLINE uint32_t wide_outcome(uint32_t a_low, uint32_t b_low, uint32_t a_high,
                                    uint32_t b_high)
{
    uint32_t high = OUTCOME((int32_t)a_high, (int32_t)b_high);
    return (high & (LESS | GREATER)) | (flag(a_high == b_high) & OUTCOME(a_low, b_low));
}

KERNEL(compare_u32, flag, u32, u32, u32, (variant & OUTCOME(a, b)))
KERNEL(compare_i32, flag, i32, i32, u32, (variant & OUTCOME(a, b)))
KERNEL(compare_u64, flag, u32, u32, u32,
       (variant & wide_outcome(a, b, x[LANES + i] ^ F32_SIGN, y[LANES + i] ^ F32_SIGN)))
KERNEL(compare_i64, flag, u32, u32, u32, (variant & wide_outcome(a, b, x[LANES + i], y[LANES + i])))
KERNEL(compare_f32, flag, f32, f32, u32, (variant & FLOAT_OUTCOME(a, b)))
KERNEL(compare_f64, flag, f64, f64, u32, (variant & FLOAT_OUTCOME(a, b)))

/*
 * The classes are the signalling and the quiet NaN, then from minus infinity up to plus infinity.
 * `top` is the value's high dword, with the lowest bit set if any bit below it is.
 */
ALWAYS_INLINE uint32_t class_bit(uint32_t top, uint32_t smallest_normal, uint32_t infinity,
                                 uint32_t quiet)
{
    uint32_t magnitude = top & ~F32_SIGN;
    uint32_t rank =
        (uint32_t)((magnitude > 0) + (magnitude >= smallest_normal) + (magnitude == infinity));
    uint32_t number = top & F32_SIGN ? 5 - rank : 6 + rank;
    return 1U << (magnitude > infinity ? (magnitude & quiet) != 0 : number);
}

/* The variant is the smallest normal value of the type before widening, as f32 bits. */
KERNEL(class_f32, flag, u32, u32, u32, (b & class_bit(a, variant, F32_INFINITY, F32_QUIET)))
KERNEL(class_f64, flag, u32, u32, u32,
       (b & class_bit(x[LANES + i] | (a != 0), 1U << 20, F64_INFINITY >> 32, F64_QUIET >> 32)))

#define COMPARE(number, name, function, type, more)                                 \
    VOP3(number, name, function, TYPES(NONE, type, type), .variant = (number) % 16, \
         .flags = WRITES_MASK | (more))
#define BOTH(number, suffix, function, type)             \
    COMPARE(number, "v_cmp_" suffix, function, type, 0), \
        COMPARE((number) + 16, "v_cmpx_" suffix, function, type, WRITES_EXEC)

/* Integers are never unordered, so bit 3 of their opcodes is free to mean unsigned. */
#define INTEGERS(base, suffix, ...)                                                               \
    BOTH((base) + 0, "f_" suffix, __VA_ARGS__), BOTH((base) + 1, "lt_" suffix, __VA_ARGS__),      \
        BOTH((base) + 2, "eq_" suffix, __VA_ARGS__), BOTH((base) + 3, "le_" suffix, __VA_ARGS__), \
        BOTH((base) + 4, "gt_" suffix, __VA_ARGS__), BOTH((base) + 5, "ne_" suffix, __VA_ARGS__), \
        BOTH((base) + 6, "ge_" suffix, __VA_ARGS__), BOTH((base) + 7, "t_" suffix, __VA_ARGS__)

#define FLOATS(base, suffix, ...)                                                                 \
    BOTH((base) + 0, "f_" suffix, __VA_ARGS__), BOTH((base) + 1, "lt_" suffix, __VA_ARGS__),      \
        BOTH((base) + 2, "eq_" suffix, __VA_ARGS__), BOTH((base) + 3, "le_" suffix, __VA_ARGS__), \
        BOTH((base) + 4, "gt_" suffix, __VA_ARGS__), BOTH((base) + 5, "lg_" suffix, __VA_ARGS__), \
        BOTH((base) + 6, "ge_" suffix, __VA_ARGS__), BOTH((base) + 7, "o_" suffix, __VA_ARGS__),  \
        BOTH((base) + 8, "u_" suffix, __VA_ARGS__), BOTH((base) + 9, "nge_" suffix, __VA_ARGS__), \
        BOTH((base) + 10, "nlg_" suffix, __VA_ARGS__),                                            \
        BOTH((base) + 11, "ngt_" suffix, __VA_ARGS__),                                            \
        BOTH((base) + 12, "nle_" suffix, __VA_ARGS__),                                            \
        BOTH((base) + 13, "neq_" suffix, __VA_ARGS__),                                            \
        BOTH((base) + 14, "nlt_" suffix, __VA_ARGS__),                                            \
        BOTH((base) + 15, "tru_" suffix, __VA_ARGS__)

#define CLASS(number, name, function, type, smallest_normal, more)                     \
    VOP3(number, name, function, TYPES(NONE, type, B32), .variant = (smallest_normal), \
         .flags = WRITES_MASK | IGNORES_MODE | (more))

const struct opcode isa_compare_opcodes[] = {
    CLASS(16, "v_cmp_class_f32", class_f32, F32, 0x00800000, 0),
    CLASS(17, "v_cmpx_class_f32", class_f32, F32, 0x00800000, WRITES_EXEC),
    CLASS(18, "v_cmp_class_f64", class_f64, F64, 0, 0),
    CLASS(19, "v_cmpx_class_f64", class_f64, F64, 0, WRITES_EXEC),
    CLASS(20, "v_cmp_class_f16", class_f32, F16, 0x38800000, 0),
    CLASS(21, "v_cmpx_class_f16", class_f32, F16, 0x38800000, WRITES_EXEC),
    FLOATS(32, "f16", compare_f32, F16),
    FLOATS(64, "f32", compare_f32, F32),
    FLOATS(96, "f64", compare_f64, F64),
    INTEGERS(160, "i16", compare_i32, I16),
    INTEGERS(168, "u16", compare_u32, U16),
    INTEGERS(192, "i32", compare_i32, B32),
    INTEGERS(200, "u32", compare_u32, B32),
    INTEGERS(224, "i64", compare_i64, I64),
    INTEGERS(232, "u64", compare_u64, B64),
    END_OF_TABLE,
};
