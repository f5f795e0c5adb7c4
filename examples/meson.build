hip_version = run_command(find_program('hipconfig', rocm_path / 'bin/hipconfig'), '--version',
  check: true,
).stdout().strip()
hip_major = hip_version.split('.')[0].to_int()
has_gpu = run_command('test', '-r', '/dev/kfd', '-a', '-w', '/dev/kfd', check: false).returncode() == 0

# gfx942 came with ROCm 6. On a machine with a GPU, hipcc is also asked for whatever that is.
sim_target = hip_major >= 6 ? 'gfx942' : 'gfx90a'
hip_targets = hip_major >= 6 ? ['gfx90a', 'gfx942'] : ['gfx90a']
if has_gpu and hip_version.version_compare('>= 7')
  hip_targets += 'gfx950'
endif
offload_flags = []
foreach target : hip_targets
  offload_flags += '--offload-arch=' + target
endforeach

hip_compile = [hipcc, '-std=c++17', '-O2', '-Wall', '-Wextra', '-Wno-unused-command-line-argument']
if get_option('werror')
  hip_compile += '-Werror'
endif

# A sanitizer's runtime must be loaded before the library that needs it.
hip_link = []
foreach sanitizer, runtime : {'address': 'libasan.so', 'thread': 'libtsan.so'}
  if get_option('b_sanitize').contains(sanitizer)
    path = run_command(cc.cmd_array(), '-print-file-name=' + runtime, check: true).stdout().strip()
    hip_link += '-Wl,--no-as-needed,' + path
  endif
endforeach

streams_example = custom_target(
  input: 'streams.hip',
  output: 'streams',
  command: [hip_compile, hip_link, offload_flags, '@INPUT@', '-o', '@OUTPUT@'],
  build_by_default: true,
)
alias_target('demo', streams_example, aquila_run, runtime_files)
