# Rows for Debian's builds of others' software, which tools/test --prebuilt and --heavy install.
# They have code for gfx90a and not for gfx942.
peers = ['seed 1', 'on stock'] + ('gfx90a' in real_gpus ? ['on the GPU'] : [])
prebuilt = {'target': 'gfx90a', 'runs': peers + 'fails without kernels', 'timeout': 1800}
unfit = if_sanitized + before_rocm_6

foreach library, cases : {'rocblas': ['axpy', 'gemv', 'sgemm', 'dgemm'], 'rocfft': ['transform']}
  found = cc.find_library(library, dirs: rocm_path / 'lib', required: false)
  obstacles = unfit + (found.found() ? [] : [f'lib@library@ is not installed'])
  program = []
  if obstacles == []
    program = executable(library, library + '.c',
      dependencies: [api_dep, found, cc.find_library('m')],
      export_dynamic: true,
    )
  endif
  if obstacles == [] and library == 'rocblas' and has_sim
    benchmark('first-result', find_program('../../bench/first_result.py'),
      args: [aquila_run, program], depends: runtime_files, verbose: true, timeout: 900,
    )
  endif
  foreach case : cases
    table += {
      f'prebuilt/@library@ @case@': prebuilt + {'program': program, 'args': case, 'skip': obstacles},
    }
  endforeach
endforeach

# Shapes of a million elements and more, which take the interpreter seconds each.
large_shapes = {
  'ADD': '65536|262144',
  'GET_ROWS': 'm=80000|be1=700|n=76800',
  'ROPE': ',(512|2457|8192),1\\]',
  'SOFT_MAX': '\\[102[34],102[34],|\\[\\d{6}',
}
# Each entry: a suite, an operation and a regular expression for its cases.
selections = [
  ['prebuilt', 'MUL_MAT', 'm=16,n=\\d+,k=(4|256),'],
  ['prebuilt', 'RMS_NORM', '.'],
  ['prebuilt', 'SCALE', '.'],
]
foreach operation, large : large_shapes
  selections += [['prebuilt', operation, f'^(?!.*(@large@))'], ['heavy', operation, large]]
endforeach
backend_ops = '/usr/libexec/x86_64-linux-gnu/llama.cpp-tests/test-backend-ops'
foreach selection : selections
  table += {'@0@/llama.cpp @1@'.format(selection[0], selection[1]): prebuilt + {
    'script': [files('backend_ops.py'), backend_ops, selection[1], selection[2]],
    'runs': peers,
    'skip': unfit + (fs.exists(backend_ops) ? [] : ['llama.cpp-tests is not installed']),
  }}
endforeach

rocprim_tests = '/usr/libexec/rocm/librocprim-tests'
foreach name, filter : {
  'test_device_select': '-*Large*',
  'test_hipgraph_algs': '*',
  'test_hipgraph_basic': '*',
  'test_intrinsics': '*',
  'test_warp_reduce': '*',
}
  table += {'heavy/' + name: prebuilt + {
    'program': rocprim_tests / name,
    'args': ['--gtest_filter=' + filter, '--gtest_fail_fast'],
    'skip': unfit + (fs.is_dir(rocprim_tests) ? [] : ['librocprim-tests is not installed']),
  }}
endforeach
