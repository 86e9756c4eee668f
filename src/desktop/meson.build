desktop_sources = files(
  'spw-notifications.c',
  'spw-notifier.c',
)
