/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Ollama's store: manifests/HOST/NAMESPACE/NAME/TAG names the blobs of a model. */

#include "config.h"

#include <glib/gi18n.h>

#include "base/json/spw-json-values.h"
#include "models/engines/spw-llama-options.h"
#include "models/spw-search.h"
#include "models/stores/spw-unit-environment.h"
#include "probe/spw-file.h"

#define USUAL_STORE ".ollama/models"
#define BATCH 512
#define DRAFT_TOKENS "4"

typedef struct
{
  SpwSearch *search;
  GStrv variables; /* the server's */
  const char *store;
} Walk;

/* Those of a server that runs, or where they cannot be read, its @unit's over our own. A service
 * does not get this shell's masks. @unit is nullable. */
static GStrv
find_variables (SpwSearch *search, GStrv unit)
{
  g_autoptr (GArray) processes = spw_search_list_processes (search, "ollama");
  GStrv own = search->launch->variables, variables = NULL;

  for (guint i = 0; i < processes->len; i++)
    {
      const SpwLaunch *process = &g_array_index (processes, SpwLaunch, i);

      if (process->variables != NULL && g_strcmp0 (process->arguments[0], "serve") == 0)
        return g_strdupv (process->variables);
    }

  if (unit == NULL)
    return g_strdupv (own);

  for (guint i = 0; own != NULL && own[i] != NULL; i++)
    if (g_str_has_prefix (own[i], "OLLAMA_"))
      variables = spw_variables_assign (variables, own[i]);
  for (guint i = 0; unit[i] != NULL; i++)
    variables = spw_variables_assign (variables, unit[i]);

  return variables;
}

/* Ollama passes over a value that it cannot use. */
static void
apply_variables (SpwLoadOptions *options, GStrv variables)
{
  static const char *const names[][2] = {
    { "OLLAMA_CONTEXT_LENGTH", "kv-unified-per-slot" },
    { "OLLAMA_NUM_PARALLEL", "np" },
    { "OLLAMA_FLASH_ATTENTION", "fa" },
    { "OLLAMA_KV_CACHE_TYPE", "ctk" },
    { "OLLAMA_KV_CACHE_TYPE", "ctv" },
  };
  const char *spreads = g_environ_getenv (variables, "OLLAMA_SCHED_SPREAD");

  options->batch = options->ubatch = BATCH;
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_environ_getenv (variables, names[i][0]) != NULL)
      spw_llama_set_option (options, names[i][1], g_environ_getenv (variables, names[i][0]), NULL);

  spw_load_options_read_masks (options, (const char *const *) variables);
  if (spreads != NULL)
    spw_option_set_flag (&(SpwSetting){ .member = &options->spreads, .value = spreads });

  options->slots = MAX (options->slots, 1);
  if (options->flash == FALSE)
    options->k_type = options->v_type = SPW_UNKNOWN;
}

static void
take_parameter (gint64 *option, JsonNode *parameters, const char *key, gint64 min)
{
  gint64 value = spw_json_read_count (spw_json_get_member (parameters, key));

  if (value >= min && value <= G_MAXINT32)
    *option = value;
}

static void
apply_parameters (SpwLoadOptions *options, const char *path)
{
  g_autoptr (JsonNode) parameters = spw_search_read_json (path, NULL);

  take_parameter (&options->slot_context, parameters, "num_ctx", 1);
  take_parameter (&options->batch, parameters, "num_batch", 1);
  take_parameter (&options->ubatch, parameters, "num_batch", 1);
  take_parameter (&options->gpu_layers, parameters, "num_gpu", 0);
  take_parameter (&options->draft_tokens, parameters, "draft_num_predict", 0);
}

/* A draft layer is used unless no tokens are to be drafted, and the model's own prediction layer
 * only if some are. @draft is nullable. */
static void
apply_drafting (SpwLoadOptions *options, const char *draft)
{
  if (options->draft_tokens == 0 || (draft == NULL && !spw_is_known (options->draft_tokens)))
    return;

  if (!spw_is_known (options->draft_tokens))
    spw_llama_set_option (options, "--spec-draft-n-max", DRAFT_TOKENS, NULL);
  if (draft != NULL)
    spw_llama_set_option (options, "--spec-draft-model", draft, NULL);
  else
    spw_llama_set_option (options, "--spec-type", "draft-mtp", NULL);
}

/* NULL unless @digest is one, since it becomes part of a path. */
static char *
get_blob (const char *store, const char *digest)
{
  const char *hex =
      digest != NULL && g_str_has_prefix (digest, "sha256:") ? digest + strlen ("sha256:") : "";

  if (strlen (hex) != 64 || strspn (hex, "0123456789abcdefABCDEF") != 64)
    return NULL;

  return g_strconcat (store, "/blobs/sha256-", hex, NULL);
}

/* Gives @entry its files and parameters, or a problem. @manifest is nullable. */
void
spw_ollama_read_manifest (SpwCatalogEntry *entry, const char *store, JsonNode *manifest)
{
  JsonNode *layers = spw_json_get_member (manifest, "layers");
  gboolean is_elsewhere = spw_json_is_list (layers) && spw_json_count_elements (layers) == 0;
  g_autofree char *draft = NULL;

  for (guint i = 0; i < spw_json_count_elements (layers); i++)
    {
      const char *type = spw_json_peek_text (spw_json_get_element (layers, i), "mediaType");
      g_autofree char *blob =
          get_blob (store, spw_json_peek_text (spw_json_get_element (layers, i), "digest"));

      if (type == NULL || blob == NULL)
        continue;

      is_elsewhere |= g_str_has_suffix (type, ".image.tensor");
      if (g_str_has_suffix (type, ".image.model") && entry->path == NULL)
        entry->path = g_steal_pointer (&blob);
      else if (g_str_has_suffix (type, ".image.projector"))
        spw_llama_set_option (&entry->options, "mmproj", blob, NULL);
      else if (g_str_has_suffix (type, ".image.adapter"))
        spw_llama_set_option (&entry->options, "--lora", blob, NULL);
      else if (g_str_has_suffix (type, ".image.draft") && draft == NULL)
        draft = g_steal_pointer (&blob);
      else if (g_str_has_suffix (type, ".image.params"))
        apply_parameters (&entry->options, blob);
    }

  apply_drafting (&entry->options, draft);
  if (entry->path == NULL)
    entry->problem = g_strdup_printf (
        is_elsewhere ? _ ("Ollama does not keep “%s” as a GGUF model on this machine.")
                     : _ ("Ollama’s manifest of “%s” is damaged."),
        entry->name);
}

/* As Ollama shows it, which leaves out its own host and the namespace "library". */
static char *
get_name (GStrv parts)
{
  if (strstr (parts[0], "ollama") == NULL)
    return g_strdup_printf ("%s/%s/%s:%s", parts[0], parts[1], parts[2], parts[3]);
  if (!g_str_equal (parts[1], "library"))
    return g_strdup_printf ("%s/%s:%s", parts[1], parts[2], parts[3]);

  return g_strdup_printf ("%s:%s", parts[2], parts[3]);
}

static void
add_manifest (const Walk *walk, const char *path, GStrv parts)
{
  g_autoptr (JsonNode) manifest = spw_search_read_json (path, NULL);
  SpwCatalogEntry *entry = spw_catalog_entry_new ();

  entry->name = get_name (parts);
  entry->origin = g_strdup (SPW_ORIGIN_OLLAMA);
  apply_variables (&entry->options, walk->variables);
  spw_ollama_read_manifest (entry, walk->store, manifest);
  spw_search_take (walk->search, entry);
}

/* @parts has the @depth names that lead to @folder. */
static void
add_manifests (const Walk *walk, const char *folder, GStrv parts, guint depth)
{
  g_auto (GStrv) names = spw_search_list (walk->search, folder);

  for (guint i = 0; names[i] != NULL; i++)
    {
      g_autofree char *path = g_build_filename (folder, names[i], NULL);

      parts[depth] = names[i];
      if (depth < 3)
        add_manifests (walk, path, parts, depth + 1);
      else if (names[i][0] != '.')
        add_manifest (walk, path, parts);
    }
}

/* @store is nullable. */
static void
add_store (SpwSearch *self, GStrv variables, const char *store)
{
  g_autofree char *manifests = g_build_filename (store, "manifests", NULL);
  char *parts[4];

  if (store != NULL && spw_search_is_new (self, manifests))
    add_manifests (&(Walk){ self, variables, store }, manifests, parts, 0);
}

/* A service's store, which is @below @folder. That is nullable. */
static void
add_service_store (SpwSearch *self, GStrv variables, const char *folder, const char *below)
{
  g_autofree char *root =
      folder != NULL ? spw_file_path (self->query->sysroot, folder + strspn (folder, "/")) : NULL;
  g_autofree char *store = folder != NULL ? g_build_filename (root, below, NULL) : NULL;

  add_store (self, variables, store);
}

void
spw_search_ollama (SpwSearch *self)
{
  g_auto (GStrv) unit = spw_search_read_unit (self, "ollama.service");
  g_auto (GStrv) variables = find_variables (self, unit);
  g_autofree char *own = g_build_filename (g_get_home_dir (), USUAL_STORE, NULL);

  add_store (self, variables, g_environ_getenv (variables, "OLLAMA_MODELS"));
  add_store (self, variables, spw_search_get_variable (self, "OLLAMA_MODELS"));
  add_store (self, variables, own);
  add_service_store (self, variables, g_environ_getenv (unit, "OLLAMA_MODELS"), NULL);
  add_service_store (self, variables, g_environ_getenv (unit, "HOME"), USUAL_STORE);

  /* Those of its own installer, of distributions that give its user a home, and of the snap. */
  add_service_store (self, variables, "/usr/share/ollama", USUAL_STORE);
  add_service_store (self, variables, "/var/lib/ollama", USUAL_STORE);
  add_service_store (self, variables, "/var/snap/ollama/common/models", NULL);
}
