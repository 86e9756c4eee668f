config_sources = files(
  'spw-config.c',
  'spw-options.c',
  'spw-settings.c',
)
