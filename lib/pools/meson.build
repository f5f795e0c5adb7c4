lib_sources += files(
  '../../aql/progress.c',
  '../ticket.c',
  'api_allocation.c',
  'api_pool.c',
  'api_sharing.c',
  'catalog.c',
  'reclaim.c',
)
generator_inputs += files(
  '../../include/aquila/hip/pool.h',
  'entry_points_pools.tsv',
)
