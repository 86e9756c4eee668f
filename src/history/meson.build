history_sources = files(
  'spw-black-box.c',
  'spw-history.c',
  'spw-past.c',
  'spw-stretch.c',
  'store/spw-keeper.c',
  'store/spw-sql.c',
  'store/spw-store-read.c',
  'store/spw-store-write.c',
  'store/spw-store.c',
)
