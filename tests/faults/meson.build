provoke = executable('provoke',
  custom_target(
    input: 'provoke.hip',
    output: 'provoke.o',
    command: [hip_compile, '--offload-arch=' + sim_target, counters_flag, to_object],
  ),
  kwargs: linked_as_cxx,
)
provocations = [aquila_run, sim_target, provoke]
# After a fault the runtime unloads nothing.
provoking = {
  'env': {'ASAN_OPTIONS': 'detect_leaks=0'}, 'suite': 'tools', 'skip': without_simgpu, 'timeout': 180,
}
