doctor_sources = files(
  'spw-check.c',
  'spw-exam.c',
  'spw-freeze-checks.c',
  'spw-server-checks.c',
  'spw-sight-checks.c',
  'spw-watch-checks.c',
)
