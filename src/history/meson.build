history_sources = files(
  'spw-black-box.c',
  'spw-history.c',
  'spw-keeper.c',
  'spw-past-text.c',
  'spw-past.c',
  'spw-since.c',
  'spw-sql.c',
  'spw-store-read.c',
  'spw-store-write.c',
  'spw-store.c',
  'spw-stretch.c',
)
