actions_sources = files(
  'spw-action.c',
  'spw-end.c',
  'spw-mps.c',
  'spw-pause-record.c',
  'spw-pause.c',
  'spw-signal.c',
  'spw-unload.c',
)
