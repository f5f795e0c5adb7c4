record_programs = executable('programs', 'programs.c', 'random.c', dependencies: api_dep)
record_paths = {
  'AQUILA_RUN': aquila_run,
  'AQUILA_REPLAY': aquila_replay,
  'PROGRAMS': record_programs,
  'EMBEDDED': embedded_example,
  'SAXPY': saxpy_module,
}
foreach name, flags : {'wrong': [], 'mended': ['-DMENDED']}
  record_paths += {name.to_upper(): custom_target(
    input: 'kernels.c',
    output: name + '.co',
    command: [amdgpu_clang, amdgpu_flags, '-mcode-object-version=4', '-mcpu=gfx90a', flags,
              '@INPUT@', '-o', '@OUTPUT@'],
  )}
endforeach

foreach part : ['recorder', 'replay', 'untrusted']
  table += {'record/' + part: {
    'script': files(f'test_@part@.py'),
    'paths': record_paths,
    'env': {
      'ROCR_HAS_VIRTUAL_MEMORY': cc.has_function('hsa_amd_vmem_map', dependencies: rocr_dep) ? '1' : '',
      'HIP_MAJOR': hip_major.to_string(), 'PYTHONPATH': meson.current_source_dir() / '../tools',
      'SANITIZED': sanitized ? '1' : '',
    },
    'depends': runtime_files,
    'skip': without_simgpu + without_both_targets,
    'timeout': 300,
  }}
endforeach
