app_sources += files(
  'spw-chart-legend.c',
  'spw-chart.c',
  'spw-export.c',
  'spw-history-page.c',
  'spw-job-group.c',
  'spw-period.c',
  'spw-plot.c',
)

app_templates += files(
  'spw-chart-legend.ui',
  'spw-history-page.ui',
  'spw-job-group.ui',
)
