settings_sources = files(
  'spw-autostart-file.c',
  'spw-config.c',
  'spw-settings.c',
)
