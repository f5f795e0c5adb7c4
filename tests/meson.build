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
if has_vendor_rocm
  hip_lib = cc.find_library('amdhip64', dirs: rocm_path / 'lib')
  hip_args += '-isystem' + rocm_path / 'include'
else
  hip_lib = cc.find_library('amdhip64')
endif
stock_library = run_command(cc.cmd_array(), '-B' + rocm_path / 'lib',
  '-print-file-name=libamdhip64.so',
  check: true,
).stdout().strip()
hip_dep = declare_dependency(dependencies: hip_lib, compile_args: hip_args)

# Ends a command that compiles HIP for a program which the C compiler links.
to_object = ['-fPIC', '-fno-exceptions', '-c', '@INPUT@', '-o', '@OUTPUT@']

# By path, since some tests only skip a case in a build without simgpu.
counters_flag = '-I' + meson.project_source_root() / 'subprojects/simgpu/include'
counters_dep = declare_dependency(compile_args: counters_flag)

has_sim = get_option('simgpu')
sim = ['--sim=' + sim_target]
# Stock HIP before 6 has too many faults of its own to be an oracle.
has_oracle = hip_major >= 6 and not sanitized

expect_wrong_results = find_program('expect-wrong-results')

opt_in_suites = ['distribution', 'heavy', 'prebuilt']
test_env = {
  'LSAN_OPTIONS': 'suppressions=' + meson.current_source_dir() / 'lsan.supp',
  'PYTHONDONTWRITEBYTECODE': '1',
  'TSAN_OPTIONS': 'halt_on_error=1',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
}
add_test_setup('simgpu',
  exclude_suites: opt_in_suites + 'hardware',
  env: test_env,
  is_default: not has_gpu,
)
if has_gpu
  add_test_setup('gpu',
    exe_wrapper: find_program('hardware/skip-simulated'),
    exclude_suites: opt_in_suites,
    env: test_env + {'TEST_ON_GPU': '1'},
    is_default: true,
  )
endif

# For a test that this machine cannot run: test(NAME, skip, args: REASON).
skip = find_program('skip')

subdir('unit')
subdir('api')
subdir('abi')
subdir('fuzz')
subdir('clients')
subdir('services')
subdir('stress')
# Its search for leaks reads what other threads write.
if has_sim and 'thread' not in get_option('b_sanitize')
  subdir('failures')
endif
if not sanitized
  subdir('scenes')
  subdir('mpi')
  subdir('packaging')
endif
if has_sim and not sanitized
  subdir('faults')
  foreach name : ['copy', 'launch', 'module']
    test(name + ' (fails without kernels)', expect_wrong_results,
      args: [aquila_run, sim, '--null', api_programs[name], name == 'module' ? module_files : []],
      suite: 'null', depends: runtime_files, timeout: 120,
    )
  endforeach
  # Its threads fail at once, which cmocka does not survive.
  test('programs (fails without kernels)', aquila_run,
    args: [sim, '--null', api_programs['programs']],
    should_fail: true, suite: 'null', depends: runtime_files, timeout: 120,
  )
  if 'gfx90a' in blit_objects and 'gfx942' in blit_objects
    subdir('tools')
    subdir('bench')
    subdir('hardware')
  endif
endif
