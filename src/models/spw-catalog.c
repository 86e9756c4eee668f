/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/spw-catalog.h"

#include <gio/gio.h>
#include <glib/gi18n.h>

#include "base/json/spw-json-fields.h"
#include "base/spw-reading.h"

static const SpwField entry_fields[] = {
  SPW_FIELD (SpwCatalogEntry, name, TEXT),
  SPW_FIELD (SpwCatalogEntry, origin, TEXT),
  SPW_FIELD (SpwCatalogEntry, path, TEXT),
  SPW_FIELD (SpwCatalogEntry, repository, TEXT),
  SPW_FIELD (SpwCatalogEntry, problem, TEXT),
  SPW_FIELD (SpwCatalogEntry, stamp, TEXT),
  SPW_FIELD (SpwCatalogEntry, projector, COUNT),
  SPW_FIELD (SpwCatalogEntry, gpus, WORDS),
  SPW_FIELD (SpwCatalogEntry, unclear_mask, TEXT),
  SPW_FIELD (SpwCatalogEntry, sees_no_gpu, FLAG),
  SPW_FIELD (SpwCatalogEntry, has_saved_options, FLAG),
  { NULL },
};

static const SpwField catalog_fields[] = {
  SPW_FIELD (SpwCatalog, is_list, FLAG),
  SPW_FIELD (SpwCatalog, problems, WORDS),
  { NULL },
};

SpwCatalogEntry *
spw_catalog_entry_new (void)
{
  SpwCatalogEntry *self = g_new0 (SpwCatalogEntry, 1);

  spw_fields_init (entry_fields, self);
  spw_load_options_init (&self->options);
  return self;
}

void
spw_catalog_entry_free (SpwCatalogEntry *self)
{
  spw_fields_clear (entry_fields, self);
  spw_load_options_clear (&self->options);
  g_clear_pointer (&self->shape, spw_shape_free);
  g_clear_pointer (&self->draft, spw_shape_free);
  g_free (self);
}

gboolean
spw_catalog_entry_is_from (const SpwCatalogEntry *self, const char *origin)
{
  return g_strcmp0 (self->origin, origin) == 0;
}

/* Whether they are one model, perhaps in two catalogs. Each is nullable, and then they are not. */
gboolean
spw_catalog_entry_is_same (const SpwCatalogEntry *a, const SpwCatalogEntry *b)
{
  return a != NULL && b != NULL && g_str_equal (a->name, b->name) &&
         g_strcmp0 (a->path, b->path) == 0;
}

SpwCatalog *
spw_catalog_new (void)
{
  SpwCatalog *self = g_rc_box_new0 (SpwCatalog);

  self->entries = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_catalog_entry_free);
  self->loads = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_load_free);
  return self;
}

SpwCatalog *
spw_catalog_ref (SpwCatalog *self)
{
  return g_rc_box_acquire (self);
}

static void
catalog_clear (gpointer data)
{
  SpwCatalog *self = data;

  spw_fields_clear (catalog_fields, self);
  g_ptr_array_unref (self->entries);
  g_ptr_array_unref (self->loads);
}

void
spw_catalog_unref (SpwCatalog *self)
{
  g_rc_box_release_full (self, catalog_clear);
}

/* @sentence is clean. The list stays as short as its reader needs it. */
void
spw_catalog_add_problem (SpwCatalog *self, const char *sentence)
{
  if (self->problems != NULL && g_strv_length (self->problems) >= SPW_MAX_LIST_ITEMS - 1)
    sentence = _ ("There are more problems than can be listed.");

  spw_words_add (&self->problems, sentence);
}

/* That there are more than SPW_MAX_MODELS. */
void
spw_catalog_tell_of_cut (SpwCatalog *self)
{
  spw_catalog_add_problem (self, _ ("Only the first 2000 models are listed."));
}

/* Whether the asker has named what is not there, or given an option that makes no sense. */
gboolean
spw_catalog_error_is_misuse (const GError *error)
{
  return g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND) ||
         g_error_matches (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT);
}

static void
write_entry (GString *out, const SpwCatalogEntry *entry)
{
  g_autofree char *shape = entry->shape != NULL ? spw_shape_to_string (entry->shape) : NULL;
  g_autofree char *draft = entry->draft != NULL ? spw_shape_to_string (entry->draft) : NULL;

  spw_json_begin_record (out, NULL, entry_fields, entry);
  spw_json_put_text (out, "shape", shape);
  spw_json_put_text (out, "draft", draft);
  spw_json_begin_record (out, "options", spw_load_options_fields, &entry->options);
  g_string_append (out, "}}");
}

/* One line, for a catalog or in its place for an @error. */
char *
spw_catalog_to_json (const SpwCatalog *self, const GError *error)
{
  GString *out = g_string_new ("{\"format\":1");

  if (self == NULL)
    {
      spw_json_put_text (out, "error", error->message);
      spw_json_put_flag (out, "is_misuse", spw_catalog_error_is_misuse (error));
      return g_string_free (g_string_append (out, "}\n"), FALSE);
    }

  spw_json_begin_record (out, "catalog", catalog_fields, self);
  spw_json_put_records (out, "loads", spw_load_fields, self->loads);
  spw_json_open (out, "entries", '[');
  for (guint i = 0; i < self->entries->len; i++)
    write_entry (out, self->entries->pdata[i]);

  return g_string_free (g_string_append (out, "]}}\n"), FALSE);
}

static void
read_entry (SpwCatalog *self, JsonNode *object)
{
  g_autoptr (SpwCatalogEntry) entry = spw_catalog_entry_new ();

  spw_json_read_fields (object, entry_fields, entry);
  spw_json_read_fields (spw_json_get_member (object, "options"), spw_load_options_fields,
                        &entry->options);
  entry->shape = spw_shape_from_string (spw_json_peek_text (object, "shape"));
  entry->draft = spw_shape_from_string (spw_json_peek_text (object, "draft"));
  if (entry->shape == NULL && entry->problem == NULL)
    entry->problem =
        g_strdup (_ ("Spillway on that machine describes models in another way. Update both."));
  if (entry->name != NULL)
    g_ptr_array_add (self->entries, g_steal_pointer (&entry));
}

static SpwCatalog *
read_catalog (JsonNode *object)
{
  JsonNode *entries = spw_json_get_member (object, "entries"),
           *loads = spw_json_get_member (object, "loads");
  SpwCatalog *self = spw_catalog_new ();

  spw_json_read_fields (object, catalog_fields, self);
  for (guint i = 0; i < MIN (spw_json_count_elements (entries), SPW_MAX_MODELS); i++)
    read_entry (self, spw_json_get_element (entries, i));
  if (spw_json_count_elements (entries) > SPW_MAX_MODELS)
    spw_catalog_tell_of_cut (self);

  for (guint i = 0; i < spw_json_count_elements (loads); i++)
    {
      g_ptr_array_add (self->loads, g_new0 (SpwLoad, 1));
      spw_json_read_fields (spw_json_get_element (loads, i), spw_load_fields,
                            self->loads->pdata[i]);
    }

  self->is_list |= self->entries->len != 1;
  return self;
}

/* Gives the catalog or the error that @text holds. If it holds neither, returns NULL without an
 * error. */
SpwCatalog *
spw_catalog_from_json (const char *text, GError **error)
{
  g_autoptr (JsonNode) root = spw_json_parse (text, strlen (text), NULL);
  g_autofree char *message = spw_json_read_text (spw_json_get_member (root, "error"));
  gboolean is_misuse = spw_json_read_flag (spw_json_get_member (root, "is_misuse"));
  g_autoptr (SpwCatalog) self = NULL;

  if (spw_json_get_member (root, "catalog") != NULL)
    self = read_catalog (spw_json_get_member (root, "catalog"));
  if (message == NULL && self != NULL && !self->is_list)
    message = g_strdup (((SpwCatalogEntry *) self->entries->pdata[0])->problem);
  if (message == NULL)
    return g_steal_pointer (&self);

  g_set_error_literal (error, G_IO_ERROR,
                       is_misuse ? G_IO_ERROR_INVALID_ARGUMENT : G_IO_ERROR_FAILED, message);
  return NULL;
}
