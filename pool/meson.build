pool_sources = files(
  'arena.c',
  'heap.c',
  'heap_pending.c',
  'map/address_map.c',
  'map/address_tree.c',
  'map/partition.c',
  'map/records.c',
  'pool.c',
  'slab.c',
  'supply.c',
  'tlsf.c',
)
