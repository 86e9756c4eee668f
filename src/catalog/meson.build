catalog_sources = files(
  'spw-catalog-agent.c',
  'spw-catalog.c',
  'spw-launch.c',
  'spw-lookup.c',
  'spw-model-choice.c',
  'spw-query.c',
  'spw-search.c',
  'spw-shape-cache.c',
  'stores/spw-hub-cache.c',
  'stores/spw-lm-studio-store.c',
  'stores/spw-ollama-store.c',
  'stores/spw-routers.c',
)
