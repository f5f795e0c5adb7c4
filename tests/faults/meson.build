provoke = custom_target(
  input: 'provoke.hip',
  output: 'provoke',
  command: [hip_compile, '--offload-arch=' + sim_target, '-pthread',
            '-I' + meson.project_source_root() / 'subprojects/simgpu/include', '@INPUT@', '-o', '@OUTPUT@'],
)
provocations = [aquila_run, sim_target, provoke]
provoking = {'suite': 'tools', 'skip': without_simgpu + if_sanitized, 'timeout': 180}
