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
  'verbose': true,
}
device = [files('device.py'), bench_programs['device']]
test('device benchmark (on simgpu)', python,
  args: [device, '1', aquila_run, '--sim=' + sim_target], suite: 'tools', timeout: 300, kwargs: common,
)

if not has_gpu
  subdir_done()
endif

common += {'timeout': 1800}
label = 'device benchmark (on the GPU)'
test(label, python,
  args: [device, '1', aquila_run], suite: 'hardware', is_parallel: false, kwargs: common,
)
benchmark(label, python, args: [device, '5', aquila_run], kwargs: common)

foreach name : ['costs', 'graphs', 'pools']
  label = name + ' benchmark (on the GPU)'
  arguments = [files('compare.py'), aquila_run, bench_programs[name]]
  # CI stands simgpu in for a GPU, and has time for the shortest alone.
  suites = name == 'pools' ? 'hardware' : ['hardware', 'long']
  test(label, python, args: [arguments, '1'], suite: suites, is_parallel: false, kwargs: common)
  benchmark(label, python, args: [arguments, '5'], kwargs: common)
endforeach
