app_sources += files(
  'spw-chart.c',
  'spw-export.c',
  'spw-history-page.c',
  'spw-job-group.c',
  'spw-plot.c',
)

app_templates += files(
  'spw-history-page.ui',
  'spw-job-group.ui',
)
