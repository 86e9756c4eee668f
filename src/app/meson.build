app_sources = files(
  'spw-application.c',
  'spw-invocation.c',
  'spw-watch.c',
)
