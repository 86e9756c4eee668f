app_sources += files(
  'spw-compact-row.c',
  'spw-compact-window.c',
  'spw-culprit-line.c',
  'spw-machine-row.c',
  'spw-machines-window.c',
)

app_templates += files(
  'spw-compact-row.ui',
  'spw-compact-window.ui',
  'spw-culprit-line.ui',
  'spw-machine-row.ui',
  'spw-machines-window.ui',
)
