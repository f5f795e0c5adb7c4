graph_sources = files(
  'beacon.c',
  'event.c',
  'gate.c',
  'roster.c',
  'stream.c',
)
