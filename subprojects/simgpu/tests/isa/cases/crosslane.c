/* Instructions that move data between lanes. */
#include "case.h"

INLINE bool is_active(const struct wave_inputs *in, int lane)
{
    return lane >= 0 && lane < 64 && in->active >> lane & 1;
}

#define A_OR(source, otherwise) (is_active(in, source) ? A_IN(source) : (otherwise))
#define ROW (lane / 16 * 16)
#define IN_ROW(offset) ((u32)(lane % 16 + (offset)) < 16 ? (int)(lane + (offset)) : -1)

#define DPP(name, control, source)                                                              \
    ASM32(name, "v_mov_b32_dpp %[d], %[a] " control, A_OR(source, old))                         \
    ASM32(name##_masked,                                                                        \
          "v_add_u32_dpp %[d], %[a], %[b] " control " row_mask:0xb bank_mask:0x6 bound_ctrl:0", \
          lane / 16 != 2 && lane % 16 >= 4 && lane % 16 < 12 ? A_OR(source, 0) + b : old)

DPP(quad_permute, "quad_perm:[2,0,3,3]", lane / 4 * 4 + "\2\0\3\3"[lane % 4])
DPP(row_shift_left, "row_shl:5", IN_ROW(5))
DPP(row_shift_right, "row_shr:7", IN_ROW(-7))
DPP(row_rotate, "row_ror:3", ROW + (lane + 13) % 16)
DPP(wave_shift_left, "wave_shl:1", lane + 1)
DPP(wave_shift_right, "wave_shr:1", lane - 1)
DPP(wave_rotate_left, "wave_rol:1", (lane + 1) % 64)
DPP(wave_rotate_right, "wave_ror:1", (lane + 63) % 64)
DPP(row_mirror, "row_mirror", ROW + 15 - lane % 16)
DPP(half_row_mirror, "row_half_mirror", lane / 8 * 8 + 7 - lane % 8)
DPP(broadcast_15, "row_bcast:15", ROW - 1)
DPP(broadcast_31, "row_bcast:31", lane < 32 ? -1 : 31)
DPP(row_broadcast, "row_newbcast:9", ROW + 9)
ASM_F64(dpp_double, "v_floor_f64_dpp %[D], -%[A] row_newbcast:2",
        is_active(in, ROW + 2) ? __builtin_floor(-AS(double, in->lanes[0][ROW + 2])) : dc)

#define SWIZZLE(name, pattern, source) \
    ASM32(swizzle_##name, "ds_swizzle_b32 %[d], %[a] offset:" pattern, A_OR(source, 0))

SWIZZLE(quad, "swizzle(QUAD_PERM,1,3,0,1)", lane / 4 * 4 + "\1\3\0\1"[lane % 4])
SWIZZLE(swap, "swizzle(SWAP,8)", lane ^ 8)
SWIZZLE(reverse, "swizzle(REVERSE,32)", lane / 32 * 32 + 31 - lane % 32)
SWIZZLE(broadcast, "swizzle(BROADCAST,8,5)", lane / 8 * 8 + 5)
SWIZZLE(rotate, "0xc060", lane / 32 * 32 + (lane + 3) % 32)
SWIZZLE(fft, "0xe000", lane / 32 * 32 + (__builtin_bitreverse8(lane % 32) >> 3))

/* Of several lanes that send to one, the highest wins. */
INLINE u32 received(const struct wave_inputs *in, u32 lane)
{
    for (int sender = 63; sender >= 0; sender--) {
        if (is_active(in, sender) && ((u32)in->lanes[1][sender] + 8) / 4 % 64 == lane)
            return A_IN(sender);
    }
    return 0;
}

ASM32(permute_backward, "ds_bpermute_b32 %[d], %[b], %[a] offset:8", A_OR((b + 8) / 4 % 64, 0))
ASM32(permute_forward, "ds_permute_b32 %[d], %[b], %[a] offset:8", received(in, lane))
ASM32(read_first_lane, "v_readfirstlane_b32 s40, %[a]\n v_mov_b32 %[d], s40",
      A_IN(__builtin_ctzll(in->active)))
ASM32(write_lane, "s_mov_b32 m0, %[t]\n v_writelane_b32 %[d], %[s], m0", lane == t % 64 ? s : old)
ASM32(read_lane_ignores_exec,
      "v_writelane_b32 v40, %[s], 37\n v_readlane_b32 s40, v40, 37\n v_mov_b32 %[d], s40", s)
