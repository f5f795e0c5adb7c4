mpirun = find_program('mpirun', required: false)
if not (has_mpi and mpirun.found())
  test('halo exchange', skip, args: 'Open MPI is not installed', suite: 'clients')
  subdir_done()
endif

# Each entry: a suite, a label, the class of tests, the number of GPUs and aquila-run's options.
runs = has_gpu ? [['hardware', 'on the GPU', 'OnAnyGpu', real_gpus.length(), []]] : []
runs += has_sim ? [['clients', 'on simgpu', 'OnSimgpu', 3, sim]] : []
foreach run : runs
  test('halo exchange (@0@)'.format(run[1]), python,
    args: [files('test_halo.py'), run[2], mpirun.full_path(), halo_example, run[3].to_string(),
           aquila_run, run[4]],
    suite: run[0], depends: runtime_files, is_parallel: run[0] != 'hardware', timeout: 300,
  )
endforeach
