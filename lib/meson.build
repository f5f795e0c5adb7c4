abis = ['5', '6', '7']

lib_sources = files(
  'abi/entry.c',
  'abi/rtc.c',
  'api/allocation.c',
  'api/configured_launch.c',
  'api/context.c',
  'api/copy.c',
  'api/device.c',
  'api/device_state.c',
  'api/error.c',
  'api/event.c',
  'api/fill.c',
  'api/function.c',
  'api/half.c',
  'api/ipc.c',
  'api/launch.c',
  'api/library.c',
  'api/link.c',
  'api/lookup.c',
  'api/managed.c',
  'api/module.c',
  'api/occupancy.c',
  'api/peer.c',
  'api/pointer.c',
  'api/registration.c',
  'api/stream.c',
  'api/strided.c',
  'api/symbol.c',
  'api/tools.c',
  'api/value.c',
  'attributes.c',
  'box.c',
  'code/arguments.c',
  'code/decompressor.c',
  'code/elf.c',
  'code/image.c',
  'code/metadata.c',
  'code/msgpack.c',
  'copy.c',
  'device.c',
  'error_names.c',
  'exit.c',
  'fill.c',
  'kernel.c',
  'launch.c',
  'managed_variable.c',
  'memory.c',
  'migration.c',
  'module.c',
  'occupancy.c',
  'peer.c',
  'pinning.c',
  'properties.c',
  'registry.c',
  'runtime.c',
  'value.c',
)

generate = find_program('abi/generate.py')
generator_inputs = files(
  '../include/aquila/aquila.h',
  '../include/aquila/hip/context.h',
  '../include/aquila/hip/device.h',
  '../include/aquila/hip/error.h',
  '../include/aquila/hip/event.h',
  '../include/aquila/hip/function.h',
  '../include/aquila/hip/ipc.h',
  '../include/aquila/hip/launch.h',
  '../include/aquila/hip/link.h',
  '../include/aquila/hip/managed.h',
  '../include/aquila/hip/memory.h',
  '../include/aquila/hip/module.h',
  '../include/aquila/hip/peer.h',
  '../include/aquila/hip/stream.h',
  '../include/aquila/hip/strided.h',
  '../include/aquila/hip/tools.h',
  '../include/aquila/hip7.h',
  'abi/compiler_calls.h',
  'abi/entry_points.tsv',
  'abi/rtc.h',
)
subdir('graphs')
subdir('pools')
subdir('services')

api_header = custom_target(
  output: 'api.h',
  depend_files: generator_inputs,
  command: [generate, 'header', '@OUTPUT@'],
)

# All that the ABIs share, compiled once.
core = static_library('core',
  base_sources, aql_sources, pool_sources, graph_sources, lib_sources, api_header,
  include_directories: includes,
  dependencies: runtime_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
core_dep = declare_dependency(
  link_with: core,
  sources: api_header,
  include_directories: includes,
  dependencies: runtime_deps,
)

drop_ins = {}
foreach abi : abis
  entry_points = custom_target(
    output: 'entry_points_@0@.c'.format(abi),
    depend_files: generator_inputs,
    command: [generate, 'source', '--abi', abi, '@OUTPUT@'],
  )
  version_script = custom_target(
    output: 'abi@0@.map'.format(abi),
    depend_files: generator_inputs,
    command: [generate, 'version-script', '--abi', abi, '@OUTPUT@'],
  )
  drop_in_arguments = {
    'sources': entry_points,
    # A suffix and not a version, which would add a libamdhip64.so that every ABI claims.
    'name_suffix': abi,
    'dependencies': core_dep,
    'gnu_symbol_visibility': 'hidden',
    # Service threads and ROCr's callbacks outlive dlclose, so the library is never unloaded.
    'link_args': ['-Wl,--version-script=' + version_script.full_path(), '-Wl,-z,nodelete'],
    'link_depends': version_script,
    'install': true,
    'install_dir': private_libdir,
    'install_rpath': rocr_rpath,
  }
  subdir('abi' / abi)
  drop_ins += {abi: drop_in}
endforeach
