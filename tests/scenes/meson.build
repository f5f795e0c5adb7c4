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
# The stock HIP 5.7 of Debian 13 aborts when it is loaded a second time, so there the program that
# has Aquila linked in gets a plug-in that does not bring it along.
guest = plugin
if hip_version.startswith('5.7')
  guest = shared_module('guest', scene_objects['plugin'])
endif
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
linkages = {'shared': [hip_dep, plugin, plugin], 'static': [archive_dep, guest, embedding]}
foreach name, linkage : linkages
  # Its exports let the plug-in's copy of a template kernel resolve to the program's.
  program = executable('scenes-' + name, scene_objects['scenes'],
    dependencies: [linkage[0], dl_dep, threads_dep],
    export_dynamic: true,
  )
  scenes += {name: [program, linkage[1], plugin_host, linkage[2], constructor]}
endforeach

# Debian 12's hipcc would take the system's lld, which is older than its clang.
clang_resources = run_command(hipcc, scene_targets, '-print-resource-dir', check: true).stdout()
linked_across_files = custom_target(
  input: ['caller.hip', 'callee.hip'],
  output: 'rdc',
  command: [hip_compile, scene_targets, '-B' + clang_resources.strip() / '../../../bin',
            '-fgpu-rdc', '@INPUT@', '-o', '@OUTPUT@'],
)
