fit_sources = files(
  'spw-fit-json.c',
  'spw-fit-notes.c',
  'spw-fit-phrases.c',
  'spw-fit.c',
)
