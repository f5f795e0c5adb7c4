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
    'env': {'PYTHONDONTWRITEBYTECODE': '1', 'PYTHONPATH': meson.current_source_dir() / '../bench'},
    'timeout': 1800,
    'verbose': true,
  }
  test(label, python, args: [arguments, '1'], suite: 'hardware', is_parallel: false, kwargs: common)
  benchmark(label, python, args: [arguments, '5'], kwargs: common)
endforeach
