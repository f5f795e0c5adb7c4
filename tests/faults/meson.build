provoke = custom_target(
  input: 'provoke.hip',
  output: 'provoke',
  command: [hip_compile, '--offload-arch=' + sim_target, '-pthread',
            '-I' + meson.project_source_root() / 'subprojects/simgpu/include', '@INPUT@', '-o', '@OUTPUT@'],
  build_by_default: true,
)
foreach name : ['faults', 'trace']
  test(name, python,
    args: [files('test_@0@.py'.format(name)), aquila_run, sim_target, provoke],
    suite: 'tools', depends: runtime_files, timeout: 180,
  )
endforeach
