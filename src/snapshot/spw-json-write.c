/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Prints a snapshot straight from the field tables. */

#include "base/json/spw-json-fields.h"
#include "snapshot/commands/spw-brief-command.h"
#include "snapshot/spw-json.h"

/* The verdict that goes with it has the changes. */
static void
write_process_for_client (GString *out, const SpwProcessSample *process, gint64 idle_s)
{
  spw_json_begin_sparse_record (out, spw_process_fields, process);
  spw_json_put_text (out, "brief_command", process->brief_command);
  if (idle_s > 0)
    spw_json_put_count (out, "idle_s", idle_s);
  g_string_append_c (out, '}');
}

static gint64
get_idle_s (const SpwDeviceVerdict *verdict, guint index)
{
  return verdict->idle_s != NULL ? g_array_index (verdict->idle_s, gint64, index) : SPW_UNKNOWN;
}

static void
write_process (GString *out,
               const SpwDeviceSample *device,
               const SpwDeviceVerdict *verdict,
               guint index,
               SpwJsonCommands commands)
{
  const SpwProcessSample *process = g_ptr_array_index (device->processes, index);
  const GArray *held_changes = verdict->held_changes;
  SpwProcessSample shown = *process;
  g_autofree char *brief = NULL;

  if (commands == SPW_JSON_BRIEF_COMMANDS)
    {
      if (process->brief_command == NULL && process->command != NULL)
        brief = spw_brief_command_from_line (process->command);
      shown.command = brief != NULL ? brief : process->brief_command;
      shown.folder = NULL;
    }

  spw_json_begin_record (out, NULL, spw_process_fields, &shown);
  spw_json_put_difference (
      out, "change", held_changes != NULL ? g_array_index (held_changes, double, index) : NAN);
  spw_json_put_difference (out, "total_change", spw_device_verdict_get_change (verdict, process));
  spw_json_put_count (out, "idle_s", get_idle_s (verdict, index));
  g_string_append_c (out, '}');
}

static void
write_device (GString *out,
              const SpwDeviceSample *device,
              const SpwDeviceVerdict *verdict,
              SpwJsonCommands commands)
{
  if (commands == SPW_JSON_BOTH_COMMANDS)
    spw_json_begin_sparse_record (out, spw_device_fields, device);
  else
    spw_json_begin_record (out, NULL, spw_device_fields, device);
  spw_json_put_text (out, "state", spw_state_to_string (device->state));
  spw_json_put_text (out, "level", spw_level_to_string (verdict->level));
  if (verdict->spill == SPW_SPILL_UNKNOWN)
    spw_json_put_text (out, "spilling", NULL);
  else
    spw_json_put_flag (out, "spilling", verdict->spill == SPW_SPILL_SPILLING);
  spw_json_put_number (out, "full_in_s", verdict->full_in_s);
  spw_json_put_count (out, "culprit_pid",
                      verdict->culprit.process != NULL ? verdict->culprit.process->pid
                                                       : SPW_UNKNOWN);
  if (device->instances != NULL)
    spw_json_put_records (out, "instances", spw_instance_fields, device->instances);
  else
    spw_json_put_text (out, "instances", NULL);

  spw_json_open (out, "processes", '[');
  for (guint i = 0; i < device->processes->len; i++)
    if (commands == SPW_JSON_BOTH_COMMANDS)
      write_process_for_client (out, device->processes->pdata[i], get_idle_s (verdict, i));
    else
      write_process (out, device, verdict, i, commands);
  g_string_append (out, "]}");
}

static void
write_host (GString *out, const SpwHostSample *host)
{
  spw_json_begin_record (out, "host", spw_host_fields, host);
  spw_json_open (out, "load", '[');
  for (guint i = 0; i < G_N_ELEMENTS (host->load); i++)
    spw_json_put_number (out, NULL, host->load[i]);
  g_string_append (out, "]}");
}

static void
write_sharers (GString *out, const GPtrArray *sharers)
{
  spw_json_open (out, "sharers", '[');
  for (guint i = 0; i < sharers->len; i++)
    write_process_for_client (out, sharers->pdata[i], SPW_UNKNOWN);
  g_string_append_c (out, ']');
}

/* Leaves the object open. @only_device is an id, or NULL for all devices. */
GString *
spw_snapshot_begin_json (const SpwSnapshot *snapshot,
                         const SpwVerdict *verdict,
                         const char *only_device,
                         SpwJsonCommands commands)
{
  GString *out = g_string_append_c (g_string_sized_new (16384), '{');
  g_autofree char *time = spw_json_format_time (snapshot->time);

  spw_json_put_count (out, "format", SPW_JSON_FORMAT);
  spw_json_put_text (out, "time", time);
  spw_json_put_number (out, "boottime_s", snapshot->boottime_s);
  spw_json_put_number (out, "interval_s", snapshot->interval_s);
  spw_json_put_flag (out, "demo", snapshot->demo);
  write_host (out, &snapshot->host);

  spw_json_open (out, "devices", '[');
  for (guint i = 0; i < snapshot->devices->len; i++)
    if (only_device == NULL ||
        g_str_equal (((SpwDeviceSample *) snapshot->devices->pdata[i])->id, only_device))
      write_device (out, snapshot->devices->pdata[i], &verdict->devices[i], commands);
  g_string_append_c (out, ']');

  if (commands == SPW_JSON_BOTH_COMMANDS && snapshot->sharers->len > 0)
    write_sharers (out, snapshot->sharers);
  spw_json_put_records (out, "servers", spw_server_fields, snapshot->servers);
  spw_json_put_records (out, "models", spw_model_fields, snapshot->models);
  spw_json_put_records (out, "claims", spw_claim_fields, snapshot->claims);
  spw_json_put_records (out, "exits", spw_exit_fields, snapshot->exits);
  spw_json_put_records (out, "problems", spw_problem_fields, snapshot->problems);
  return out;
}

/* Returns one line, without its newline. */
char *
spw_snapshot_to_json (const SpwSnapshot *snapshot,
                      const SpwVerdict *verdict,
                      const char *only_device,
                      SpwJsonCommands commands)
{
  GString *out = spw_snapshot_begin_json (snapshot, verdict, only_device, commands);

  return g_string_free (g_string_append_c (out, '}'), FALSE);
}
