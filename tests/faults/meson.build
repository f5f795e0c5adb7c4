provoke = executable('provoke',
  custom_target(
    input: 'provoke.hip',
    output: 'provoke.o',
    command: [hip_compile, '--offload-arch=' + sim_target, counters_flag, to_object],
  ),
  kwargs: linked_as_cxx,
)
provocations = [aquila_run, sim_target, provoke]
provoking = {'suite': 'tools', 'skip': without_simgpu, 'timeout': 180}
