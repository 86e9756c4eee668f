cli_sources = files(
  'spw-cli.c',
  'spw-print.c',
  'spw-screen.c',
  'spw-status.c',
  'spw-table.c',
  'spw-tui.c',
  'spw-view-devices.c',
  'spw-view-processes.c',
  'spw-view.c',
  'spw-watch.c',
)
