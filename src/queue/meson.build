queue_sources = files(
  'spw-child.c',
  'spw-claim-file.c',
  'spw-default-pin.c',
  'spw-pinning.c',
  'spw-queue.c',
  'spw-relay.c',
  'spw-standby.c',
)
