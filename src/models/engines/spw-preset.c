/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/engines/spw-preset.h"

#include <gio/gio.h>
#include <glib/gi18n.h>

#include "models/engines/spw-llama-options.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct _SpwPreset
{
  GPtrArray *names;     /* of the models, in the file's order; borrowed from the sections */
  GHashTable *sections; /* name → GPtrArray of keys and values in turn */
};

void
spw_preset_free (SpwPreset *self)
{
  g_ptr_array_unref (self->names);
  g_hash_table_unref (self->sections);
  g_free (self);
}

static GPtrArray *
ensure_section (SpwPreset *self, const char *name)
{
  GPtrArray *section = g_hash_table_lookup (self->sections, name);
  char *own_name;

  if (section != NULL)
    return section;

  own_name = g_strdup (name);
  section = g_ptr_array_new_with_free_func (g_free);
  g_hash_table_insert (self->sections, own_name, section);
  if (!g_str_equal (name, SPW_PRESET_ALL))
    g_ptr_array_add (self->names, own_name);

  return section;
}

/* Changes @line. Returns the section that the next line is in, or NULL if this one makes no sense.
 */
static GPtrArray *
parse_line (SpwPreset *self, GPtrArray *section, char *line)
{
  char *equals;

  line[strcspn (line, ";#")] = '\0';
  if (*g_strstrip (line) == '\0')
    return section;

  if (*line == '[' && g_str_has_suffix (line, "]"))
    {
      line[strlen (line) - 1] = '\0';
      return ensure_section (self, g_strstrip (line + 1));
    }

  equals = strchr (line, '=');
  if (equals == NULL)
    return NULL;

  g_ptr_array_add (section, g_strstrip (g_strndup (line, equals - line)));
  g_ptr_array_add (section, g_strstrip (g_strdup (equals + 1)));
  return section;
}

SpwPreset *
spw_preset_parse (const char *text, GError **error)
{
  g_autoptr (SpwPreset) self = g_new (SpwPreset, 1);
  const char *start =
      g_str_has_prefix (text, BYTE_ORDER_MARK) ? text + strlen (BYTE_ORDER_MARK) : text;
  g_auto (GStrv) lines = g_strsplit_set (start, strchr (start, '\n') != NULL ? "\n" : "\r", -1);
  GPtrArray *section;

  self->names = g_ptr_array_new ();
  self->sections =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  section = ensure_section (self, SPW_PRESET_DEFAULT);
  for (guint i = 0; lines[i] != NULL; i++)
    {
      section = parse_line (self, section, lines[i]);
      if (section != NULL)
        continue;

      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                   _ ("Line %u is neither “[name]” nor “key = value”."), i + 1);
      return NULL;
    }

  return g_steal_pointer (&self);
}

/* The name of a model's section; NULL past the last. */
const char *
spw_preset_get_name (const SpwPreset *self, guint index)
{
  return index < self->names->len ? g_ptr_array_index (self->names, index) : NULL;
}

/* Applies the section @name alone, if there is one. The file's own version is no option. */
gboolean
spw_preset_apply (const SpwPreset *self, const char *name, SpwLoadOptions *options, GError **error)
{
  const GPtrArray *section = g_hash_table_lookup (self->sections, name);

  for (guint i = 0; section != NULL && i < section->len; i += 2)
    if (!g_str_equal (section->pdata[i], "version") &&
        !spw_llama_set_option (options, section->pdata[i], section->pdata[i + 1], error))
      return FALSE;

  return TRUE;
}
