sources_sources = files(
  'spw-ending.c',
  'spw-fallback-source.c',
  'spw-feed.c',
  'spw-line-reader.c',
  'spw-link.c',
  'spw-local-source.c',
  'spw-orders.c',
  'spw-recording.c',
  'spw-replay-source.c',
  'spw-source.c',
  'spw-stream-source.c',
  'spw-worker.c',
)
