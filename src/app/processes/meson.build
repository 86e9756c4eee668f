app_sources += files(
  'spw-list-columns.c',
  'spw-process-actions.c',
  'spw-process-cell.c',
  'spw-process-details.c',
  'spw-process-list.c',
  'spw-row-facts.c',
  'spw-scroll-keeper.c',
)

app_templates += files(
  'spw-process-cell.ui',
  'spw-process-details.ui',
  'spw-process-list.ui',
)
