app_sources += files(
  'spw-alert-preferences.c',
  'spw-general-preferences.c',
  'spw-guard-preferences.c',
  'spw-indicator-row.c',
  'spw-name-group.c',
  'spw-notify-group.c',
  'spw-preferences.c',
  'spw-server-preferences.c',
  'spw-threshold-row.c',
  'spw-word-list.c',
)

app_templates += files(
  'spw-alert-preferences.ui',
  'spw-general-preferences.ui',
  'spw-guard-preferences.ui',
  'spw-indicator-row.ui',
  'spw-name-group.ui',
  'spw-notify-group.ui',
  'spw-preferences.ui',
  'spw-server-preferences.ui',
  'spw-threshold-row.ui',
)
