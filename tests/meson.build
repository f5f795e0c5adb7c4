test_support = static_library('test_support', 'bundles.c',
  include_directories: includes,
  dependencies: [cmocka_dep, dependency('libzstd'), dependency('zlib')],
)
test_dep = declare_dependency(
  link_with: test_support,
  include_directories: includes,
  dependencies: [cmocka_dep, dl_dep, threads_dep],
)

# The system's HIP: its headers, and the library that aquila-run replaces.
hip_args = ['-D__HIP_PLATFORM_AMD__']
if cc.has_header('hip/hip_version.h')
  hip_lib = cc.find_library('amdhip64')
else
  hip_lib = cc.find_library('amdhip64', dirs: rocm_path / 'lib')
  hip_args += ['-isystem', rocm_path / 'include']
endif
hip_dep = declare_dependency(dependencies: hip_lib, compile_args: hip_args)

has_sim = get_option('simgpu')
sim = ['--sim=' + sim_target]
# Stock HIP before 6 has too many faults of its own to be an oracle.
has_oracle = hip_major >= 6 and not sanitized

subdir('api')
if has_sim and not sanitized
  subdir('bench')
endif
