# -rdynamic lets the plug-in's copy of a template kernel resolve to the program's.
scene_programs = []
foreach name, flags : {'plugin': ['-shared', '-fPIC'], 'scenes': ['-rdynamic']}
  scene_programs += custom_target(
    input: name + '.hip',
    output: name,
    depend_files: 'shared.h',
    command: [hip_compile, has_gpu ? offload_flags : '--offload-arch=' + sim_target, flags,
              '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach

constructor = custom_target(
  input: 'constructor.c',
  output: 'constructor.co',
  command: [amdgpu_clang, amdgpu_flags, '-mcpu=' + sim_target,
            '-mcode-object-version=' + (hip_major >= 6 ? '5' : '4'), '@INPUT@', '-o', '@OUTPUT@'],
)

# Each entry: a suite, a label and aquila-run's options.
runs = has_gpu ? [['hardware', 'on the GPU', []]] : []
runs += has_sim ? [['api', 'seed 1', [sim, '--seed=1']]] : []
foreach run : runs
  test('scenes (@0@)'.format(run[1]), python,
    args: [files('test_scenes.py'), scene_programs[0], constructor, aquila_run, run[2],
           scene_programs[1]],
    suite: run[0], is_parallel: run[0] != 'hardware', depends: runtime_files, timeout: 120,
  )
endforeach
