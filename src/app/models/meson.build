app_sources += files(
  'spw-context-control.c',
  'spw-fit-bar.c',
  'spw-fit-card.c',
  'spw-fit-list.c',
  'spw-fit-plan-view.c',
  'spw-fit-row.c',
  'spw-model-list.c',
  'spw-model-lookup.c',
  'spw-model-row.c',
  'spw-models-page.c',
  'spw-way-row.c',
)

app_templates += files(
  'spw-context-control.ui',
  'spw-fit-bar.ui',
  'spw-fit-card.ui',
  'spw-fit-list.ui',
  'spw-fit-plan-view.ui',
  'spw-fit-row.ui',
  'spw-model-list.ui',
  'spw-model-lookup.ui',
  'spw-model-row.ui',
  'spw-models-page.ui',
  'spw-way-row.ui',
)
