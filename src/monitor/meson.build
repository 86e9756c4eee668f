monitor_sources = files(
  'spw-device-list.c',
  'spw-device.c',
  'spw-field-properties.c',
  'spw-holders.c',
  'spw-monitor.c',
  'spw-process-rows.c',
  'spw-process.c',
  'spw-series.c',
)
