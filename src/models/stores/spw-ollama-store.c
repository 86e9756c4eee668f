/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Ollama's store: manifests/HOST/NAMESPACE/NAME/TAG names the blobs of a model. */

#include "config.h"

#include <glib/gi18n.h>

#include "base/json/spw-json-values.h"
#include "models/spw-search.h"
#include "probe/spw-file.h"

#define SERVICE_STORE "usr/share/ollama/.ollama/models"
#define UNIT "etc/systemd/system/ollama.service"
#define BATCH 512

typedef struct
{
  SpwSearch *search;
  GStrv variables; /* the server's */
  const char *store;
} Walk;

static GStrv
read_unit (GStrv variables, const char *path)
{
  g_autofree char *text = spw_read_small_file (path, NULL);
  g_auto (GStrv) lines = g_strsplit (text != NULL ? text : "", "\n", -1);

  for (guint i = 0; lines[i] != NULL; i++)
    {
      g_auto (GStrv) words = NULL;

      if (g_str_has_prefix (g_strstrip (lines[i]), "Environment="))
        g_shell_parse_argv (lines[i] + strlen ("Environment="), NULL, &words, NULL);
      for (guint j = 0; words != NULL && words[j] != NULL; j++)
        variables = spw_variables_assign (variables, words[j]);
    }

  return variables;
}

/* Those of a server that runs, or where they cannot be read, its unit's over our own. */
static GStrv
find_variables (SpwSearch *search)
{
  g_autoptr (GArray) processes = spw_search_list_processes (search, "ollama");
  g_autofree char *unit = spw_file_path (search->query->sysroot, UNIT);
  g_autofree char *drop_ins = g_strconcat (unit, ".d", NULL);
  g_auto (GStrv) names = spw_file_list (drop_ins, "");
  GStrv variables;

  for (guint i = 0; i < processes->len; i++)
    {
      const SpwLaunch *process = &g_array_index (processes, SpwLaunch, i);

      if (process->variables != NULL && g_strcmp0 (process->arguments[0], "serve") == 0)
        return g_strdupv (process->variables);
    }

  variables = read_unit (g_strdupv (search->launch->variables), unit);
  for (guint i = 0; names[i] != NULL; i++)
    {
      g_autofree char *path = g_build_filename (drop_ins, names[i], NULL);

      if (g_str_has_suffix (path, ".conf"))
        variables = read_unit (variables, path);
    }

  return variables;
}

/* Ollama passes over a value that it cannot use. */
static void
apply_variables (SpwLoadOptions *options, GStrv variables)
{
  static const char *const names[][2] = {
    { "OLLAMA_CONTEXT_LENGTH", "c" },   { "OLLAMA_NUM_PARALLEL", "np" },
    { "OLLAMA_FLASH_ATTENTION", "fa" }, { "OLLAMA_KV_CACHE_TYPE", "ctk" },
    { "OLLAMA_KV_CACHE_TYPE", "ctv" },
  };

  options->batch = options->ubatch = BATCH;
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_environ_getenv (variables, names[i][0]) != NULL)
      spw_load_options_set (options, names[i][1], g_environ_getenv (variables, names[i][0]), NULL);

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

  take_parameter (&options->context, parameters, "num_ctx", 1);
  take_parameter (&options->batch, parameters, "num_batch", 1);
  take_parameter (&options->ubatch, parameters, "num_batch", 1);
  take_parameter (&options->gpu_layers, parameters, "num_gpu", 0);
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
        spw_load_options_set (&entry->options, "mmproj", blob, NULL);
      else if (g_str_has_suffix (type, ".image.adapter"))
        spw_load_options_set (&entry->options, "--lora", blob, NULL);
      else if (g_str_has_suffix (type, ".image.params"))
        apply_parameters (&entry->options, blob);
    }

  if (entry->options.context > 0)
    entry->options.context *= MAX (entry->options.slots, 1);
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

void
spw_search_ollama (SpwSearch *self)
{
  g_auto (GStrv) variables = find_variables (self);
  g_autofree char *own = g_build_filename (g_get_home_dir (), ".ollama", "models", NULL);
  g_autofree char *service = spw_file_path (self->query->sysroot, SERVICE_STORE);
  const char *stores[] = { g_environ_getenv (variables, "OLLAMA_MODELS"),
                           spw_search_get_variable (self, "OLLAMA_MODELS"), own, service };

  for (guint i = 0; i < G_N_ELEMENTS (stores); i++)
    {
      g_autofree char *manifests = g_build_filename (stores[i], "manifests", NULL);
      char *parts[4];

      if (stores[i] != NULL && spw_search_is_new (self, manifests))
        add_manifests (&(Walk){ self, variables, stores[i] }, manifests, parts, 0);
    }
}
