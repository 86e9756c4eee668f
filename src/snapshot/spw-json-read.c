/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads leniently: unknown keys are ignored, and a value of the wrong kind is an unknown reading.
 * Only what cannot be done without is an error. */

#include "config.h"

#include "snapshot/spw-json.h"

#include <glib/gi18n.h>
#include <json-glib/json-glib.h>

#include "base/json/spw-json-fields.h"
#include "base/spw-text.h"

#define MAX_DEVICES 1024

static gboolean
refuse (GError **error, const char *message)
{
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, message);

  return FALSE;
}

/* Tells of each @key once. */
static void
tell_of_cut (SpwSnapshot *snapshot, const char *key, guint limit)
{
  g_autofree char *message = g_strdup_printf (
      /* Translators: a large number, and the name of a list in JSON */
      _ ("Only the first %u items of “%s” in a snapshot are read. Look at its JSON for the rest."),
      limit, key);

  for (guint i = snapshot->problems->len; i > 0; i--)
    if (g_str_equal (((SpwProblem *) snapshot->problems->pdata[i - 1])->message, message))
      return;

  spw_snapshot_add_problem (snapshot, SPW_PROBLEM_CUT_SHORT, NULL, NULL, message);
}

/* How many items of the list @key are to be read. */
static guint
count_within (JsonNode *root, const char *key, guint limit, SpwSnapshot *snapshot)
{
  guint count = spw_json_count_elements (spw_json_get_member (root, key));

  if (count > limit)
    tell_of_cut (snapshot, key, limit);

  return MIN (count, limit);
}

/* For a record that has lists of its own. */
static void
read_record (JsonNode *object, const SpwField *fields, gpointer record, SpwSnapshot *snapshot)
{
  const char *long_list = spw_json_find_long_list (object, fields);

  spw_json_read_fields (object, fields, record);
  if (long_list != NULL)
    tell_of_cut (snapshot, long_list, SPW_MAX_LIST_ITEMS);
}

static SpwState
read_state (JsonNode *node)
{
  g_autofree char *name = spw_json_read_text (node);

  for (SpwState state = SPW_STATE_ACTIVE; state <= SPW_STATE_LOST; state++)
    if (g_strcmp0 (name, spw_state_to_string (state)) == 0)
      return state;

  return SPW_STATE_ACTIVE;
}

static gboolean
read_processes (JsonNode *list, GPtrArray *processes, SpwSnapshot *snapshot, GError **error)
{
  g_autoptr (GHashTable) pids = g_hash_table_new (g_int64_hash, g_int64_equal);

  for (guint i = 0; i < spw_json_count_elements (list); i++)
    {
      SpwProcessSample *process = spw_process_sample_new (SPW_UNKNOWN);

      g_ptr_array_add (processes, process);
      read_record (spw_json_get_element (list, i), spw_process_fields, process, snapshot);
      if (!spw_is_known (process->pid) || !g_hash_table_add (pids, &process->pid))
        return refuse (error, _ ("A process lacks a “pid” of its own"));
    }

  return TRUE;
}

/* Leaves out those without an id. */
static void
read_instances (JsonNode *object, SpwDeviceSample *device, SpwSnapshot *snapshot)
{
  JsonNode *list = spw_json_get_member (object, "instances");
  guint count = count_within (object, "instances", SPW_MAX_LIST_ITEMS, snapshot);

  for (guint i = 0; i < count; i++)
    if (spw_json_peek_text (spw_json_get_element (list, i), "id") != NULL)
      spw_json_read_fields (spw_json_get_element (list, i), spw_instance_fields,
                            spw_device_sample_add_instance (device));
}

static gboolean
read_devices (JsonNode *list, SpwSnapshot *snapshot, GError **error)
{
  if (!spw_json_is_list (list))
    return refuse (error, _ ("The snapshot has no “devices” list"));
  if (spw_json_count_elements (list) > MAX_DEVICES)
    return refuse (error, _ ("The snapshot has too many devices"));

  for (guint i = 0; i < spw_json_count_elements (list); i++)
    {
      g_autoptr (SpwDeviceSample) device = spw_device_sample_new ();
      JsonNode *object = spw_json_get_element (list, i);

      read_record (object, spw_device_fields, device, snapshot);
      read_instances (object, device, snapshot);
      device->state = read_state (spw_json_get_member (object, "state"));
      if (device->id == NULL || spw_snapshot_find_device (snapshot, device->id, NULL))
        return refuse (error, _ ("A device lacks an “id” of its own"));
      if (!read_processes (spw_json_get_member (object, "processes"), device->processes, snapshot,
                           error))
        return FALSE;

      g_ptr_array_add (snapshot->devices, g_steal_pointer (&device));
    }

  return TRUE;
}

static void
read_problems (JsonNode *root, SpwSnapshot *snapshot)
{
  JsonNode *list = spw_json_get_member (root, "problems");

  for (guint i = 0; i < MIN (spw_json_count_elements (list), SPW_MAX_LIST_ITEMS); i++)
    {
      SpwProblem *problem = g_new0 (SpwProblem, 1);

      spw_json_read_fields (spw_json_get_element (list, i), spw_problem_fields, problem);
      spw_problem_infer_code (problem);
      if (problem->message != NULL)
        g_ptr_array_add (snapshot->problems, problem);
      else
        spw_problem_free (problem);
    }

  if (spw_json_count_elements (list) > SPW_MAX_LIST_ITEMS)
    tell_of_cut (snapshot, "problems", SPW_MAX_LIST_ITEMS);
}

/* Leaves out those that lack what names them. */
static void
read_servers_and_models (JsonNode *root, SpwSnapshot *snapshot)
{
  JsonNode *servers = spw_json_get_member (root, "servers");
  JsonNode *models = spw_json_get_member (root, "models");
  guint n_servers = count_within (root, "servers", SPW_MAX_LIST_ITEMS, snapshot);
  guint n_models = count_within (root, "models", SPW_MAX_LIST_ITEMS, snapshot);

  for (guint i = 0; i < n_servers; i++)
    if (spw_json_peek_text (spw_json_get_element (servers, i), "url") != NULL)
      spw_json_read_fields (spw_json_get_element (servers, i), spw_server_fields,
                            spw_snapshot_add_server (snapshot));

  for (guint i = 0; i < n_models; i++)
    {
      JsonNode *object = spw_json_get_element (models, i);

      if (spw_json_peek_text (object, "server") != NULL &&
          spw_json_peek_text (object, "name") != NULL)
        spw_json_read_fields (object, spw_model_fields, spw_snapshot_add_model (snapshot));
    }
}

static void
read_claims (JsonNode *root, SpwSnapshot *snapshot)
{
  JsonNode *list = spw_json_get_member (root, "claims");
  guint count = count_within (root, "claims", SPW_MAX_CLAIM_RECORDS, snapshot);

  for (guint i = 0; i < count; i++)
    {
      JsonNode *object = spw_json_get_element (list, i);

      if (spw_json_peek_text (object, "id") != NULL && spw_json_peek_text (object, "gpu") != NULL)
        spw_json_read_fields (object, spw_claim_fields, spw_claims_add (snapshot->claims, NULL));
    }
}

static void
read_exits (JsonNode *root, SpwSnapshot *snapshot)
{
  JsonNode *list = spw_json_get_member (root, "exits");

  for (guint i = 0; i < MIN (spw_json_count_elements (list), SPW_MAX_LIST_ITEMS); i++)
    spw_json_read_fields (spw_json_get_element (list, i), spw_exit_fields,
                          spw_snapshot_add_exit (snapshot));
}

static gboolean
check_format (JsonNode *root, GError **error)
{
  gint64 format = spw_json_read_count (spw_json_get_member (root, "format"));

  if (format < 1)
    return refuse (error, _ ("This is not a Spillway snapshot: it has no “format” number"));

  if (format > SPW_JSON_FORMAT)
    g_set_error (
        error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
        /* Translators: two version numbers */
        _ ("The snapshot is in format %d, and this version reads up to format %d; update Spillway to open it"),
        (int) MIN (format, G_MAXINT), SPW_JSON_FORMAT);

  return format <= SPW_JSON_FORMAT;
}

static gboolean
read_snapshot (JsonNode *root, SpwSnapshot *snapshot, GError **error)
{
  g_autofree char *time = spw_json_read_text (spw_json_get_member (root, "time"));
  JsonNode *host = spw_json_get_member (root, "host");

  snapshot->time = time != NULL ? g_date_time_new_from_iso8601 (time, NULL) : NULL;
  snapshot->boottime_s = spw_json_read_number (spw_json_get_member (root, "boottime_s"));
  snapshot->interval_s = spw_json_read_number (spw_json_get_member (root, "interval_s"));
  snapshot->demo = spw_json_read_flag (spw_json_get_member (root, "demo"));
  if (isnan (snapshot->boottime_s))
    return refuse (error, _ ("The snapshot has no “boottime_s” number"));

  spw_json_read_fields (host, spw_host_fields, &snapshot->host);
  for (guint i = 0; i < G_N_ELEMENTS (snapshot->host.load); i++)
    snapshot->host.load[i] =
        spw_json_read_number (spw_json_get_element (spw_json_get_member (host, "load"), i));
  read_problems (root, snapshot);
  read_servers_and_models (root, snapshot);
  read_claims (root, snapshot);
  read_exits (root, snapshot);

  return read_devices (spw_json_get_member (root, "devices"), snapshot, error) &&
         read_processes (spw_json_get_member (root, "sharers"), snapshot->sharers, snapshot, error);
}

/* Fails with G_IO_ERROR_NOT_SUPPORTED on a newer format, G_IO_ERROR_PARTIAL_INPUT on text that
 * stops in the middle, G_IO_ERROR_MESSAGE_TOO_LARGE on too many values, and G_IO_ERROR_INVALID_DATA
 * otherwise. */
SpwSnapshot *
spw_snapshot_from_json (const char *text, gsize length, GError **error)
{
  g_autoptr (JsonNode) root = spw_json_parse (text, length, error);

  return root != NULL ? spw_snapshot_from_node (root, error) : NULL;
}

SpwSnapshot *
spw_snapshot_from_node (JsonNode *root, GError **error)
{
  g_autoptr (SpwSnapshot) snapshot = spw_snapshot_new ();

  if (!check_format (root, error) || !read_snapshot (root, snapshot, error))
    return NULL;

  spw_snapshot_seal (snapshot);
  return g_steal_pointer (&snapshot);
}
