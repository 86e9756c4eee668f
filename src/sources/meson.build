sources_sources = files(
  'spw-local-source.c',
  'spw-recording.c',
  'spw-replay-source.c',
  'spw-source.c',
  'remote/spw-agent-calls.c',
  'remote/spw-agent-connection.c',
  'remote/spw-agent-launcher.c',
  'remote/spw-agent-protocol.c',
  'remote/spw-fallback-source.c',
  'remote/spw-stream-source.c',
)
