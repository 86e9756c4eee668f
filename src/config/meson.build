config_sources = files(
  'spw-autostart-file.c',
  'spw-config.c',
  'spw-options.c',
  'spw-settings.c',
)
