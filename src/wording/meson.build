wording_sources = files(
  'spw-claim-phrases.c',
  'spw-history-phrases.c',
  'spw-model-phrases.c',
  'spw-phrases.c',
  'spw-process-columns.c',
  'spw-remedy-phrases.c',
  'spw-trouble-phrases.c',
)
