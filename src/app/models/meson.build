app_sources += files(
  'spw-fit-card.c',
  'spw-fit-row.c',
  'spw-model-list.c',
  'spw-model-row.c',
  'spw-models-page.c',
)

app_templates += files(
  'spw-fit-card.ui',
  'spw-fit-row.ui',
  'spw-model-list.ui',
  'spw-model-row.ui',
  'spw-models-page.ui',
)
