api_kernels = custom_target(
  input: 'kernels.hip',
  output: 'kernels.o',
  depend_files: 'kernels.h',
  command: [hip_compile, offload_flags, to_object],
)
api_support = static_library('api_support', 'support.c', api_kernels,
  dependencies: [test_dep, hip_dep.partial_dependency(compile_args: true)],
)
api_dep = declare_dependency(link_with: api_support, dependencies: [test_dep, hip_dep])
abi7_dep = declare_dependency(
  compile_args: '-DTEST_ABI_7',
  link_with: [api_support, drop_ins['7']],
  dependencies: test_dep,
)

# The first is a plain bundle that this lane's ROCr loads.
module_flags = [['v4', [offload_flags, '-mcode-object-version=4']]]
if hip_major >= 6
  module_flags += [
    ['v5', [offload_flags, '-mcode-object-version=5']],
    ['v6-compressed', [offload_flags, '-mcode-object-version=6', '--offload-compress']],
  ]
endif
module_files = []
foreach variant : module_flags
  module_files += custom_target(
    input: 'module_kernels.hip',
    output: 'module-@0@.co'.format(variant[0]),
    build_by_default: true,
    command: [hip_compile, variant[1], '--genco', '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach

managed_kernels = custom_target(
  input: 'managed_kernels.hip',
  output: 'managed_kernels.o',
  command: [hip_compile, offload_flags, to_object],
)
managed_module = custom_target(
  input: 'managed_kernels.hip',
  output: 'managed.co',
  build_by_default: true,
  command: [hip_compile, offload_flags, '--genco', '@INPUT@', '-o', '@OUTPUT@'],
)
extra_objects = {'managed': managed_kernels, 'tools': revision_header}
extra_arguments = {'function': module_files[0], 'managed': managed_module, 'module': module_files}

# Tests whose results come from kernels, and so must fail when kernels are skipped.
result_tests = ['copy', 'launch', 'module', 'programs']
api_tests = result_tests + [
  'context', 'device', 'event', 'function', 'ipc', 'lifetime', 'managed', 'memory', 'peers', 'stream',
  'strided', 'tools', 'value',
]
if hip_version.version_compare('>= 6.4')
  api_tests += ['abi6', 'profiler']
endif

on_second_gpu = [
  'copy', 'event', 'function', 'launch', 'lifetime', 'managed', 'memory', 'module', 'stream', 'value',
]

api_programs = {}
foreach name : api_tests + ['fault']
  api_programs += {
    name: executable(name, name + '.c', extra_objects.get(name, []),
      dependencies: [api_dep, name == 'profiler' ? rocr_dep : []],
      export_dynamic: name == 'tools',
    ),
  }
endforeach

subdir('graphs')
subdir('pools')

foreach name : api_tests
  command = ['--', api_programs[name], extra_arguments.get(name, [])]
  # Each entry: a suite, a label, aquila-run's options and the environment.
  runs = has_gpu ? [['hardware', 'on the GPU', [], {}]] : []
  if has_sim
    machine = [sim, name in ['abi6', 'context', 'peers', 'strided'] ? ['--gpus=2'] : []]
    # These three seeds cover all the liberties that simgpu takes.
    foreach seed : ['1', '2', '3']
      if seed == '3' and name in on_second_gpu
        runs += [['api', 'seed 3, second GPU', [sim, '--gpus=2', '--seed=3'], {'TEST_DEVICE': '1'}]]
      else
        runs += [['api', 'seed ' + seed, [machine, '--seed=' + seed], {}]]
      endif
    endforeach
    if name in ['copy', 'launch', 'programs']
      runs += [
        ['api', 'small BAR', machine, {'SIMGPU_BAR': 'small'}],
        ['api', 'other kernargs', machine,
         {'HIP_FORCE_DEV_KERNARG': sim_target == 'gfx90a' ? '1' : '0'}],
      ]
    elif name in ['managed', 'memory']
      runs += [['api', 'SVM', [machine, '--seed=1'], {'SIMGPU_SVM': '1'}]]
      if hip_major >= 6
        runs += [['api', 'MI300A', ['--sim=mi300a'], {}]]
      endif
      if has_oracle
        runs += [['stock', 'MI300A on stock', ['--sim=mi300a', '--stock'], {'EXPECT_STOCK': '1'}]]
      endif
    elif name in ['peers', 'strided']
      runs += [['api', 'no links', machine, {'SIMGPU_PEERS': 'none'}]]
    endif
    if name == 'ipc'
      runs += [['api', 'two GPUs', [sim, '--gpus=2', '--seed=2'], {}]]
    elif name == 'managed'
      runs += [['api', 'XNACK', [sim, '--seed=1'], {'SIMGPU_SVM': '1', 'HSA_XNACK': '1'}]]
    elif name == 'programs'
      runs += [['api', 'one queue', [machine, '--seed=4'], {'GPU_MAX_HW_QUEUES': '1'}]]
      if hip_major >= 6
        runs += [['api', 'queues in VRAM', [machine, '--seed=2'], {'HSA_ALLOCATE_QUEUE_DEV_MEM': '1'}]]
      endif
    endif
    if hip_major >= 6 and name in result_tests
      runs += [['api', 'gfx90a', ['--sim=gfx90a'], {}], ['api', 'MI300A', ['--sim=mi300a'], {}]]
    endif
    if has_oracle
      runs += [['stock', 'on stock', [machine, '--seed=1', '--stock'], {'EXPECT_STOCK': '1'}]]
    endif
  endif
  foreach run : runs
    test('@0@ (@1@)'.format(name, run[1]), aquila_run,
      args: [run[2], command], env: run[3], suite: run[0], is_parallel: run[0] != 'hardware',
      depends: runtime_files, timeout: 120,
    )
  endforeach
endforeach

if has_sim
  # simgpu reports these faults, which here are the point.
  foreach provocation : ['memory', 'trap']
    test('fault (@0@)'.format(provocation), aquila_run,
      args: [sim, '--', api_programs['fault'], provocation],
      env: {'SIMGPU_REPORT_FILE': '/dev/null', 'ASAN_OPTIONS': 'detect_leaks=0'},
      suite: 'api', depends: runtime_files, timeout: 60,
    )
  endforeach
endif

foreach name : ['abi7', 'refusals']
  command = ['--', executable(name, name + '.c', dependencies: abi7_dep), module_files[0]]
  runs = has_gpu ? [['hardware', 'on the GPU', []]] : []
  if has_sim
    runs += [['api', 'one GPU', [sim, '--seed=1']], ['api', 'two GPUs', [sim, '--gpus=2', '--seed=2']]]
  endif
  foreach run : runs
    test('@0@ (@1@)'.format(name, run[1]), aquila_run,
      args: [run[2], command], suite: run[0], is_parallel: run[0] != 'hardware',
      depends: runtime_files, timeout: 120,
    )
  endforeach
endforeach

# From ROCm 7 on, hiprtc's calls are in its own library alone.
hiprtc_dep = hip_major >= 7 ? cc.find_library('hiprtc', dirs: rocm_path / 'lib') : []

# One run is enough: the compiler takes seconds, and keeps its memory until the process ends.
foreach name, arguments : {'precompiled': hipcc.full_path(), 'rtc': []}
  command = ['--', executable(name, name + '.c', dependencies: [api_dep, hiprtc_dep]), arguments]
  runs = has_gpu ? [['hardware', ' (on the GPU)', []]] : []
  runs += has_sim ? [['api', '', sim]] : []
  foreach run : runs
    test(name + run[1], aquila_run,
      args: [run[2], command], env: {'ASAN_OPTIONS': 'detect_leaks=0'},
      suite: run[0], is_parallel: run[0] != 'hardware', depends: runtime_files, timeout: 120,
    )
  endforeach
endforeach

# It replaces malloc and forbids system calls, as a sanitizer's runtime cannot bear.
if has_sim and not sanitized
  test('cost', aquila_run,
    args: [sim, '--null', '--',
           executable('cost', 'cost.c',
             dependencies: [api_dep, counters_dep])],
    suite: 'api', depends: runtime_files, timeout: 60,
  )
endif

if has_sim and not sanitized
  counts = executable('counts', 'counts.c',
    dependencies: [api_dep, counters_dep],
  )
  foreach label, options : has_oracle ? {'': [], ' (on stock)': '--stock'} : {'': []}
    test('counts' + label, aquila_run,
      args: [sim, options, '--', counts], env: label == '' ? {} : {'EXPECT_STOCK': '1'},
      suite: label == '' ? 'api' : 'stock', depends: runtime_files, timeout: 60,
    )
  endforeach

  scale = [
    sim, '--null', '--gpus=8', '--',
    executable('scale', 'scale.c',
      dependencies: [api_dep, counters_dep],
    ),
    shared_module('many_binaries', 'many_binaries.c', dependencies: hip_dep),
    module_files[0],
  ]
  test('scale', aquila_run,
    args: [scale, '300', '100000'], suite: 'api', depends: runtime_files, timeout: 120,
  )
  test('scale (70,000 loads, 3 million turns)', aquila_run,
    args: [scale, '70000', '3000000'], suite: 'heavy', depends: runtime_files, timeout: 1200,
  )
endif

if has_sim
  tensile_object = custom_target(
    input: 'tensile.s',
    output: 'tensile.co',
    command: [amdgpu_clang, '--target=amdgcn-amd-amdhsa', '-mcpu=gfx90a', '-mcode-object-version=4',
              '@INPUT@', '-o', '@OUTPUT@'],
  )
  test('tensile', aquila_run,
    args: ['--sim=gfx90a', '--', executable('tensile', 'tensile.c', dependencies: api_dep),
           tensile_object],
    suite: 'api', depends: runtime_files, timeout: 120,
  )
endif

if has_sim and not sanitized
  test('visible', aquila_run,
    args: [sim, '--gpus=3', '--', executable('visible', 'visible.c', dependencies: api_dep)],
    suite: 'api', depends: runtime_files, timeout: 120,
  )
endif

shared_event = executable('shared_event', 'shared_event.c', dependencies: api_dep)
runs = has_gpu ? [['hardware', 'on the GPU', []]] : []
if has_sim
  foreach seed : ['1', '2', '3']
    runs += [['api', 'seed ' + seed, [sim, '--seed=' + seed]]]
  endforeach
  runs += [['api', 'two GPUs', [sim, '--gpus=2', '--seed=2']]]
endif
foreach run : runs
  test('shared event (@0@)'.format(run[1]), aquila_run,
    args: [run[2], '--', shared_event],
    suite: run[0], is_parallel: run[0] != 'hardware', depends: runtime_files, timeout: 120,
  )
endforeach
