# Where the system's HIP lacks the newer calls, their tests take the project's own headers.
has_all_graph_calls = hip_version.version_compare('>= 6.4')
newest_dep = has_all_graph_calls ? api_dep : abi7_dep

# Its calls are the same in every ABI.
graph_support = static_library('graph_support', 'graph_support.c',
  dependencies: [test_dep, hip_dep.partial_dependency(compile_args: true)],
)

cooperative_kernels = custom_target(
  input: 'cooperative_kernels.hip',
  output: 'cooperative_kernels.o',
  command: [hip_compile, offload_flags, to_object],
)
named_module = custom_target(
  input: 'named_kernels.c',
  output: 'named.co',
  command: [amdgpu_clang, amdgpu_flags, '-mcode-object-version=4', '-mcpu=' + sim_target,
            '@INPUT@', '-o', '@OUTPUT@'],
  build_by_default: true,
)

# For each program, its runs on simgpu: a label, aquila-run's options and the environment.
other_kernargs = {'HIP_FORCE_DEV_KERNARG': sim_target == 'gfx90a' ? '1' : '0'}
graph_runs = {
  'allocation': [['seed 1', ['--seed=1'], {}]],
  'capture': [['seed 1', ['--seed=1'], {}], ['seed 2', ['--seed=2'], {}]],
  'cooperative': [['one GPU', ['--seed=1'], {}], ['two GPUs', ['--gpus=2', '--seed=2'], {}]],
  'launching': [
    ['seed 1', ['--seed=1'], other_kernargs],
    ['two GPUs', ['--gpus=2', '--seed=2'], {}],
    ['one queue, no links', ['--gpus=2', '--seed=3'],
     {'GPU_MAX_HW_QUEUES': '1', 'SIMGPU_PEERS': 'none'}],
  ],
  'nodes': [['seed 1', ['--seed=1'], {}]],
  'random': [
    ['seed 1', ['--seed=1'], {'TEST_SEED': '1'}],
    ['seed 2', ['--seed=2'], other_kernargs + {'TEST_SEED': '2'}],
    ['seed 3', ['--seed=3'], {'TEST_SEED': '3', 'GPU_MAX_HW_QUEUES': '2'}],
  ],
}
graph_tests_on_stock = ['allocation', 'capture', 'cooperative', 'launching', 'nodes']

foreach name, runs : graph_runs
  command = ['--', executable(name, name + '.c',
    name == 'cooperative' ? cooperative_kernels : [],
    link_with: graph_support,
    dependencies: name == 'launching' ? api_dep : newest_dep,
  )]
  common = {'depends': [runtime_files, named_module], 'timeout': 120}
  module = {'NAMED_MODULE': named_module.full_path()}
  foreach run : has_sim ? runs : []
    test('graph @0@ (@1@)'.format(name, run[0]), aquila_run,
      args: [sim, run[1], command], env: run[2] + module, suite: 'api', kwargs: common,
    )
  endforeach
  if has_sim and has_oracle and has_all_graph_calls and name in graph_tests_on_stock
    test('graph @0@ (on stock)'.format(name), aquila_run,
      args: [sim, '--gpus=2', '--stock', command], env: {'EXPECT_STOCK': '1'}, suite: 'stock',
      kwargs: common,
    )
  endif
  if has_gpu
    test('graph @0@ (on the GPU)'.format(name), aquila_run,
      args: command, env: module, suite: 'hardware', is_parallel: false, kwargs: common,
    )
  endif
endforeach

test('graph plans', executable('plans', 'plans.c', dependencies: [core_dep, test_dep]),
  suite: 'unit', timeout: 60,
)

# It measures the heap and limits its stack, neither of which a sanitizer leaves as it is.
if has_sim and not sanitized
  scale = executable('scale', 'scale.c',
    link_with: graph_support,
    dependencies: [newest_dep, counters_dep],
  )
  test('graph scale', aquila_run,
    args: [sim, '--', scale, '100000'], suite: 'api', depends: runtime_files, timeout: 300,
  )
endif
