pool_sources = files(
  'arena.c',
  'deferred.c',
  'heap.c',
  'pool.c',
  'slab.c',
  'slivers.c',
  'supply.c',
  'tlsf.c',
)
