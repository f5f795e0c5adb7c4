provoke = executable('provoke',
  custom_target(
    input: 'provoke.hip',
    output: 'provoke.o',
    command: [hip_compile, '--offload-arch=' + sim_target, counters_flag, to_object],
  ),
  kwargs: linked_as_cxx,
)
provocations = [aquila_run, sim_target, provoke]
troubles = [
  aquila_run, sim_target,
  executable('troubles', 'troubles.c', dependencies: api_dep, build_by_default: false),
  custom_target(
    input: 'kernels.c',
    output: 'kernels.co',
    depend_files: 'kokkos_name.h',
    command: [amdgpu_clang, amdgpu_flags, '-mcode-object-version=4', '-mcpu=' + sim_target,
              '@INPUT@', '-o', '@OUTPUT@'],
  ),
]
# After a fault the runtime unloads nothing.
provoking = {
  'env': {'ASAN_OPTIONS': 'detect_leaks=0'}, 'suite': 'tools', 'skip': without_simgpu, 'timeout': 180,
}
