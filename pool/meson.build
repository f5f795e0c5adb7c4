pool_sources = files(
  'heap.c',
  'tlsf.c',
)
