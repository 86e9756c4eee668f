queue_sources = files(
  'spw-child.c',
  'spw-claim-file.c',
  'spw-claim-wait.c',
  'spw-default-pin.c',
  'spw-own-claim.c',
  'spw-pinning.c',
  'spw-placement.c',
  'spw-queue.c',
  'spw-relay.c',
  'spw-standby.c',
  'spw-unload-plan.c',
)
