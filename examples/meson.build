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

streams_example = custom_target(
  input: 'streams.hip',
  output: 'streams',
  command: [hip_compile, offload_flags, '@INPUT@', '-o', '@OUTPUT@'],
  build_by_default: true,
)
alias_target('demo', streams_example, aquila_run, runtime_files)
