desktop_sources = files(
  'spw-autostart.c',
  'spw-background.c',
  'spw-bus.c',
  'spw-gauge.c',
  'spw-hook.c',
  'spw-mute.c',
  'spw-notifications.c',
  'spw-notifier.c',
  'spw-tray-menu.c',
  'spw-tray.c',
  'spw-unload-notice.c',
)
