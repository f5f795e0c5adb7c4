# For each program, its runs on simgpu: a label, aquila-run's options and the environment.
pool_runs = {
  'interface': [
    ['one GPU', ['--seed=1'], {'SIMGPU_BAR': 'small'}],
    ['two GPUs', ['--gpus=2', '--seed=2'], {}],
    ['no links', ['--gpus=2', '--seed=3'], {'SIMGPU_PEERS': 'none'}],
  ],
  'reuse': [['seed 1', ['--seed=1'], {}], ['seed 2', ['--seed=2'], {}]],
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
}
pool_tests_on_stock = ['interface', 'virtual']

foreach name, runs : pool_runs
  command = ['--', executable(name, name + '.c', dependencies: api_dep)]
  common = {'depends': runtime_files, 'timeout': 120}
  foreach run : has_sim ? runs : []
    test('pool @0@ (@1@)'.format(name, run[0]), aquila_run,
      args: [sim, run[1], command], env: run[2], suite: 'api', kwargs: common,
    )
  endforeach
  if has_sim and has_oracle and name in pool_tests_on_stock
    test('pool @0@ (on stock)'.format(name), aquila_run,
      args: [sim, '--gpus=2', '--stock', command], env: {'EXPECT_STOCK': '1'}, suite: 'stock',
      kwargs: common,
    )
  endif
  if has_gpu
    test('pool @0@ (on the GPU)'.format(name), aquila_run,
      args: command, suite: 'hardware', is_parallel: false, kwargs: common,
    )
  endif
endforeach
