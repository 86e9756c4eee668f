/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The models of llama.cpp's servers: a router's folder and presets, or a plain server's one. */

#include "base/json/spw-json-values.h"
#include "base/platform/spw-loop.h"
#include "models/spw-search.h"
#include "probe/servers/spw-http.h"
#include "probe/servers/spw-server-config.h"
#include "snapshot/spw-model-name.h"

#define TIMEOUT_S 2

typedef struct
{
  SpwSearch *search;
  const SpwLaunch *launch;
  SpwPreset *preset; /* nullable */
  guint first;       /* of its entries in the catalog */
} Router;

static gboolean
is_listed (SpwSearch *search, guint first, const char *name)
{
  for (guint i = first; i < search->catalog->entries->len; i++)
    if (g_str_equal (((SpwCatalogEntry *) search->catalog->entries->pdata[i])->name, name))
      return TRUE;

  return FALSE;
}

static gboolean
read_options (const Router *self, SpwCatalogEntry *entry, GError **error)
{
  if (!spw_launch_read_defaults (self->launch, self->search->query->sysroot, &entry->options,
                                 error))
    return FALSE;

  if (self->preset != NULL &&
      (!spw_preset_apply (self->preset, SPW_PRESET_ALL, &entry->options, error) ||
       !spw_preset_apply (self->preset, entry->name, &entry->options, error)))
    return FALSE;

  return spw_launch_read_arguments (self->launch, &entry->options, error);
}

/* An entry without a path gets that of its repository later, from the cache. @path and @folder,
 * where its projector and its draft may be, are nullable. */
static void
add_model (const Router *self, const char *name, const char *path, const char *folder)
{
  SpwCatalogEntry *entry = spw_catalog_entry_new ();
  g_autoptr (GError) error = NULL;

  entry->name = g_strdup (name);
  entry->origin = g_strdup (SPW_ORIGIN_LLAMA_CPP);
  if (!read_options (self, entry, &error))
    entry->problem = g_strdup (error->message);

  entry->path = g_strdup (entry->options.model != NULL ? entry->options.model : path);
  spw_search_add_projector (entry, folder, "");
  spw_search_add_draft (entry, folder);
  spw_search_take (self->search, entry);
}

/* It holds NAME.gguf, or a folder NAME with the parts and a projector. */
static void
add_folder (const Router *self, const char *root)
{
  g_autoptr (GPtrArray) paths = spw_search_list_models (self->search, root, 1, SPW_FIND_GGUF);

  for (guint i = 0; i < paths->len; i++)
    {
      const char *relative =
          (char *) paths->pdata[i] + strlen (root) + !g_str_has_suffix (root, "/");
      gboolean is_in_folder = strchr (relative, '/') != NULL;
      g_autofree char *name = g_strndup (
          relative, is_in_folder ? strcspn (relative, "/") : strlen (relative) - strlen (".gguf"));
      g_autofree char *folder = is_in_folder ? g_path_get_dirname (paths->pdata[i]) : NULL;

      if (!is_listed (self->search, self->first, name))
        add_model (self, name, paths->pdata[i], folder);
    }
}

/* The keys before the first section are one more model, if they name any. */
static gboolean
is_model_section (const SpwPreset *preset, const char *name)
{
  g_auto (SpwLoadOptions) options = { 0 };

  if (!g_str_equal (name, SPW_PRESET_DEFAULT))
    return TRUE;

  spw_preset_apply (preset, name, &options, NULL);
  return options.model != NULL || options.repository != NULL;
}

static gboolean
is_llama (const SpwLaunch *process)
{
  return spw_engine_find_by_program (process->program) == &spw_llama_cpp_engine;
}

/* Adds the models that @launch would offer as a router. Fails if its options or its preset cannot
 * be read. */
gboolean
spw_search_add_router (SpwSearch *self, const SpwLaunch *launch, GError **error)
{
  g_auto (SpwLoadOptions) options = { 0 };
  g_autoptr (SpwPreset) preset = NULL;
  Router router = { self, launch, .first = self->catalog->entries->len };
  const char *name;

  if (!spw_launch_read_options (launch, self->query->sysroot, &options, error) ||
      (options.models_preset != NULL &&
       (preset = spw_read_preset (options.models_preset, error)) == NULL))
    return FALSE;

  router.preset = preset;
  if (options.model != NULL || options.repository != NULL)
    return TRUE;

  if (options.models_dir != NULL)
    add_folder (&router, options.models_dir);

  for (guint i = 0;
       preset != NULL && i <= SPW_MAX_MODELS && (name = spw_preset_get_name (preset, i)) != NULL;
       i++)
    if (!is_listed (self, router.first, name) && is_model_section (preset, name))
      add_model (&router, name, NULL, NULL);

  return TRUE;
}

/* A server of one model, unless it is a router's or Ollama's child, whose model is listed already.
 */
static void
add_server (SpwSearch *self, const SpwLaunch *launch, const char *id)
{
  g_auto (SpwLoadOptions) options = { 0 };
  g_autofree char *name = g_strdup (id);

  if (!spw_launch_read_options (launch, self->query->sysroot, &options, NULL) ||
      (options.model == NULL && options.repository == NULL))
    return;

  if (name == NULL && options.alias != NULL)
    name = g_strndup (options.alias, strcspn (options.alias, ","));
  if (name == NULL)
    name = options.model != NULL ? spw_model_name_from_path (options.model, NULL)
                                 : g_strdup (options.repository);
  if (name != NULL && !is_listed (self, 0, name))
    add_model (&(Router){ self, launch }, name, NULL, NULL);
}

/* Waits in the thread's main context. Nullable. */
static SpwReply *
ask_for_models (const SpwEndpoint *endpoint)
{
  g_autoptr (SpwRequest) request = spw_request_new_get ("/models");
  g_autoptr (GAsyncResult) result = NULL;

  spw_http_call_async (endpoint, request, g_get_monotonic_time () + TIMEOUT_S * G_TIME_SPAN_SECOND,
                       spw_loop_keep_result, &result);
  return spw_http_call_finish (spw_loop_wait_for_result (&result), NULL);
}

/* A router tells the command line that it would start each model with. */
static void
add_told_model (SpwSearch *self, JsonNode *model)
{
  g_auto (GStrv) words =
      spw_json_read_arguments (spw_json_get_member (spw_json_get_member (model, "status"), "args"));

  if (words[0] != NULL)
    add_server (self, &(SpwLaunch){ .arguments = words }, spw_json_peek_text (model, "id"));
}

/* Only of a server on this machine, since another's files are not here. */
static void
ask_server (SpwSearch *self, const char *address, const char *key)
{
  g_autoptr (SpwServerConfig) config = spw_server_config_new ();
  g_autofree char *url = spw_server_url_parse (address, NULL);
  g_autofree char *own_key = NULL;
  g_autoptr (SpwReply) reply = NULL;
  JsonNode *list;

  if (url == NULL || spw_server_url_get_local_port (url) < 0)
    return;

  own_key = key != NULL ? g_strdup (key) : spw_server_config_find_key (config, url);
  reply = ask_for_models (&(SpwEndpoint){ url, own_key });
  list = spw_json_get_member (reply != NULL ? reply->json : NULL, "data");
  for (guint i = 0; i < MIN (spw_json_count_elements (list), SPW_MAX_MODELS); i++)
    add_told_model (self, spw_json_get_element (list, i));
  if (spw_json_count_elements (list) > SPW_MAX_MODELS)
    spw_catalog_tell_of_cut (self->catalog);
}

void
spw_search_routers (SpwSearch *self)
{
  g_autoptr (GArray) processes = spw_search_list_processes (self, "llama");

  for (guint i = 0; i < processes->len; i++)
    {
      const SpwLaunch *launch = &g_array_index (processes, SpwLaunch, i);
      g_autoptr (GError) error = NULL;

      if (is_llama (launch) && !spw_search_add_router (self, launch, &error))
        spw_search_complain (self, error->message);
    }

  for (guint i = 0; self->query->servers != NULL && self->query->servers[i] != NULL; i++)
    ask_server (self, self->query->servers[i], i == 0 ? self->query->api_key : NULL);

  for (guint i = 0; i < processes->len; i++)
    if (is_llama (&g_array_index (processes, SpwLaunch, i)))
      add_server (self, &g_array_index (processes, SpwLaunch, i), NULL);
}
