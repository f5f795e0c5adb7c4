bench_programs = {'floor': executable('floor', 'floor.c', dependencies: rocr_dep)}
foreach name : ['costs', 'graphs', 'judge']
  bench_programs += {name: custom_target(
    input: name + '.hip',
    output: name,
    depend_files: ['bench.h', 'measure.h'],
    command: [hip_compile, has_gpu ? offload_flags : '--offload-arch=' + sim_target,
              counters_flag, '-pthread', '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )}
endforeach

in_c = {
  'include_directories': includes,
  'dependencies': [hip_dep, dl_dep, counters_dep],
}
bench_programs += {'pools': executable('pools', 'pools.c', kwargs: in_c)}
# It measures sizes and not times.
training = executable('training', 'training.c', kwargs: in_c)

common = {'depends': runtime_files, 'verbose': true, 'timeout': 900}
benchmark('host-costs', find_program('compare.py'),
  args: [aquila_run, sim_target, bench_programs['costs'], bench_programs['graphs'],
         bench_programs['floor'], blit_objects[sim_target], meson.current_build_dir() / 'costs.svg'],
  kwargs: common,
)
benchmark('pools', find_program('pools.py'),
  args: [aquila_run, sim_target, bench_programs['pools'], training],
  kwargs: common,
)
benchmark('simgpu-checks', find_program('judge.py'),
  args: [aquila_run, sim_target, bench_programs['judge']],
  kwargs: common,
)
