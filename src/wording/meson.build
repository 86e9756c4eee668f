wording_sources = files(
  'spw-model-phrases.c',
  'spw-order.c',
  'spw-past-text.c',
  'spw-phrases.c',
)
