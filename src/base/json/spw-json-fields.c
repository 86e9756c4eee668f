/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/json/spw-json-fields.h"

#include "base/spw-measures.h"

static GStrv
read_words (JsonNode *node)
{
  GStrv words = NULL;

  if (spw_json_is_list (node))
    spw_words_add (&words, NULL);
  for (guint i = 0; i < MIN (spw_json_count_elements (node), SPW_MAX_LIST_ITEMS); i++)
    {
      g_autofree char *word = spw_json_read_text (spw_json_get_element (node, i));

      spw_words_add (&words, word);
    }

  return words;
}

static GArray *
read_measures (JsonNode *node)
{
  GArray *measures = NULL;
  JsonObjectIter iter;
  const char *name;
  JsonNode *value;

  if (spw_json_get_object (node) == NULL)
    return NULL;

  json_object_iter_init_ordered (&iter, spw_json_get_object (node));
  for (guint i = 0; i < SPW_MAX_LIST_ITEMS && json_object_iter_next_ordered (&iter, &name, &value);
       i++)
    spw_measures_set (&measures, name, spw_json_read_number (value));

  return measures;
}

/* Into a @record that holds no text or list yet. */
void
spw_json_read_fields (JsonNode *object, const SpwField *fields, gpointer record)
{
  for (const SpwField *field = fields; field->key != NULL; field++)
    {
      JsonNode *node = spw_json_get_member (object, field->key);

      switch (field->type)
        {
        case SPW_FIELD_COUNT:
          SPW_FIELD_VALUE (gint64, record, field) = spw_json_read_count (node);
          break;
        case SPW_FIELD_NUMBER:
          SPW_FIELD_VALUE (double, record, field) = spw_json_read_number (node);
          break;
        case SPW_FIELD_FLAG:
          SPW_FIELD_VALUE (gboolean, record, field) = spw_json_read_flag (node);
          break;
        case SPW_FIELD_TEXT:
          SPW_FIELD_VALUE (char *, record, field) = spw_json_read_text (node);
          break;
        case SPW_FIELD_WORDS:
          SPW_FIELD_VALUE (GStrv, record, field) = read_words (node);
          break;
        case SPW_FIELD_MEASURES:
          SPW_FIELD_VALUE (GArray *, record, field) = read_measures (node);
          break;
        }
    }
}

static guint
count_items (JsonNode *object, const SpwField *field)
{
  JsonObject *measures;

  if (field->type == SPW_FIELD_WORDS)
    return spw_json_count_elements (spw_json_get_member (object, field->key));
  if (field->type != SPW_FIELD_MEASURES)
    return 0;

  measures = spw_json_get_object (spw_json_get_member (object, field->key));
  return measures != NULL ? json_object_get_size (measures) : 0;
}

/* The key of the first list of which spw_json_read_fields() reads only a part, or NULL. */
const char *
spw_json_find_long_list (JsonNode *object, const SpwField *fields)
{
  for (const SpwField *field = fields; field->key != NULL; field++)
    if (count_items (object, field) > SPW_MAX_LIST_ITEMS)
      return field->key;

  return NULL;
}

static void
write_measures (GString *out, const char *key, const GArray *measures)
{
  spw_json_open (out, key, '{');
  for (guint i = 0; i < spw_measures_count (measures); i++)
    {
      spw_json_put_name (out, spw_measures_at (measures, i)->name);
      spw_json_put_number (out, NULL, spw_measures_at (measures, i)->value);
    }
  g_string_append_c (out, '}');
}

static void
write_field (GString *out, const SpwField *field, gconstpointer record)
{
  switch (field->type)
    {
    case SPW_FIELD_COUNT:
      spw_json_put_count (out, field->key, SPW_FIELD_VALUE (gint64, record, field));
      break;
    case SPW_FIELD_NUMBER:
      spw_json_put_number (out, field->key, SPW_FIELD_VALUE (double, record, field));
      break;
    case SPW_FIELD_FLAG:
      spw_json_put_flag (out, field->key, SPW_FIELD_VALUE (gboolean, record, field));
      break;
    case SPW_FIELD_TEXT:
      spw_json_put_text (out, field->key, SPW_FIELD_VALUE (char *, record, field));
      break;
    case SPW_FIELD_WORDS:
      spw_json_put_words (out, field->key, SPW_FIELD_VALUE (GStrv, record, field));
      break;
    case SPW_FIELD_MEASURES:
      write_measures (out, field->key, SPW_FIELD_VALUE (GArray *, record, field));
      break;
    }
}

/* Leaves the object open. */
void
spw_json_begin_record (GString *out, const char *key, const SpwField *fields, gconstpointer record)
{
  spw_json_open (out, key, '{');
  for (const SpwField *field = fields; field->key != NULL; field++)
    if (!field->is_internal)
      write_field (out, field, record);
}

/* The same without the members that are null or false, which a reader takes them for anyway. That
 * leaves less to parse. */
void
spw_json_begin_sparse_record (GString *out, const SpwField *fields, gconstpointer record)
{
  spw_json_open (out, NULL, '{');
  for (const SpwField *field = fields; field->key != NULL; field++)
    {
      gsize start = out->len;

      if (!field->is_internal)
        write_field (out, field, record);
      if (g_str_has_suffix (out->str + start, ":null") ||
          g_str_has_suffix (out->str + start, ":false"))
        g_string_truncate (out, start);
    }
}

void
spw_json_put_records (GString *out,
                      const char *key,
                      const SpwField *fields,
                      const GPtrArray *records)
{
  spw_json_open (out, key, '[');
  for (guint i = 0; i < records->len; i++)
    {
      spw_json_begin_record (out, NULL, fields, g_ptr_array_index (records, i));
      g_string_append_c (out, '}');
    }
  g_string_append_c (out, ']');
}
