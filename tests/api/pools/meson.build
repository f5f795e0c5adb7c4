# For each program, its runs on simgpu: a label, aquila-run's options and the environment.
pool_runs = {
  'interface': [
    ['one GPU', ['--seed=1'], {'SIMGPU_BAR': 'small'}],
    ['two GPUs', ['--gpus=2', '--seed=2'], {}],
    ['no links', ['--gpus=2', '--seed=3'], {'SIMGPU_PEERS': 'none'}],
  ],
  'reuse': [['seed 1', ['--seed=1'], {}], ['seed 2', ['--seed=2'], {}]],
  'small_blocks': [['seed 1', ['--seed=1'], {}]],
  'pressure': [['seed 1', ['--seed=1'], {'SIMGPU_VRAM': '1G'}]],
  'traffic': [
    ['seed 1', ['--seed=1'], {}],
    ['seed 2', ['--seed=2'], {}],
    ['seed 3', ['--seed=3'], {'GPU_MAX_HW_QUEUES': '2'}],
  ],
  'sharing': [['one GPU', ['--seed=1'], {}], ['two GPUs', ['--gpus=2', '--seed=2'], {}]],
  'virtual': [
    ['one GPU', ['--seed=1'], {}],
    ['two GPUs', ['--gpus=2', '--seed=2'], {}],
    ['no links', ['--gpus=2', '--seed=3'], {'SIMGPU_PEERS': 'none'}],
  ],
  'bad_input': [['one GPU', ['--seed=1'], {}], ['SVM', ['--gpus=2'], {'SIMGPU_SVM': '1'}]],
  'large': [['one GPU', ['--seed=1'], {}], ['second GPU', ['--gpus=2'], {'TEST_DEVICE': '1'}]],
}
pool_tests_on_stock = ['interface', 'virtual']

common = {'depends': runtime_files, 'timeout': 120}
pool_programs = {}
foreach name, runs : pool_runs
  pool_programs += {name: executable(name, name + '.c',
    dependencies: [api_dep, counters_dep],
  )}
  command = ['--', pool_programs[name]]
  foreach run : has_sim ? runs : []
    test('memory @0@ (@1@)'.format(name, run[0]), aquila_run,
      args: [sim, run[1], command], env: run[2], suite: 'api', kwargs: common,
    )
  endforeach
  if has_sim and has_oracle and name in pool_tests_on_stock
    test('memory @0@ (on stock)'.format(name), aquila_run,
      args: [sim, '--gpus=2', '--stock', command], env: {'EXPECT_STOCK': '1'}, suite: 'stock',
      kwargs: common,
    )
  endif
  if has_gpu
    test('memory @0@ (on the GPU)'.format(name), aquila_run,
      args: command, suite: 'hardware', is_parallel: false, kwargs: common,
    )
  endif
endforeach

if has_sim
  test('memory large (every byte)', aquila_run,
    args: [sim, '--', pool_programs['large'], 'everything'],
    env: {'SIMGPU_CHECKS': '0'}, suite: 'heavy', depends: runtime_files, timeout: 1800,
  )
  test('memory abi7', aquila_run,
    args: [sim, '--', executable('memory_abi7', 'abi7.c', dependencies: abi7_dep)],
    suite: 'api', kwargs: common,
  )
endif

# It has one thread and many processes, each of which ThreadSanitizer starts slowly.
if has_sim and 'thread' not in get_option('b_sanitize')
  test('memory failures', aquila_run,
    args: [sim, '--gpus=2', '--',
           executable('failures', 'failures.c', meson.project_source_root() / 'lib/abi/6/abi.c',
             dependencies: [core_dep, test_dep])],
    suite: 'api', kwargs: common,
  )
endif
