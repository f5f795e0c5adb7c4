lib_sources += files(
  '../../aql/progress.c',
  '../range.c',
  '../ticket.c',
  '../virtual/api_virtual.c',
  '../virtual/physical.c',
  '../virtual/reservation.c',
  'api_allocation.c',
  'api_pool.c',
  'api_sharing.c',
  'catalog.c',
  'reclaim.c',
)
generator_inputs += files(
  '../../include/aquila/hip/pool.h',
  '../../include/aquila/hip/virtual_memory.h',
  '../virtual/entry_points_virtual.tsv',
  'entry_points_pools.tsv',
)
