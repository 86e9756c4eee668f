history_sources = files(
  'spw-bucket.c',
  'spw-flush-policy.c',
  'spw-history-range.c',
  'spw-history.c',
  'store/spw-sql.c',
  'store/spw-store-read.c',
  'store/spw-store-thread.c',
  'store/spw-store-write.c',
  'store/spw-store.c',
)
