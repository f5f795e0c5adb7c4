bench_programs = {'floor': executable('floor', 'floor.c', dependencies: rocr_dep)}
foreach name : ['costs', 'judge']
  bench_programs += {name: custom_target(
    input: name + '.hip',
    output: name,
    command: [hip_compile, '--offload-arch=' + sim_target,
              '-I' + meson.project_source_root() / 'subprojects/simgpu/include',
              '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )}
endforeach

common = {'depends': runtime_files, 'verbose': true, 'timeout': 900}
benchmark('host-costs', find_program('compare.py'),
  args: [aquila_run, sim_target, bench_programs['costs'], bench_programs['floor'],
         blit_objects[sim_target]],
  kwargs: common,
)
benchmark('simgpu-checks', find_program('judge.py'),
  args: [aquila_run, sim_target, bench_programs['judge']],
  kwargs: common,
)
