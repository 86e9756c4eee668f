doctor_sources = files(
  'spw-check-runner.c',
  'spw-check.c',
  'spw-freeze-checks.c',
  'spw-server-checks.c',
  'spw-sight-checks.c',
  'spw-watch-checks.c',
)
