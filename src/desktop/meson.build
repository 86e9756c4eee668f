desktop_sources = files(
  'spw-autostart.c',
  'spw-background.c',
  'spw-episode-notification.c',
  'spw-mute.c',
  'spw-notification.c',
  'spw-notifications.c',
  'spw-notifier.c',
  'spw-unload-notice.c',
  'tray/spw-bus.c',
  'tray/spw-gauge.c',
  'tray/spw-tray-menu.c',
  'tray/spw-tray.c',
)
