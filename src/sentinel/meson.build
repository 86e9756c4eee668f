sentinel_sources = files(
  'spw-room.c',
  'spw-victim.c',
)
