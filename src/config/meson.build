config_sources = files(
  'spw-options.c',
  'spw-settings.c',
)
