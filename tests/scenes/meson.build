scene_targets = has_gpu ? offload_flags : '--offload-arch=' + sim_target
scene_objects = {}
foreach name : ['plugin', 'scenes']
  scene_objects += {name: custom_target(
    input: name + '.hip',
    output: name + '.o',
    depend_files: 'shared.h',
    command: [hip_compile, scene_targets, to_object],
  )}
endforeach
plugin = shared_module('plugin', scene_objects['plugin'], dependencies: hip_dep)
plugin_host = executable('host', 'host.c', dependencies: [dl_dep, threads_dep])

constructor = custom_target(
  input: 'constructor.c',
  output: 'constructor.co',
  command: [amdgpu_clang, amdgpu_flags, '-mcpu=' + sim_target,
            '-mcode-object-version=' + (hip_major >= 6 ? '5' : '4'), '@INPUT@', '-o', '@OUTPUT@'],
)

# Each entry: a suite, a label and aquila-run's options.
runs = has_gpu ? [['hardware', 'on the GPU', []]] : []
runs += has_sim ? [['api', 'seed 1', [sim, '--seed=1']]] : []

# Each entry: the runtime, a plug-in that brings it along, and aquila-run's options.
archive_dep = static_deps[hip_major.to_string()]
linkages = {
  'shared': [hip_dep, plugin, []],
  'static': [archive_dep,
             shared_module('embedding', scene_objects['plugin'], dependencies: archive_dep),
             ['--stock']],
}
foreach name, linkage : linkages
  # Its exports let the plug-in's copy of a template kernel resolve to the program's.
  scenes = executable('scenes-' + name, scene_objects['scenes'],
    dependencies: [linkage[0], dl_dep, threads_dep],
    export_dynamic: true,
  )
  foreach run : runs
    test('scenes (@0@, @1@)'.format(name, run[1]), python,
      args: [files('test_scenes.py'), scenes, plugin, plugin_host, linkage[1], constructor,
             aquila_run, run[2], linkage[2]],
      suite: run[0], is_parallel: run[0] != 'hardware', depends: runtime_files, timeout: 120,
    )
  endforeach
endforeach

# Debian 12's hipcc would take the system's lld, which is older than its clang.
clang_resources = run_command(hipcc, scene_targets, '-print-resource-dir', check: true).stdout()
linked_across_files = custom_target(
  input: ['caller.hip', 'callee.hip'],
  output: 'rdc',
  command: [hip_compile, scene_targets, '-B' + clang_resources.strip() / '../../../bin',
            '-fgpu-rdc', '@INPUT@', '-o', '@OUTPUT@'],
)
foreach run : runs
  test('device code linked across files (@0@)'.format(run[1]), aquila_run,
    args: [run[2], '--', linked_across_files],
    suite: run[0], is_parallel: run[0] != 'hardware', depends: runtime_files, timeout: 60,
  )
endforeach
