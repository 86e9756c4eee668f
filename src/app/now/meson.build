app_sources += files(
  'spw-gpu-picker.c',
  'spw-gpu-row.c',
  'spw-graph-card.c',
  'spw-memory-card.c',
  'spw-now-page.c',
)

app_templates += files(
  'spw-gpu-picker.ui',
  'spw-gpu-row.ui',
  'spw-graph-card.ui',
  'spw-memory-card.ui',
  'spw-now-page.ui',
)
