desktop_sources = files(
  'spw-alert-command.c',
  'spw-autostart.c',
  'spw-background.c',
  'spw-mute.c',
  'spw-notifications.c',
  'spw-notifier.c',
  'spw-unload-notice.c',
  'tray/spw-bus.c',
  'tray/spw-gauge.c',
  'tray/spw-tray-menu.c',
  'tray/spw-tray.c',
)
