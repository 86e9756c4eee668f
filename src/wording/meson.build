wording_sources = files(
  'spw-history-phrases.c',
  'spw-model-phrases.c',
  'spw-phrases.c',
  'spw-process-columns.c',
  'spw-remedy-phrases.c',
  'spw-trouble-phrases.c',
)
