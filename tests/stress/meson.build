crowd_dep = declare_dependency(
  link_with: [
    static_library('crowd', 'actor.c', 'commons.c', 'crowd.c', dependencies: newest_dep),
    graph_support,
  ],
  dependencies: newest_dep,
)

stress = ['--', executable('stress', 'stress.c', dependencies: crowd_dep), module_files[0]]
common = {'depends': runtime_files, 'timeout': 300}
if has_gpu
  test('stress (on the GPU)', aquila_run,
    args: [stress, '40000', '1'], suite: 'hardware', is_parallel: false, kwargs: common,
  )
endif

if has_sim
  foreach seed, environment : {'1': {}, '2': {'GPU_MAX_HW_QUEUES': '1'}}
    test('stress (seed @0@)'.format(seed), aquila_run,
      args: [sim, '--seed=' + seed, stress, '10000', seed], env: environment, suite: 'api',
      kwargs: common,
    )
  endforeach
endif

# It measures the heap, which a sanitizer does not leave as it is.
if has_sim and not sanitized
  soak = executable('soak', 'soak.c',
    dependencies: [crowd_dep, rocr_dep.partial_dependency(compile_args: true),
                   counters_dep],
    export_dynamic: true,
  )
  test('soak', aquila_run,
    args: [sim, '--null', '--', soak, module_files[0], '10000000'],
    suite: 'heavy', depends: runtime_files, timeout: 3600,
  )
endif
