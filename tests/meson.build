test_support = static_library('test_support', 'bundles.c', 'kpacks.c',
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

# For such a program if it uses the C++ library. hipcc would leave out the runtimes of the C
# compiler's sanitizers.
linked_as_cxx = {
  'dependencies': [hip_dep, dl_dep, threads_dep], 'link_args': '-lstdc++', 'build_by_default': false,
}

# By path, since some tests only skip a case in a build without simgpu.
counters_flag = '-I' + meson.project_source_root() / 'subprojects/simgpu/include'
counters_dep = declare_dependency(compile_args: counters_flag)

opt_in_suites = ['checked', 'distribution', 'heavy', 'jobs', 'machines', 'prebuilt', 'replays']
test_env = {
  'LSAN_OPTIONS': 'suppressions=' + meson.current_source_dir() / 'lsan.supp',
  'PYTHONDONTWRITEBYTECODE': '1',
  'TSAN_OPTIONS': 'halt_on_error=1:suppressions=' + meson.current_source_dir() / 'tsan.supp',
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

# Each is a list of the reasons why a run is skipped, and is empty if this build has no such reason.
has_sim = get_option('simgpu')
without_simgpu = has_sim ? [] : ['this build has no simgpu']
without_gpu = has_gpu ? [] : ['this machine has no usable MI GPU']
without_both_targets = ('gfx90a' in blit_objects and 'gfx942' in blit_objects
  ? [] : ['it needs a runtime for both gfx90a and gfx942'])
without_gfx950 = 'gfx950' in blit_objects ? [] : ['it needs a runtime for gfx950']
before_rocm_6 = hip_major >= 6 ? [] : ['it needs ROCm 6']
before_rocm_6_4 = hip_version.version_compare('>= 6.4') ? [] : ['it needs ROCm 6.4']
before_rocm_7 = hip_major >= 7 ? [] : ['it needs ROCm 7']
if_sanitized = sanitized ? ['it cannot run under a sanitizer'] : []
under_tsan = 'thread' in get_option('b_sanitize') ? ['it cannot run under ThreadSanitizer'] : []
# Stock HIP before that has too many faults of its own to be an oracle.
without_oracle = before_rocm_6_4 + if_sanitized

# These build what takes more than one C file.
table = {}
foreach folder : ['api', 'check', 'clients', 'cluster', 'failures', 'faults', 'fuzz', 'ledger',
                  'loader', 'mistakes', 'packaging', 'record', 'scenes', 'services', 'stress', 'tools']
  subdir(folder)
endforeach

on_stock = {'suite': 'stock', 'options': ['--stock'], 'env': {'EXPECT_STOCK': '1'}}
# The ways to run a program through aquila-run. A run joins one or more with ", ". A way has the
# fields of a row, whose own it replaces; `options`, `env` and `skip` add up.
ways = {
  'on simgpu': {},
  # Seeds 1 to 3 cover all the liberties that simgpu takes.
  'seed 1': {'seed': 1},
  'seed 2': {'seed': 2},
  'seed 3': {'seed': 3},
  'seed 4': {'seed': 4},
  'two GPUs': {'gpus': 2, 'seed': 2},
  'second GPU': {'gpus': 2, 'seed': 3, 'env': {'TEST_DEVICE': '1'}},
  'no links': {'gpus': 2, 'seed': 3, 'env': {'SIMGPU_PEERS': 'none'}},
  'gfx90a': {'target': 'gfx90a', 'skip': sim_target == 'gfx90a' ? ['all runs are on gfx90a'] : []},
  'gfx950': {'target': 'gfx950', 'seed': 3, 'skip': before_rocm_7 + without_gfx950},
  'MI300A': {'target': 'mi300a', 'skip': before_rocm_6},
  'MI250X': {'target': 'mi250x', 'gpus': 4, 'seed': 1},
  'two sockets': {'gpus': 4, 'seed': 2, 'env': {'SIMGPU_NUMA_NODES': '2'}},
  'partitions': {
    'target': 'mi300x', 'gpus': 4, 'seed': 3, 'env': {'SIMGPU_PARTITION': 'cpx'},
    'skip': before_rocm_6,
  },
  'hidden GPUs': {'gpus': 4, 'seed': 1, 'env': {'SIMGPU_DENY': '0,2'}},
  'small BAR': {'env': {'SIMGPU_BAR': 'small'}},
  # Pinned memory then has another address on the GPU, and loses it when it is unpinned.
  'no SVM': {'env': {'SIMGPU_SVM': '0'}},
  'XNACK': {'seed': 1, 'env': {'HSA_XNACK': '1'}},
  'other kernargs': {'env': {'HIP_FORCE_DEV_KERNARG': sim_target == 'gfx90a' ? '1' : '0'}},
  'one queue': {'env': {'GPU_MAX_HW_QUEUES': '1'}},
  'two queues': {'env': {'GPU_MAX_HW_QUEUES': '2'}},
  'queues in VRAM': {'seed': 2, 'env': {'HSA_ALLOCATE_QUEUE_DEV_MEM': '1'}, 'skip': before_rocm_6},
  # A profiler of kernels gets ROCr to rewrite every packet.
  'intercepted': {
    'seed': 1, 'env': {'HSA_TOOLS_LIB': interceptor.full_path()}, 'depends': interceptor,
    'skip': before_rocm_6_4 + if_sanitized,
  },
  'null mode': {'options': ['--null']},
  # These runs are no tests of their own: abi/coverage makes them, and reads their traces.
  'traced': {'gpus': 2, 'seed': 1},
  'on stock': on_stock + {'skip': without_oracle},
  'on stock 7': on_stock + {'skip': before_rocm_7 + if_sanitized},
  'on request': {'suite': 'heavy'},
  'among machines': {'suite': 'machines'},
  'replayed': {
    'suite': 'record', 'script': files('record/replayed.py'), 'depends': aquila_replay,
    'env': {'HIP_MAJOR': hip_major.to_string()},
  },
  'also on stock': {'env': sanitized ? {} : {'ALSO_ON_STOCK': '1'}},
  'among replays': {'suite': 'replays', 'timeout': 900},
  'checked': {
    'suite': 'checked', 'timeout': 600, 'skip': if_sanitized,
    'options': ['--check', '--check-suppress=' + meson.current_source_dir() / 'check/true_findings.txt'],
  },
  'fails without kernels': {
    'suite': 'null', 'options': ['--null'], 'script': files('expect_wrong_results.py'),
    'skip': if_sanitized,
  },
  'on the GPU': {'suite': 'hardware', 'simulated': false, 'alone': true, 'skip': without_gpu},
}
stock = ['seed 1, on stock']
gpu = ['on the GPU']
null = ['fails without kernels']
seeds = ['seed 1', 'seed 2, no SVM', 'seed 3']
traced = ['traced']
usual = seeds + stock + gpu + traced
on_either_gpu = ['seed 1', 'seed 2, no SVM', 'second GPU'] + stock + gpu + traced
chips = ['gfx90a', 'gfx950', 'MI300A']
machines = ['MI250X', 'two sockets', 'partitions', 'hidden GPUs']
placements = ['small BAR', 'other kernargs']
unified = ['no SVM, on stock', 'MI300A', 'MI300A, on stock']
with_peers = ['two GPUs', 'no links']
graph_peers = ['two GPUs, on stock'] + gpu + traced
client = ['seed 1', 'on stock'] + null + gpu

unit_deps = [core_dep, test_dep, cc.find_library('m')]
rocr_headers = rocr_dep.partial_dependency(compile_args: true)
module = module_files[0]
keeps_memory = {'ASAN_OPTIONS': 'detect_leaks=0'}
# simgpu reports these faults, which here are the point.
faulting = {
  'program': fault, 'runs': ['on simgpu'], 'env': keeps_memory + {'SIMGPU_REPORT_FILE': '/dev/null'},
}
profiled = {'runs': ['on simgpu'], 'exports': true, 'env': keeps_memory, 'skip': before_rocm_6_4}
abi_env = {
  'CLANG': amdgpu_clang.full_path(), 'HIP_ARGS': ' '.join(hip_args), 'HIP_VERSION': hip_version,
}

# One row for each test. Its name begins with its source, without ".c", unless it gives a `program`
# or a `script`. Every field is optional:
#
#   runs      how to run it through aquila-run; with none, it is run once and directly
#   args, env the program's arguments and environment
#   target, gpus, seed, options   for aquila-run
#   deps      what the source is built with; by default api_dep if it has runs, else unit_deps
#   sources   more sources and objects
#   exports   whether the program exports its symbols
#   program   a program that is built elsewhere
#   script    a Python file and its arguments, which the rest of the command follows
#   paths     more variables, each with a target that is built and whose path it gets
#   depends   what must be built although no argument names it
#   suite     by default, the first folder of the name
#   skip      the reasons why it cannot run
#   one_target  whether some of its kernels are built for sim_target alone
#   tests_reuse whether it is all about reusing freed blocks, which --check prevents
#   alone     whether no other test may run meanwhile
#   timeout   in seconds
table += {
  'unit/address_map': {},
  'unit/arena': {},
  'unit/containers': {},
  'unit/format': {},
  'unit/half': {},
  'unit/image': {},
  'unit/kpack': {},
  'unit/lock': {},
  'unit/msgpack': {},
  'unit/overlap': {},
  'unit/partition': {},
  'unit/settings': {},
  'unit/target': {},
  'unit/tlsf': {},
  'unit/trail': {},

  'api/abi6': {'runs': usual + null, 'gpus': 2, 'skip': before_rocm_6_4},
  'api/abi7': {
    'runs': ['seed 1', 'two GPUs', 'on stock 7'] + gpu + null + traced,
    'deps': rocm_7_dep, 'args': module,
  },
  'api/array_copies': {
    'runs': ['two GPUs, no SVM', 'no links'] + stock + gpu + null + traced,
    'target': 'gfx90a',
  },
  'api/arrays': {'runs': ['seed 1', 'MI300A', 'MI300A, on stock'] + stock + gpu + traced, 'target': 'gfx90a'},
  'api/batch': {
    'runs': ['seed 1, small BAR', 'two GPUs', 'no links', 'MI300A, XNACK', 'on stock 7'] + gpu + null + traced,
    'deps': rocm_7_dep,
  },
  'api/context': {'runs': usual + null, 'gpus': 2},
  'api/copy': {'runs': on_either_gpu + placements + chips + null},
  # It replaces malloc and forbids system calls.
  'api/cost': {'runs': ['null mode'], 'skip': if_sanitized},
  'api/counts': {'runs': ['on simgpu', 'on stock'], 'skip': if_sanitized},
  'api/debugger': {'runs': ['on simgpu'] + gpu, 'args': module_files},
  'api/device': {'runs': usual + machines},
  'api/dispatch': {'runs': ['on simgpu'], 'program': dispatch, 'paths': {'HSA_TOOLS_LIB': rocr_tool}},
  'api/event': {'runs': on_either_gpu + null},
  'api/external': {'runs': ['seed 1', 'two GPUs', 'on stock 7'] + gpu + traced, 'deps': rocm_7_dep},
  'api/fat_binaries': {
    'runs': ['two GPUs'], 'deps': unit_deps, 'sources': files('../lib/abi/6/abi.c'), 'args': module,
  },
  'api/execution_context': {
    'runs': ['seed 1, two queues', 'two GPUs, one queue'] + gpu + null + traced, 'deps': abi7_dep,
  },
  'api/fault memory': faulting + {'args': 'memory'},
  'api/fault trap': faulting + {'args': 'trap'},
  'api/foreign': {
    'runs': with_peers + ['MI300A', 'on stock'] + gpu + null, 'deps': [api_dep, rocr_dep], 'exports': true,
  },
  'api/function': {'runs': on_either_gpu + null, 'args': module},
  'api/ipc': {'runs': usual + 'two GPUs'},
  'api/later': {'runs': ['two GPUs'] + gpu + traced, 'deps': abi7_dep},
  'api/launch': {'runs': on_either_gpu + placements + chips + null},
  'api/library': {
    'runs': ['seed 1', 'on stock 7'] + gpu + null + traced, 'gpus': 2, 'args': [module, managed_module],
    'deps': [rocm_7_dep, rocr_headers], 'exports': true,
  },
  'api/lifetime': {'runs': on_either_gpu + null},
  'api/managed': {
    'runs': on_either_gpu + unified + 'XNACK' + null, 'sources': managed_kernels,
    'args': managed_module,
  },
  'api/memory': {'runs': on_either_gpu + unified + null},
  'api/migration_batch': {'runs': ['seed 1', 'XNACK'] + gpu + traced, 'deps': abi7_dep},
  'api/module': {'runs': on_either_gpu + chips + null, 'args': module_files},
  'api/null_stream': {'runs': ['seed 1', 'two GPUs'] + stock + gpu, 'deps': graph_dep},
  'api/pageable': {
    'runs': ['seed 1', 'seed 2, no SVM', 'MI300A, XNACK'] + stock + gpu, 'deps': basic_graph_dep,
  },
  'api/peers': {'runs': usual + ['no links', 'MI250X', 'partitions'] + null, 'gpus': 2},
  'api/precompiled': {
    'runs': ['on simgpu'] + gpu + traced, 'args': hipcc.full_path(), 'env': keeps_memory,
  },
  'api/profiler': {'runs': usual + null, 'deps': [api_dep, rocr_dep], 'skip': before_rocm_6_4},
  'api/programs': {
    'runs': usual + placements + chips + ['seed 4, one queue', 'queues in VRAM', 'intercepted'] + null,
    'deps': basic_graph_dep,
  },
  'api/programs beside spinners': {
    'runs': ['seed 1', 'seed 2'] + gpu, 'deps': basic_graph_dep, 'args': 'spinners',
  },
  # On a busy machine, stock also hangs at times in cells that it usually passes.
  'api/progress': {
    'runs': ['seed 1', 'seed 2', 'gfx90a', 'seed 1, on stock 7, on request'] + gpu,
    'gpus': 2, 'deps': graph_dep, 'args': module, 'timeout': 300,
  },
  'api/refusals/sweep': {
    'runs': ['seed 1', 'two GPUs'] + gpu, 'deps': abi7_dep, 'args': module,
    'sources': files(
      'api/refusals/devices.c', 'api/refusals/execution_contexts.c', 'api/refusals/kernels.c',
      'api/refusals/launches.c', 'api/refusals/modules.c', 'api/refusals/streams.c',
    ),
  },
  'api/registration': {
    'runs': ['seed 1'] + gpu + null + traced, 'deps': abi7_dep, 'args': [module, managed_module],
  },
  'api/load': {'runs': ['on simgpu'], 'deps': [api_dep, rocr_dep], 'exports': true},
  'api/locks': {
    'runs': ['null mode'], 'gpus': 3, 'deps': [api_dep, rocr_dep], 'exports': true,
  },
  'api/rocprofiler early': profiled,
  'api/rocprofiler late': profiled + {'args': 'late'},
  'api/rtc': {'runs': ['on simgpu'] + gpu + traced, 'deps': [api_dep, hiprtc_dep], 'env': keeps_memory},
  'api/sampling/random': {
    'runs': ['seed 2'] + stock + gpu + null, 'target': 'gfx90a',
    'sources': sampling_sources, 'deps': [api_dep, cc.find_library('m')],
    'skip': 'gfx90a' in blit_objects ? [] : ['it needs a runtime for gfx90a'],
  },
  'api/scale': {
    'runs': ['null mode'], 'gpus': 8, 'args': [many_binaries, module, '300', '100000'],
    'skip': if_sanitized,
  },
  'api/scale at length': {
    'runs': ['null mode'], 'gpus': 8, 'args': [many_binaries, module, '70000', '3000000'],
    'skip': if_sanitized, 'suite': 'heavy', 'timeout': 1200,
  },
  'api/shared_event': {'runs': seeds + 'two GPUs' + gpu + traced},
  'api/spares': {
    'runs': ['on simgpu'], 'gpus': 2, 'deps': [abi7_dep, rocr_headers],
    'exports': true, 'tests_reuse': true, 'env': {'SIMGPU_VRAM': '1G'},
  },
  'api/stream': {'runs': on_either_gpu + null},
  'api/strided': {'runs': usual + 'no links' + null, 'gpus': 2},
  'api/tensile': {'runs': ['on simgpu'], 'target': 'gfx90a', 'args': tensile_object},
  'api/texture': {
    'runs': ['two GPUs', 'seed 1, no SVM', 'on stock'] + gpu + null + traced,
    'target': 'gfx90a', 'program': texture_program, 'args': texture_module,
  },
  'api/texture with tools': {
    'script': [files('api/test_texture_tools.py'), aquila_run, texture_program, texture_module],
    'env': {'HIP_MAJOR': hip_major.to_string()}, 'depends': aquila_replay,
    'skip': without_simgpu + if_sanitized,
  },
  'api/tools': {'runs': usual, 'sources': revision_header, 'exports': true},
  'api/value': {'runs': on_either_gpu + null},
  'api/variants': {
    'runs': ['seed 1', 'no links', 'seed 1, on stock 7'] + gpu + traced, 'gpus': 2, 'deps': rocm_7_dep,
  },
  'api/visible': {'runs': ['on simgpu'], 'gpus': 3, 'skip': if_sanitized},
  'api/waiting': {'runs': ['on simgpu'], 'deps': [api_dep, rocr_dep], 'skip': if_sanitized},

  'api/graphs/allocation': {'runs': ['seed 1'] + graph_peers + null, 'deps': graph_dep},
  'api/graphs/capture': {
    'runs': ['seed 1', 'seed 2, no SVM'] + graph_peers + null, 'deps': graph_dep,
  },
  'api/graphs/cooperative': {
    'runs': ['seed 1', 'two GPUs', 'two GPUs, fails without kernels'] + graph_peers,
    'deps': graph_dep, 'sources': cooperative_kernels,
  },
  'api/graphs/launching': {
    'runs': ['seed 1, other kernargs', 'two GPUs', 'no links, one queue'] + graph_peers + null,
    'deps': basic_graph_dep,
  },
  'api/graphs/memory': {
    'runs': ['two GPUs'] + gpu + null, 'deps': graph_dep, 'env': {'SIMGPU_VRAM': '1G'},
  },
  'api/graphs/nodes': {
    'runs': ['seed 1'] + graph_peers + null, 'deps': graph_dep, 'paths': {'NAMED_MODULE': named_module},
    'one_target': true,
  },
  'api/graphs/plans': {'suite': 'unit'},
  'api/graphs/random': {
    'runs': ['seed 1', 'seed 2, other kernargs', 'seed 3, two queues'] + gpu + null, 'deps': graph_dep,
  },
  # It measures the heap and limits its stack.
  'api/graphs/scale': {
    'runs': ['on simgpu'], 'deps': graph_dep, 'args': '100000',
    'skip': if_sanitized, 'timeout': 300,
  },

  'api/pools/bad_input': {'runs': ['seed 1, no SVM', 'two GPUs'] + gpu},
  'api/pools/abi7': {'runs': ['no SVM', 'two GPUs', 'on stock 7'] + null + traced, 'deps': rocm_7_dep},
  # It has one thread and many processes, each of which ThreadSanitizer starts slowly.
  'api/pools/failures': {
    'runs': ['on simgpu'], 'gpus': 2, 'deps': unit_deps, 'sources': files('../lib/abi/6/abi.c'),
    # A ring then holds one kind of memory for its kernargs, even after a failure.
    'env': {'HIP_FORCE_DEV_KERNARG': '1'}, 'skip': under_tsan,
  },
  'api/pools/interface': {
    'runs': ['seed 1, small BAR', 'two GPUs, on stock'] + with_peers + gpu + null + traced,
  },
  'api/pools/kinds': {
    'runs': ['seed 1', 'on stock'] + gpu, 'deps': [api_dep, rocr_headers],
    'exports': true, 'env': {'HSA_FORCE_FINE_GRAIN_PCIE': '1'},
  },
  'api/pools/kinds when coherent': {
    'runs': ['seed 1', 'on stock'], 'deps': [api_dep, rocr_headers],
    'exports': true, 'env': {'HSA_FORCE_FINE_GRAIN_PCIE': '1', 'HIP_HOST_COHERENT': '1'},
  },
  'api/pools/large': {'runs': ['seed 1', 'second GPU'] + gpu},
  'api/pools/large every byte': {
    'runs': ['on simgpu'], 'args': 'everything', 'env': {'SIMGPU_CHECKS': '0'},
    'suite': 'heavy', 'timeout': 1800,
  },
  'api/pools/pressure': {
    'runs': ['seed 1'] + gpu, 'env': {'SIMGPU_VRAM': '1G', 'HSA_ENABLE_IPC_MODE_LEGACY': '1'},
  },
  'api/pools/reuse': {'runs': ['seed 1', 'seed 2'] + gpu + null, 'tests_reuse': true},
  'api/pools/sharing': {'runs': ['seed 1', 'two GPUs'] + gpu + traced},
  'api/pools/small_blocks': {'runs': ['seed 1'] + gpu},
  'api/pools/topology': {
    'runs': ['on simgpu'], 'gpus': 2, 'deps': unit_deps, 'sources': files('../lib/abi/6/abi.c'),
  },
  'api/pools/traffic': {'runs': ['seed 1', 'seed 2', 'seed 3, two queues'] + gpu + null},
  'api/pools/virtual': {'runs': ['seed 1, small BAR', 'two GPUs, on stock'] + with_peers + gpu + null + traced},

  # ThreadSanitizer does not follow a fork of a process that has threads.
  'scenes/shared': {
    'runs': ['seed 1'] + gpu, 'script': [files('scenes/test_scenes.py'), scenes['shared']],
    'suite': 'api', 'skip': under_tsan, 'one_target': true,
  },
  'scenes/static': {
    'runs': ['seed 1'] + gpu, 'script': [files('scenes/test_scenes.py'), scenes['static']],
    'options': ['--stock'], 'suite': 'api', 'skip': if_sanitized, 'one_target': true,
  },
  'scenes/linked across files': {
    'runs': ['seed 1'] + gpu, 'program': linked_across_files, 'suite': 'api', 'skip': if_sanitized,
    'one_target': true,
  },
  'services/buffered': {
    'runs': ['seed 1'] + gpu, 'script': files('services/test_buffered.py'),
    'program': service_programs['buffered'], 'suite': 'api', 'skip': before_rocm_6,
  },
  'services/kernels': {
    'runs': ['seed 1', 'on stock'] + gpu, 'program': service_programs['kernels'], 'suite': 'api',
    'script': [files('services/test_services.py'), hip_major.to_string()],
  },
  'services/records': {'suite': 'unit'},
  'stress/stress': {
    'runs': ['seed 1', 'seed 2, one queue, no SVM'] + gpu, 'deps': crowd_dep, 'args': module,
    'suite': 'api', 'timeout': 300,
  },
  # It measures the heap.
  'stress/soak': {
    'runs': ['null mode'], 'args': [module, '10000000'], 'exports': true,
    'deps': [crowd_dep, rocr_headers, counters_dep],
    'skip': if_sanitized, 'suite': 'heavy', 'timeout': 3600,
  },

  'failures/one at a time': failing + {'runs': ['seed 1'], 'args': ['1', module, managed_module]},
  'failures/eight in a row': failing + {
    'runs': ['no links, no SVM'], 'args': ['8', module, managed_module],
  },
  # A sanitizer's shadow memory does not fit under its cap.
  'fuzz/limits': {'skip': if_sanitized},

  # What hipcc links lacks the runtimes of the C compiler's sanitizers.
  'clients/example': {
    'runs': client + 'replayed, also on stock', 'program': streams_example, 'skip': if_sanitized,
  },
  'clients/rocprim': {
    'runs': client, 'program': rocprim, 'skip': without_rocprim + if_sanitized, 'timeout': 300,
  },
  'jobs/rocprim': {'runs': ['checked'], 'program': rocprim, 'skip': without_rocprim + before_rocm_7},
  # Debian builds its libraries for gfx90a and not for gfx942.
  'clients/rocrand': {
    'runs': client, 'target': 'gfx90a', 'deps': [api_dep, rocrand_lib], 'skip': without_rocrand,
    'timeout': 300,
  },
  'clients/rocrand from a kpack archive': {
    'runs': ['on simgpu'], 'target': 'gfx90a', 'skip': without_rocrand, 'timeout': 300,
    'script': [files('clients/test_kpack.py'), split_library, rocrand_file],
  },
  'mpi/halo': {
    'runs': ['on simgpu'], 'script': [files('mpi/test_halo.py'), 'OnSimgpu', halo, '3'],
    'depends': aquila_replay,
    'suite': 'clients', 'skip': without_mpi + if_sanitized, 'timeout': 300,
  },
  'mpi/halo at full size': {
    'runs': gpu, 'skip': without_mpi + if_sanitized, 'timeout': 300,
    'script': [files('mpi/test_halo.py'), 'OnAnyGpu', halo, real_gpus.length().to_string()],
  },

  'abi/answers': {
    'script': [files('abi/test_answers.py'), aquila_run,
               executable('answers', 'abi/answers.c', dependencies: rocm_7_dep, build_by_default: false),
               module,
               executable('texture_answers', 'abi/texture_answers.c', dependencies: rocm_7_dep, build_by_default: false),
               texture_module],
    'env': abi_env, 'suite': 'stock', 'skip': without_simgpu + before_rocm_7 + if_sanitized,
  },
  'abi/headers': {'script': files('abi/test_headers.py'), 'env': abi_env, 'suite': 'tools'},
  'abi/properties': {
    'script': [files('abi/test_properties.py'), aquila_run,
               executable('properties', 'abi/properties.c', dependencies: hip_dep)],
    'env': abi_env, 'suite': 'stock', 'skip': without_simgpu + without_oracle,
  },
  'abi/refusals': {'script': files('abi/test_refusals.py'), 'suite': 'tools'},
  'abi/table': {'script': files('abi/test_table.py'), 'env': abi_env, 'suite': 'tools'},
  'check/reports': reporting + {'script': reports[sim_target] + quick_reports},
  'faults/faults': provoking + {'script': [files('faults/test_faults.py'), provocations]},
  'faults/hangs': provoking + {'script': [files('faults/test_hangs.py'), troubles]},
  'faults/messages': provoking + {
    'script': [files('faults/test_messages.py'), troubles],
    'env': provoking['env'] + (under_tsan == [] ? {} : {'UNDER_TSAN': '1'}),
  },
  'faults/timeline': provoking + {'script': [files('faults/test_timeline.py'), troubles]},
  'faults/trace': provoking + {'script': [files('faults/test_trace.py'), provocations]},
  'loader/ROCr': loader + {'script': [test_loader, 'OwnRocr']},
  'loader/TLS': loader + {'script': [test_loader, 'ThreadLocalStorage']},
  'tools/info': tools + {'script': files('tools/test_info.py')},
  'tools/messages': tools + {'script': files('tools/test_messages.py')},
  'tools/run': unsanitized_tools + {'script': files('tools/test_run.py')},
  'tools/tree': unsanitized_tools + {'script': files('tools/test_tree.py')},

  'packaging/installed': packaging + {'script': [test_packaging, 'Installed'], 'timeout': 300},
  'distribution/archive': packaging + {'script': [test_distribution, 'FromArchive'], 'timeout': 1800},
  'distribution/debian': packaging + {'script': [test_distribution, 'DebianPackages'], 'timeout': 1800},
  'distribution/git': packaging + {'script': [test_distribution, 'FromGit'], 'timeout': 1800},
}

foreach target, arguments : reports
  table += {f'check/reports on @target@': reporting + {
    'script': arguments, 'suite': 'checked',
    'skip': reporting['skip'] + {'gfx90a': [], 'gfx942': before_rocm_6}.get(target, before_rocm_7),
  }}
endforeach

skip = find_program('skip')
built = {}
traced_commands = []
foreach name, row : table
  source = name.split()[0]
  row = {'suite': source.split('/')[0], 'options': [], 'env': {}, 'skip': []} + row
  foreach variable, target : row.get('paths', {})
    row += {
      'env': row['env'] + {variable: target.full_path()}, 'depends': [row.get('depends', []), target],
    }
  endforeach
  labels = row.get('runs', [''])
  # An API test that can run on real GPUs takes any machine that it is given.
  if row['suite'] == 'api' and gpu[0] in labels
    foreach machine : machines
      labels += machine in labels ? [] : machine + ', among machines'
    endforeach
    labels += 'script' in row or row.get('tests_reuse', false) ? [] : 'two GPUs, checked'
  endif
  # A program that fails without kernels checks its results, and so its replay has some to check.
  if (row['suite'] in ['api', 'clients'] and 'script' not in row
      and (null[0] in labels or 'two GPUs, ' + null[0] in labels))
    labels += (null[0] in labels ? '' : 'two GPUs, ') + 'replayed, among replays'
  endif
  foreach label : labels
    run = row + {'simulated': label != ''}
    foreach part : label == '' ? [] : label.split(', ')
      way = ways[part]
      run += way + {
        'options': run['options'] + way.get('options', []),
        'env': run['env'] + way.get('env', {}),
        'skip': run['skip'] + way.get('skip', []),
      }
    endforeach
    title = label == '' ? name : f'@name@ (@label@)'
    suite = row['suite'] in opt_in_suites ? row['suite'] : run['suite']
    obstacles = run['skip'] + (run['simulated'] ? without_simgpu : [])
    if row.get('one_target', false) and run.get('target', '') == 'mi250x' and sim_target != 'gfx90a'
      obstacles += 'its kernels are built for gfx90a only with ROCm 5'
    endif
    if obstacles != []
      if label != 'traced'
        test(title, skip, args: obstacles[0], suite: suite)
      endif
      continue
    endif

    if 'program' not in row and 'script' not in row and source not in built
      built += {source: executable(source.replace('/', '-'), source + '.c', row.get('sources', []),
        dependencies: row.get('deps', 'runs' in row ? api_dep : unit_deps),
        export_dynamic: row.get('exports', false),
      )}
    endif

    # The command is put together from the program outwards.
    first = row.get('program', built.get(source, []))
    rest = [row.get('args', [])]
    if label != ''
      options = run['options']
      if run['simulated']
        options += '--sim=' + run.get('target', sim_target)
        options += 'gpus' in run ? '--gpus=@0@'.format(run['gpus']) : []
        options += 'seed' in run ? '--seed=@0@'.format(run['seed']) : []
      endif
      rest = [options, first, rest]
      first = aquila_run
    endif
    if label == 'traced'
      traced_commands += ':'
      foreach variable, value : run['env']
        traced_commands += f'@variable@=@value@'
      endforeach
      traced_commands += [first, rest]
      continue
    endif
    if 'script' in run
      rest = [run['script'], first, rest]
      first = python
    endif
    test(title, first,
      args: rest,
      env: run['env'] + {
        'TEST_SEED': run.get('seed', 0).to_string(),
        'TEST_SOURCE': meson.current_source_dir() / source + '.c',
      },
      depends: [runtime_files, row.get('depends', []), run.get('depends', [])],
      is_parallel: not run.get('alone', false),
      suite: suite,
      timeout: run.get('timeout', 120),
    )
  endforeach
endforeach

# Older ROCm lacks the headers for some of the tests.
obstacles = without_simgpu + before_rocm_6_4 + if_sanitized
if obstacles != []
  test('abi/coverage', skip, args: obstacles[0], suite: 'api')
else
  test('abi/coverage', python,
    args: [files('abi/test_coverage.py'), hip_major.to_string(), traced_commands],
    depends: [runtime_files, named_module], suite: 'api', timeout: 600,
  )
endif

if without_simgpu + if_sanitized + without_both_targets == []
  subdir('bench')
  subdir('hardware')
endif
