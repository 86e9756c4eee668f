actions_sources = files(
  'spw-action.c',
  'spw-end.c',
)
