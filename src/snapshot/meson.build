snapshot_sources = files(
  'spw-apps.c',
  'spw-claim.c',
  'spw-json-read.c',
  'spw-json-write.c',
  'spw-model-name.c',
  'spw-pools.c',
  'spw-problem.c',
  'spw-remedy.c',
  'spw-server-process.c',
  'spw-snapshot-seal.c',
  'spw-snapshot.c',
  'spw-verdict.c',
)
