service_kernels = custom_target(
  input: 'kernels.hip',
  output: 'kernels',
  command: [hip_compile, offload_flags, '@INPUT@', '-o', '@OUTPUT@'],
  build_by_default: true,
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
    suite: run[0], depends: runtime_files, timeout: 120,
  )
endforeach
