# Linked by the C compiler, which adds the runtimes of its sanitizers.
service_kernels = executable('kernels',
  custom_target(
    input: 'kernels.hip',
    output: 'kernels.o',
    command: [hip_compile, offload_flags, to_object],
  ),
  dependencies: hip_dep,
)

# Each entry: a suite, a label and aquila-run's options.
runs = has_gpu ? [['hardware', 'on the GPU', []]] : []
if has_sim
  runs += [['api', 'seed 1', [sim, '--seed=1']]]
  runs += has_oracle ? [['stock', 'on stock', [sim, '--stock']]] : []
endif
foreach run : runs
  test('services (@0@)'.format(run[1]), python,
    args: [files('test_services.py'), hip_major.to_string(), aquila_run, run[2], service_kernels],
    suite: run[0], is_parallel: run[0] != 'hardware', depends: runtime_files, timeout: 120,
  )
endforeach

if hip_major >= 6
  buffered = executable('buffered',
    custom_target(
      input: 'buffered.hip',
      output: 'buffered.o',
      command: [hip_compile, offload_flags, '-mprintf-kind=buffered', to_object],
    ),
    dependencies: hip_dep,
  )
  foreach run : runs
    if run[0] != 'stock'
      test('buffered printf (@0@)'.format(run[1]), python,
        args: [files('test_buffered.py'), aquila_run, run[2], buffered],
        suite: run[0], is_parallel: run[0] != 'hardware', depends: runtime_files, timeout: 120,
      )
    endif
  endforeach
endif

test('records', executable('records', 'records.c', dependencies: [core_dep, test_dep]),
  suite: 'unit', timeout: 60,
)
