/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One look through the places where models are kept. It goes by names, and opens no model. */

#pragma once

#include <json-glib/json-glib.h>

#include "models/spw-catalog.h"
#include "models/spw-launch.h"

/* What a walk through folders looks for. */
typedef enum
{
  SPW_FIND_GGUF = 1 << 0,
  SPW_FIND_SAFETENSORS = 1 << 1,
} SpwFindFlags;

typedef struct
{
  /* Borrowed. */
  const SpwQuery *query;
  const SpwLaunch *launch;        /* the asker's own */
  const SpwLoadOptions *defaults; /* the launch's, for a model that no server has a say in */
  SpwCatalog *catalog;
  SpwFindFlags formats;
  gboolean is_for_name; /* so what cannot be read is worth finding, to say why */
  gboolean is_glance;

  GHashTable *paths; /* the real ones that have been met */
  guint n_visited;
  guint n_too_deep; /* folders that were not entered */
} SpwSearch;

gboolean spw_is_gguf_model (const char *path);
gboolean spw_is_gguf_projector (const char *name);
gboolean spw_is_checkpoint_folder (const char *const *names);

void spw_search_complain (SpwSearch *self, const char *sentence);
gboolean spw_search_is_new (SpwSearch *self, const char *path);
void spw_search_take (SpwSearch *self, SpwCatalogEntry *entry);
void spw_search_add_projector (SpwCatalogEntry *entry, const char *folder, const char *prefix);
void spw_search_add_draft (SpwCatalogEntry *entry, const char *folder);
void spw_search_add_folder (SpwSearch *self, const char *folder, const char *origin);
void spw_search_glance (SpwSearch *self, const char *folder, int depth);

/* Each returns: (transfer none) (nullable) */
const char *spw_search_get_variable (SpwSearch *self, const char *name);
SpwCatalogEntry *
spw_search_add_file (SpwSearch *self, const char *path, const char *origin, const char *repository);

/* Each returns: (transfer full) */
char *spw_search_find_prediction_layers (const char *path);
GStrv spw_search_list (SpwSearch *self, const char *folder);
GPtrArray *
spw_search_list_models (SpwSearch *self, const char *folder, int depth, SpwFindFlags formats);
GArray *spw_search_list_processes (SpwSearch *self, const char *prefix);
JsonNode *spw_search_read_json (const char *path, GError **error);

/* In the files of stores/. */
void spw_search_hub_cache (SpwSearch *self);
char *spw_search_get_hub_home (SpwSearch *self);
void spw_search_lm_studio (SpwSearch *self);
void spw_search_ollama (SpwSearch *self);
void spw_search_routers (SpwSearch *self);
gboolean spw_search_add_router (SpwSearch *self, const SpwLaunch *launch, GError **error);
void spw_ollama_read_manifest (SpwCatalogEntry *entry, const char *store, JsonNode *manifest);
