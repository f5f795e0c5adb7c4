graph_sources = files(
  'event.c',
  'gate.c',
  'roster.c',
  'stream.c',
)
