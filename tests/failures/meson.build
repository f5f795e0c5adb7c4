wrapped = [
  'aligned_alloc', 'calloc', 'dlsym', 'fopencookie', 'free', 'malloc', 'memfd_create', 'mmap64',
  'munmap', 'nanosleep', 'open_memstream', 'pthread_create', 'pthread_setspecific', 'realloc', 'strdup',
  'strndup',
  'address_map_insert', 'handle_create', 'signal_acquire', 'signal_acquire_polled', 'tlsf_reserve',
  'worker_start',
]

failures = executable('failures',
  'census.c', 'code.c', 'graphs.c', 'hooks_host.c', 'hooks_rocr.c', 'injector.c', 'ledger.c',
  'main.c', 'memory.c', 'scenario.c', 'sharing.c', 'streams.c',
  cooperative_kernels,
  custom_target(
    input: 'kernels.hip',
    output: 'kernels.o',
    command: [hip_compile, offload_flags, to_object],
  ),
  objects: drop_ins['7'].extract_all_objects(recursive: false),
  c_args: '-DTEST_ABI_7',
  link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped),
  link_with: [graph_support, api_support],
  dependencies: [core_dep, test_dep],
  export_dynamic: true,
)

# Each entry: a label, how many steps in a row fail at a first use, and the environment.
foreach run : [['SVM', '1', {'SIMGPU_SVM': '1'}], ['no links', '8', {'SIMGPU_PEERS': 'none'}]]
  test('failures (@0@)'.format(run[0]), aquila_run,
    args: [sim, '--gpus=2', '--', failures, run[1], module_files[0], managed_module],
    env: run[2] + {'AQUILA_LOG': 'off'},
    suite: 'failures', depends: runtime_files, timeout: 300,
  )
endforeach
