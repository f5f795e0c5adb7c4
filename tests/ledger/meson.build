ledger_kernels = custom_target(
  input: 'kernels.hip',
  output: 'kernels.o',
  depend_files: 'kernels.h',
  command: [hip_compile, offload_flags, to_object],
)

without_peer = without_simgpu + if_sanitized + without_both_targets
without_peer += hip_version.version_compare('>= 7.2') ? [] : ['it needs ROCm 7.2']
if without_peer != []
  table += {'ledger/compare': {'skip': without_peer}}
  subdir_done()
endif

requests = shared_library('requests',
  custom_target(
    input: 'requests.hip',
    output: 'requests.o',
    depend_files: 'requests.h',
    command: [hip_compile, '--offload-host-only', '--offload-arch=' + sim_target, to_object],
  ),
  link_args: '-lstdc++',
  link_language: 'c',
)
ledger = executable('ledger',
  'copies.c', 'graphs.c', 'host.c', 'launches.c', 'main.c', 'measure.c', 'memory.c', 'streams.c',
  ledger_kernels,
  link_with: requests,
  dependencies: [
    hip_dep, counters_dep, dl_dep, threads_dep, rocr_dep.partial_dependency(compile_args: true),
  ],
  export_dynamic: true,
)
table += {
  'ledger/compare': {
    'script': [files('compare.py'), meson.project_build_root()], 'depends': ledger, 'timeout': 600,
  },
}
