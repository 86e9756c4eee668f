actions_sources = files(
  'spw-action.c',
  'spw-ending.c',
)
