costs = custom_target(
  input: 'costs.hip',
  output: 'costs',
  command: [hip_compile, '--offload-arch=' + sim_target,
            '-I' + meson.project_source_root() / 'subprojects/simgpu/include',
            '@INPUT@', '-o', '@OUTPUT@'],
  build_by_default: true,
)
floor = executable('floor', 'floor.c', dependencies: rocr_dep)

benchmark('host costs', find_program('compare.py'),
  args: [aquila_run, sim_target, costs, floor, blit_objects[sim_target]],
  depends: runtime_files,
  verbose: true,
  timeout: 900,
)
