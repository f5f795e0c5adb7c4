// A code object in the manner of Tensile's: a metadata note for each kernel, symbols that nothing
// defines, and arguments preloaded into registers. Kernel `store_N` stores N plus its argument.
.text
.globl undefined_label

.macro kernel number, argument_bytes
.protected store_\number
.globl store_\number
.p2align 8
.type store_\number, @function
store_\number:
    // Firmware that preloads skips these 256 bytes.
    s_load_dwordx2 s[2:3], s[0:1], 0
    s_load_dword s4, s[0:1], 8
    s_waitcnt lgkmcnt(0)
    s_branch preloaded_\number
.p2align 8
preloaded_\number:
    s_add_u32 s4, s4, \number
    v_mov_b32 v0, 0
    v_mov_b32 v1, s4
    global_store_dword v0, v1, s[2:3]
    s_endpgm

.pushsection .rodata
.p2align 6
.amdhsa_kernel store_\number
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_user_sgpr_kernarg_preload_length 3
    .amdhsa_user_sgpr_count 5
    .amdhsa_kernarg_size 16
    .amdhsa_next_free_vgpr 2
    .amdhsa_next_free_sgpr 6
    .amdhsa_accum_offset 4
.end_amdhsa_kernel
.popsection

.amdgpu_metadata
amdhsa.version: [1, 1]
amdhsa.kernels:
  - .name: store_\number
    .symbol: store_\number\().kd
    .kernarg_segment_size: \argument_bytes
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 6
    .vgpr_count: 2
    .max_flat_workgroup_size: 64
    .args:
      - {.offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.offset: 8, .size: 4, .value_kind: by_value}
.end_amdgpu_metadata
.endm

.altmacro
.set count, 0
.rept 2294
    kernel %count, 16
    .set count, count + 1
.endr
// No runtime could launch this one, so a load that looked at it would fail.
kernel 9999, 16777216
