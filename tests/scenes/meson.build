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

archive_dep = static_deps[hip_major.to_string()]
embedding = shared_module('embedding', scene_objects['plugin'], dependencies: archive_dep)

# For each way of linking the runtime, the arguments of test_scenes.py.
scenes = {}
foreach name, linkage : {'shared': [hip_dep, plugin], 'static': [archive_dep, embedding]}
  # Its exports let the plug-in's copy of a template kernel resolve to the program's.
  program = executable('scenes-' + name, scene_objects['scenes'],
    dependencies: [linkage[0], dl_dep, threads_dep],
    export_dynamic: true,
  )
  scenes += {name: [program, plugin, plugin_host, linkage[1], constructor]}
endforeach

# Debian 12's hipcc would take the system's lld, which is older than its clang.
clang_resources = run_command(hipcc, scene_targets, '-print-resource-dir', check: true).stdout()
linked_across_files = custom_target(
  input: ['caller.hip', 'callee.hip'],
  output: 'rdc',
  command: [hip_compile, scene_targets, '-B' + clang_resources.strip() / '../../../bin',
            '-fgpu-rdc', '@INPUT@', '-o', '@OUTPUT@'],
)
