app_sources += files(
  'spw-details-page.c',
  'spw-topology-grid.c',
)

app_templates += files(
  'spw-details-page.ui',
  'spw-topology-grid.ui',
)
