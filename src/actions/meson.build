actions_sources = files(
  'spw-action.c',
  'spw-end.c',
  'spw-pause.c',
  'spw-signal.c',
  'spw-unload.c',
)
