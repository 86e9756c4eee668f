/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads leniently: unknown keys are ignored, and a value of the wrong kind is an unknown reading.
 * Only what cannot be done without is an error. */

#include "config.h"

#include "core/spw-json.h"

#include <glib/gi18n.h>
#include <json-glib/json-glib.h>

#include "core/spw-text.h"

#define MAX_DEPTH 64
#define MAX_DEVICES 1024
#define MAX_LIST_ITEMS 256

static gboolean
refuse (GError **error, const char *message)
{
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, message);

  return FALSE;
}

/* JSON-GLib recurses without a limit, and overflows the stack on deep nesting. Older versions
 * also take comments and single quotes, which could hide brackets from this count. */
static gboolean
check_nesting (const char *text, gsize length, GError **error)
{
  gboolean in_string = FALSE;
  int depth = 0;

  for (gsize i = 0; i < length; i++)
    if (in_string && text[i] == '\\')
      i++;
    else if (text[i] == '"')
      in_string = !in_string;
    else if (in_string)
      continue;
    else if (text[i] == '\'' || text[i] == '/' || text[i] == '#')
      return refuse (error, _ ("This is not valid JSON"));
    else if ((text[i] == ']' || text[i] == '}') && depth > 0)
      depth--;
    else if ((text[i] == '[' || text[i] == '{') && ++depth > MAX_DEPTH)
      return refuse (error, _ ("The JSON is nested too deeply"));

  if (depth > 0)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT,
                         _ ("The JSON is cut short; each snapshot must be whole and on one line"));

  return depth == 0;
}

static gboolean
holds (JsonNode *node, GType type)
{
  return node != NULL && json_node_get_value_type (node) == type;
}

static JsonObject *
read_object (JsonNode *node)
{
  return holds (node, JSON_TYPE_OBJECT) ? json_node_get_object (node) : NULL;
}

static guint
count_elements (JsonNode *node)
{
  return holds (node, JSON_TYPE_ARRAY) ? json_array_get_length (json_node_get_array (node)) : 0;
}

static JsonNode *
get_element (JsonNode *node, guint index)
{
  return index < count_elements (node) ? json_array_get_element (json_node_get_array (node), index)
                                       : NULL;
}

static double
read_number (JsonNode *node)
{
  double value =
      holds (node, G_TYPE_DOUBLE) || holds (node, G_TYPE_INT64) ? json_node_get_double (node) : NAN;

  return fabs (value) <= (double) SPW_SIZE_MAX ? value : NAN;
}

static gint64
read_count (JsonNode *node)
{
  double value = read_number (node);

  return value >= 0 ? llround (value) : SPW_UNKNOWN;
}

static gboolean
read_flag (JsonNode *node)
{
  return holds (node, G_TYPE_BOOLEAN) && json_node_get_boolean (node);
}

static char *
read_text (JsonNode *node)
{
  return holds (node, G_TYPE_STRING) ? spw_text_clean (json_node_get_string (node), SPW_TEXT_MAX)
                                     : NULL;
}

static GStrv
read_words (JsonNode *node)
{
  GStrv words = NULL;

  if (holds (node, JSON_TYPE_ARRAY))
    spw_words_add (&words, NULL);
  for (guint i = 0; i < MIN (count_elements (node), MAX_LIST_ITEMS); i++)
    {
      g_autofree char *word = read_text (get_element (node, i));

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

  if (read_object (node) == NULL)
    return NULL;

  json_object_iter_init_ordered (&iter, read_object (node));
  while (spw_measures_count (measures) < MAX_LIST_ITEMS &&
         json_object_iter_next_ordered (&iter, &name, &value))
    spw_measures_set (&measures, name, read_number (value));

  return measures;
}

static JsonNode *
get_member (JsonNode *node, const char *key)
{
  return read_object (node) != NULL ? json_object_get_member (read_object (node), key) : NULL;
}

static void
read_fields (JsonNode *object, const SpwField *fields, gpointer record)
{
  for (const SpwField *field = fields; field->key != NULL; field++)
    {
      JsonNode *node = get_member (object, field->key);

      switch (field->type)
        {
        case SPW_FIELD_COUNT:
          SPW_FIELD_VALUE (gint64, record, field) = read_count (node);
          break;
        case SPW_FIELD_NUMBER:
          SPW_FIELD_VALUE (double, record, field) = read_number (node);
          break;
        case SPW_FIELD_FLAG:
          SPW_FIELD_VALUE (gboolean, record, field) = read_flag (node);
          break;
        case SPW_FIELD_TEXT:
          SPW_FIELD_VALUE (char *, record, field) = read_text (node);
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

static SpwState
read_state (JsonNode *node)
{
  g_autofree char *name = read_text (node);

  for (SpwState state = SPW_STATE_ACTIVE; state <= SPW_STATE_LOST; state++)
    if (g_strcmp0 (name, spw_state_to_string (state)) == 0)
      return state;

  return SPW_STATE_ACTIVE;
}

static gboolean
read_processes (JsonNode *list, SpwDeviceSample *device, GError **error)
{
  g_autoptr (GHashTable) pids = g_hash_table_new (g_int64_hash, g_int64_equal);

  for (guint i = 0; i < count_elements (list); i++)
    {
      SpwProcessSample *process = spw_process_sample_new (SPW_UNKNOWN);

      g_ptr_array_add (device->processes, process);
      read_fields (get_element (list, i), spw_process_fields, process);
      if (!spw_is_known (process->pid) || !g_hash_table_add (pids, &process->pid))
        return refuse (error, _ ("A process lacks a “pid” of its own"));
    }

  return TRUE;
}

static gboolean
read_devices (JsonNode *list, SpwSnapshot *snapshot, GError **error)
{
  if (!holds (list, JSON_TYPE_ARRAY))
    return refuse (error, _ ("The snapshot has no “devices” list"));
  if (count_elements (list) > MAX_DEVICES)
    return refuse (error, _ ("The snapshot has too many devices"));

  for (guint i = 0; i < count_elements (list); i++)
    {
      g_autoptr (SpwDeviceSample) device = spw_device_sample_new ();
      JsonNode *object = get_element (list, i);

      read_fields (object, spw_device_fields, device);
      device->state = read_state (get_member (object, "state"));
      if (device->id == NULL || spw_snapshot_find_device (snapshot, device->id, NULL))
        return refuse (error, _ ("A device lacks an “id” of its own"));
      if (!read_processes (get_member (object, "processes"), device, error))
        return FALSE;

      g_ptr_array_add (snapshot->devices, g_steal_pointer (&device));
    }

  return TRUE;
}

static void
read_problems (JsonNode *list, SpwSnapshot *snapshot)
{
  for (guint i = 0; i < MIN (count_elements (list), MAX_LIST_ITEMS); i++)
    {
      SpwProblem problem = { 0 };

      read_fields (get_element (list, i), spw_problem_fields, &problem);
      if (problem.message != NULL)
        spw_snapshot_add_problem (snapshot, problem.source, problem.device, problem.message);
      spw_fields_clear (spw_problem_fields, &problem);
    }
}

static gboolean
check_format (JsonNode *root, GError **error)
{
  gint64 format = read_count (get_member (root, "format"));

  if (format < 1)
    return refuse (error, _ ("This is not a Spillway snapshot: it has no “format” number"));

  if (format > SPW_JSON_FORMAT)
    g_set_error (
        error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
        _ ("The snapshot is in format %d, and this version reads up to format %d; update Spillway to open it"),
        (int) MIN (format, G_MAXINT), SPW_JSON_FORMAT);

  return format <= SPW_JSON_FORMAT;
}

static gboolean
read_snapshot (JsonNode *root, SpwSnapshot *snapshot, GError **error)
{
  g_autofree char *time = read_text (get_member (root, "time"));
  JsonNode *host = get_member (root, "host");

  snapshot->time = time != NULL ? g_date_time_new_from_iso8601 (time, NULL) : NULL;
  snapshot->boottime_s = read_number (get_member (root, "boottime_s"));
  snapshot->interval_s = read_number (get_member (root, "interval_s"));
  snapshot->demo = read_flag (get_member (root, "demo"));
  if (isnan (snapshot->boottime_s))
    return refuse (error, _ ("The snapshot has no “boottime_s” number"));

  read_fields (host, spw_host_fields, &snapshot->host);
  for (guint i = 0; i < G_N_ELEMENTS (snapshot->host.load); i++)
    snapshot->host.load[i] = read_number (get_element (get_member (host, "load"), i));
  read_problems (get_member (root, "problems"), snapshot);

  return read_devices (get_member (root, "devices"), snapshot, error);
}

/* Fails with G_IO_ERROR_NOT_SUPPORTED on a newer format, G_IO_ERROR_PARTIAL_INPUT on text that
 * stops in the middle, and G_IO_ERROR_INVALID_DATA otherwise. */
SpwSnapshot *
spw_snapshot_from_json (const char *text, gsize length, GError **error)
{
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (SpwSnapshot) snapshot = spw_snapshot_new ();

  if (!check_nesting (text, length, error))
    return NULL;

  /* The parser's own messages quote the input, and count lines from this snapshot's start. */
  if (!json_parser_load_from_data (parser, text, (gssize) length, NULL))
    {
      refuse (error, _ ("This is not valid JSON"));
      return NULL;
    }

  if (!check_format (json_parser_get_root (parser), error) ||
      !read_snapshot (json_parser_get_root (parser), snapshot, error))
    return NULL;

  spw_snapshot_seal (snapshot);

  return g_steal_pointer (&snapshot);
}
