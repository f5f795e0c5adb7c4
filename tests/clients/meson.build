# Code that others wrote. Each entry: a name, the program, and the simulated GPU that it has code for.
# What hipcc links lacks the runtimes of the C compiler's sanitizers.
clients = sanitized ? [] : [['example', streams_example, sim_target]]

# Debian builds its libraries for gfx90a and not for gfx942.
rocrand_lib = cc.find_library('rocrand', dirs: rocm_path / 'lib', required: false)
if rocrand_lib.found()
  clients += [['rocrand', executable('rocrand', 'rocrand.c', dependencies: [api_dep, rocrand_lib]),
               'gfx90a']]
else
  warning('rocRAND was not found, so it will not be tested')
endif

if (fs.exists('/usr/include/rocprim/rocprim.hpp')
    or fs.exists(rocm_path / 'include/rocprim/rocprim.hpp'))
  # It is slow to compile, so it gets no more targets than will run.
  if not sanitized
    clients += [['rocprim', custom_target(
      input: 'rocprim.hip',
      output: 'rocprim',
      command: [hip_compile, has_gpu ? offload_flags : '--offload-arch=' + sim_target, '-DNDEBUG',
                '@INPUT@', '-o', '@OUTPUT@'],
      build_by_default: true,
    ), sim_target]]
  endif
else
  warning('rocPRIM was not found, so it will not be tested')
endif

foreach client : clients
  name = client[0]
  program = client[1]
  machine = '--sim=' + client[2]
  common = {'depends': runtime_files, 'timeout': 300}
  if has_gpu
    test(name + ' (on the GPU)', aquila_run,
      args: program, suite: 'hardware', is_parallel: false, kwargs: common,
    )
  endif
  if has_sim
    test(name, aquila_run, args: [machine, '--seed=1', program], suite: 'clients', kwargs: common)
  endif
  if has_sim and not sanitized
    test(name + ' (fails without kernels)', expect_wrong_results,
      args: [aquila_run, machine, '--null', program], suite: 'null', kwargs: common,
    )
  endif
  if has_sim and has_oracle
    test(name + ' (on stock)', aquila_run,
      args: [machine, '--stock', program], env: {'EXPECT_STOCK': '1'}, suite: 'stock',
      kwargs: common,
    )
  endif
endforeach

subdir('prebuilt')
