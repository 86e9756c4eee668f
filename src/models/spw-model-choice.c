/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/spw-model-choice.h"

#include <gio/gio.h>
#include <glib/gi18n.h>

#include "base/spw-text.h"

/* Whether @part is in the name of the file, and is not the start of a longer word: Q4_K is not
 * Q4_K_M, and F16 not BF16. */
static gboolean
has_part (const SpwCatalogEntry *entry, const char *part)
{
  g_autofree char *name = g_path_get_basename (entry->path);
  g_autofree char *escaped = g_regex_escape_string (part, -1);
  g_autofree char *pattern = g_strconcat ("(?<![a-z0-9])", escaped, "([.-]|$)", NULL);

  return g_regex_match_simple (pattern, name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* The first of @entries that has @part. Nullable. */
static SpwCatalogEntry *
find_part (const GPtrArray *entries, const char *part)
{
  for (guint i = 0; i < entries->len; i++)
    if (has_part (entries->pdata[i], part))
      return entries->pdata[i];

  return NULL;
}

/* As llama.cpp chooses where it is told no quantization. There is at least one entry. */
static SpwCatalogEntry *
choose_default (const GPtrArray *entries)
{
  static const char *const preferred[] = { "Q4_K_M", "Q8_0" };

  for (guint i = 0; i < G_N_ELEMENTS (preferred); i++)
    if (find_part (entries, preferred[i]) != NULL)
      return find_part (entries, preferred[i]);

  return entries->pdata[0];
}

/* @origin and @part are nullable. Returns NULL without an error if the repository is not there. */
static SpwCatalogEntry *
find_in_repository (const SpwCatalog *catalog,
                    const char *origin,
                    const char *repository,
                    const char *part,
                    GError **error)
{
  g_autoptr (GPtrArray) entries = g_ptr_array_new ();
  g_autoptr (GString) names = g_string_new (NULL);
  g_autofree char *shown = NULL;

  for (guint i = 0; i < catalog->entries->len; i++)
    {
      SpwCatalogEntry *entry = g_ptr_array_index (catalog->entries, i);

      if (entry->repository == NULL || g_ascii_strcasecmp (entry->repository, repository) != 0 ||
          (origin != NULL && !spw_catalog_entry_is_from (entry, origin)))
        continue;

      g_string_append_printf (names, "%s%s", entries->len > 0 ? ", " : "", entry->name);
      g_ptr_array_add (entries, entry);
    }

  if (entries->len == 0)
    return NULL;
  if (part == NULL)
    return choose_default (entries);
  if (find_part (entries, part) != NULL)
    return find_part (entries, part);

  shown = spw_text_clean (names->str, SPW_TEXT_MAX);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
               /* Translators: the names of a quantization and of models */
               _ ("No %s of that repository was found. It has %s."), part, shown);
  return NULL;
}

/* @name is ORG/REPO[:QUANT], and @file, which is nullable, goes before QUANT. */
static SpwCatalogEntry *
find_download (const SpwCatalog *catalog,
               const char *origin,
               const char *name,
               const char *file,
               GError **error)
{
  g_autofree char *shown = spw_text_clean (name, SPW_TEXT_MAX);
  g_autofree char *base = file != NULL ? g_path_get_basename (file) : NULL;
  g_autofree char *file_name = spw_text_clean (base, SPW_TEXT_MAX);
  g_auto (GStrv) parts = g_strsplit (*shown != '\0' ? shown : ":", ":", 2);
  g_autoptr (GError) failure = NULL;
  SpwCatalogEntry *entry = find_in_repository (catalog, origin, parts[0],
                                               file_name != NULL ? file_name : parts[1], &failure);

  if (failure != NULL)
    g_propagate_error (error, g_steal_pointer (&failure));
  else if (entry == NULL && g_regex_match_simple ("^[\\w.-]+/[\\w.-]+$", parts[0], 0, 0))
    g_set_error (
        error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
        /* Translators: both are the same name */
        _ ("There is no file or model “%s” on this machine. To ask before downloading it, write “hf:%s”."),
        shown, shown);
  else if (entry == NULL)
    g_set_error (
        error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
        _ ("There is no file or model “%s” on this machine. “spillwayctl fit” lists the models."),
        shown);

  return entry;
}

/* What llama.cpp's -hf @name with -hff @file, which is nullable, would take from the cache. */
SpwCatalogEntry *
spw_choose_download (const SpwCatalog *catalog, const char *name, const char *file, GError **error)
{
  return find_download (catalog, SPW_ORIGIN_HUGGING_FACE, name, file, error);
}

/* Ollama's users may leave out the tag "latest", and may write out the namespace "library". */
static gboolean
is_ollama_name (const SpwCatalogEntry *entry, const char *name)
{
  const char *library = strstr (name, "library/");
  g_autofree char *whole = g_strconcat (library != NULL ? library + strlen ("library/") : name,
                                        strchr (name, ':') == NULL ? ":latest" : "", NULL);

  return spw_catalog_entry_is_from (entry, SPW_ORIGIN_OLLAMA) &&
         g_ascii_strcasecmp (entry->name, whole) == 0;
}

/* Of several with one name, a server's comes first. */
SpwCatalogEntry *
spw_choose_model (const SpwCatalog *catalog, const char *name, GError **error)
{
  SpwCatalogEntry *near = NULL;

  for (guint i = 0; i < catalog->entries->len; i++)
    {
      SpwCatalogEntry *entry = g_ptr_array_index (catalog->entries, i);

      if (g_str_equal (entry->name, name))
        return entry;
      if (near == NULL &&
          (g_ascii_strcasecmp (entry->name, name) == 0 || is_ollama_name (entry, name)))
        near = entry;
    }

  return near != NULL ? near : find_download (catalog, NULL, name, NULL, error);
}
