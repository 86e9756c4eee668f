app_sources += files(
  'spw-gpu-picker.c',
  'spw-gpu-row.c',
  'spw-graph-history.c',
  'spw-graph-row.c',
  'spw-guard-row.c',
  'spw-holder-bar.c',
  'spw-memory-card.c',
  'spw-now-page.c',
  'spw-situation.c',
)

app_templates += files(
  'spw-gpu-picker.ui',
  'spw-gpu-row.ui',
  'spw-graph-row.ui',
  'spw-guard-row.ui',
  'spw-holder-bar.ui',
  'spw-memory-card.ui',
  'spw-now-page.ui',
  'spw-situation.ui',
)
