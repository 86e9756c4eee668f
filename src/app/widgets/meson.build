app_sources += files(
  'spw-bar.c',
  'spw-compat.c',
  'spw-device-bin.c',
  'spw-fact-group.c',
  'spw-fact-row.c',
  'spw-fullness.c',
  'spw-sparkline.c',
  'spw-widgets.c',
)

app_templates += files(
  'spw-fact-row.ui',
)
