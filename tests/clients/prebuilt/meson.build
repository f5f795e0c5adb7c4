# Debian's builds of others' software, which tools/test --prebuilt and --heavy install and run.
# They have code for gfx90a and not for gfx942.
if sanitized or hip_major < 6
  subdir_done()
endif
machines = has_sim ? {'on simgpu': ['--sim=gfx90a', '--seed=1']} : {}
machines += has_sim ? {'on stock': ['--sim=gfx90a', '--stock']} : {}
machines += 'gfx90a' in real_gpus ? {'on the GPU': []} : {}
common = {'depends': runtime_files, 'is_parallel': not has_gpu, 'timeout': 1800}

foreach library, cases : {'rocblas': ['axpy', 'gemv', 'sgemm', 'dgemm'], 'rocfft': ['transform']}
  found = cc.find_library(library, dirs: rocm_path / 'lib', required: false)
  if not found.found()
    test(library, skip, args: f'lib@library@ is not installed', suite: 'prebuilt')
    continue
  endif
  program = executable(library, library + '.c',
    dependencies: [api_dep, found, cc.find_library('m')],
    export_dynamic: true,
  )
  if library == 'rocblas' and has_sim
    benchmark('first-result', find_program('../../bench/first_result.py'),
      args: [aquila_run, program], depends: runtime_files, verbose: true, timeout: 900,
    )
  endif
  foreach case : cases
    foreach label, options : machines
      test(f'@library@ @case@ (@label@)', aquila_run,
        args: [options, program, case], env: '--stock' in options ? {'EXPECT_STOCK': '1'} : {},
        suite: 'prebuilt', kwargs: common,
      )
    endforeach
    if has_sim
      test(f'@library@ @case@ (fails without kernels)', expect_wrong_results,
        args: [aquila_run, '--sim=gfx90a', '--null', program, case], suite: 'prebuilt', kwargs: common,
      )
    endif
  endforeach
endforeach

backend_ops = '/usr/libexec/x86_64-linux-gnu/llama.cpp-tests/test-backend-ops'
if fs.exists(backend_ops)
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
  foreach selection : selections
    foreach label, options : machines
      size = selection[0] == 'heavy' ? ', large' : ''
      test('llama.cpp @0@@1@ (@2@)'.format(selection[1], size, label), python,
        args: [files('backend_ops.py'), backend_ops, selection[1], selection[2], aquila_run, options],
        suite: selection[0], kwargs: common,
      )
    endforeach
  endforeach
else
  test('llama.cpp', skip, args: 'llama.cpp-tests is not installed', suite: 'prebuilt')
endif

rocprim_tests = '/usr/libexec/rocm/librocprim-tests'
if fs.is_dir(rocprim_tests)
  foreach name, filter : {
    'test_device_select': '-*Large*',
    'test_hipgraph_algs': '*',
    'test_hipgraph_basic': '*',
    'test_intrinsics': '*',
    'test_warp_reduce': '*',
  }
    arguments = [rocprim_tests / name, '--gtest_filter=' + filter]
    foreach label, options : machines
      test(f'@name@ (@label@)', aquila_run,
        args: [options, arguments], suite: 'heavy', kwargs: common,
      )
    endforeach
    if has_sim
      test(f'@name@ (fails without kernels)', expect_wrong_results,
        args: [aquila_run, '--sim=gfx90a', '--null', arguments, '--gtest_fail_fast'],
        suite: 'heavy', kwargs: common,
      )
    endif
  endforeach
else
  test('rocprim', skip, args: 'librocprim-tests is not installed', suite: 'heavy')
endif
