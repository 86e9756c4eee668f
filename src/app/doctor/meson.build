app_sources += files(
  'spw-check-row.c',
  'spw-doctor-window.c',
)

app_templates += files(
  'spw-check-row.ui',
  'spw-doctor-window.ui',
)
