app_sources += files(
  'spw-gpu-preferences.c',
  'spw-guard-preferences.c',
  'spw-preferences.c',
  'spw-server-preferences.c',
  'spw-word-list.c',
)

app_templates += files(
  'spw-gpu-preferences.ui',
  'spw-guard-preferences.ui',
  'spw-preferences.ui',
  'spw-server-preferences.ui',
)
