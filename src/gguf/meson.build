gguf_sources = files(
  'spw-estimate.c',
  'spw-gguf-keys.c',
  'spw-gguf-stream.c',
  'spw-gguf.c',
  'spw-load-options.c',
  'spw-model-file.c',
  'spw-preset.c',
  'spw-shape-builder.c',
  'spw-shape.c',
  'spw-tensor-type.c',
)
