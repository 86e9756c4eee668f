app_sources = files(
  'spw-application.c',
  'spw-display-loss.c',
  'spw-invocation.c',
  'spw-session-host.c',
  'spw-session-view.c',
)
