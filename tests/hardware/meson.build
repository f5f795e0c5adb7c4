if not has_gpu
  subdir_done()
endif

foreach name, program : bench_programs
  # These two measure the floor beneath any runtime, and simgpu itself.
  if name in ['floor', 'judge']
    continue
  endif
  label = name + ' benchmark (on the GPU)'
  arguments = [files('compare.py'), aquila_run, program]
  common = {
    'depends': runtime_files,
    # Meson's poisoning of the heap would slow stock, which allocates in most calls.
    'env': {
      'MALLOC_PERTURB_': '0',
      'PYTHONDONTWRITEBYTECODE': '1',
      'PYTHONPATH': meson.current_source_dir() / '../bench',
      # For when simgpu stands in: a benchmark's streams share a buffer that nobody reads.
      'SIMGPU_CHECKS': '0',
    },
    'timeout': 1800,
    'verbose': true,
  }
  # CI stands simgpu in for a GPU, and has time for the shortest alone.
  suites = name == 'pools' ? 'hardware' : ['hardware', 'long']
  test(label, python, args: [arguments, '1'], suite: suites, is_parallel: false, kwargs: common)
  benchmark(label, python, args: [arguments, '5'], kwargs: common)
endforeach
