sources_sources = files(
  'spw-ending.c',
  'spw-line-reader.c',
  'spw-local-source.c',
  'spw-recording.c',
  'spw-replay-source.c',
  'spw-source.c',
)
