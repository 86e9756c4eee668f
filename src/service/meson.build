service_sources = files(
  'spw-alert-command.c',
  'spw-alert-ledger.c',
  'spw-brake.c',
  'spw-bus-gpus.c',
  'spw-bus-service.c',
  'spw-event.c',
  'spw-guard-turn.c',
  'spw-guard.c',
  'spw-load-watch.c',
  'spw-sentinel.c',
  'spw-session-calls.c',
  'spw-session-proxy.c',
  'spw-session-relay.c',
  'spw-session.c',
  'spw-watchlist.c',
)

dbus_sources = gnome.gdbus_codegen('spw-dbus',
  sources: dbus_interfaces,
  interface_prefix: app_id + '.',
  namespace: 'SpwDbus',
  autocleanup: 'all',
)
service_sources += dbus_sources
