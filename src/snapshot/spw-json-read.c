/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads leniently: unknown keys are ignored, and a value of the wrong kind is an unknown reading.
 * Only what cannot be done without is an error. */

#include "config.h"

#include "snapshot/spw-json.h"

#include <glib/gi18n.h>
#include <json-glib/json-glib.h>

#include "util/spw-json-fields.h"
#include "util/spw-text.h"

#define MAX_DEVICES 1024

static gboolean
refuse (GError **error, const char *message)
{
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, message);

  return FALSE;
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
read_processes (JsonNode *list, SpwDeviceSample *device, GError **error)
{
  g_autoptr (GHashTable) pids = g_hash_table_new (g_int64_hash, g_int64_equal);

  for (guint i = 0; i < spw_json_count_elements (list); i++)
    {
      SpwProcessSample *process = spw_process_sample_new (SPW_UNKNOWN);

      g_ptr_array_add (device->processes, process);
      spw_json_read_fields (spw_json_get_element (list, i), spw_process_fields, process);
      if (!spw_is_known (process->pid) || !g_hash_table_add (pids, &process->pid))
        return refuse (error, _ ("A process lacks a “pid” of its own"));
    }

  return TRUE;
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

      spw_json_read_fields (object, spw_device_fields, device);
      device->state = read_state (spw_json_get_member (object, "state"));
      if (device->id == NULL || spw_snapshot_find_device (snapshot, device->id, NULL))
        return refuse (error, _ ("A device lacks an “id” of its own"));
      if (!read_processes (spw_json_get_member (object, "processes"), device, error))
        return FALSE;

      g_ptr_array_add (snapshot->devices, g_steal_pointer (&device));
    }

  return TRUE;
}

static void
read_problems (JsonNode *list, SpwSnapshot *snapshot)
{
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
}

/* Leaves out those that lack what names them. */
static void
read_servers_and_models (JsonNode *root, SpwSnapshot *snapshot)
{
  JsonNode *servers = spw_json_get_member (root, "servers");
  JsonNode *models = spw_json_get_member (root, "models");

  for (guint i = 0; i < MIN (spw_json_count_elements (servers), SPW_MAX_LIST_ITEMS); i++)
    if (spw_json_peek_text (spw_json_get_element (servers, i), "url") != NULL)
      spw_json_read_fields (spw_json_get_element (servers, i), spw_server_fields,
                            spw_snapshot_add_server (snapshot));

  for (guint i = 0; i < MIN (spw_json_count_elements (models), SPW_MAX_LIST_ITEMS); i++)
    {
      JsonNode *object = spw_json_get_element (models, i);

      if (spw_json_peek_text (object, "server") != NULL &&
          spw_json_peek_text (object, "name") != NULL)
        spw_json_read_fields (object, spw_model_fields, spw_snapshot_add_model (snapshot));
    }
}

static void
read_claims (JsonNode *list, SpwSnapshot *snapshot)
{
  for (guint i = 0; i < MIN (spw_json_count_elements (list), SPW_MAX_CLAIM_RECORDS); i++)
    {
      JsonNode *object = spw_json_get_element (list, i);

      if (spw_json_peek_text (object, "id") != NULL && spw_json_peek_text (object, "gpu") != NULL)
        spw_json_read_fields (object, spw_claim_fields, spw_claims_add (snapshot->claims, NULL));
    }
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
  read_servers_and_models (root, snapshot);
  read_claims (spw_json_get_member (root, "claims"), snapshot);
  read_problems (spw_json_get_member (root, "problems"), snapshot);

  return read_devices (spw_json_get_member (root, "devices"), snapshot, error);
}

/* Fails with G_IO_ERROR_NOT_SUPPORTED on a newer format, G_IO_ERROR_PARTIAL_INPUT on text that
 * stops in the middle, G_IO_ERROR_MESSAGE_TOO_LARGE on too many values, and G_IO_ERROR_INVALID_DATA
 * otherwise. */
SpwSnapshot *
spw_snapshot_from_json (const char *text, gsize length, GError **error)
{
  g_autoptr (JsonNode) root = spw_json_parse (text, length, error);
  g_autoptr (SpwSnapshot) snapshot = spw_snapshot_new ();

  if (root == NULL || !check_format (root, error) || !read_snapshot (root, snapshot, error))
    return NULL;

  spw_snapshot_seal (snapshot);

  return g_steal_pointer (&snapshot);
}
