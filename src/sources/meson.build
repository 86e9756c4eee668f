sources_sources = files(
  'spw-local-source.c',
  'spw-recording.c',
  'spw-replay-source.c',
  'spw-source.c',
  'remote/spw-fallback-source.c',
  'remote/spw-feed.c',
  'remote/spw-link.c',
  'remote/spw-orders.c',
  'remote/spw-stream-source.c',
)
