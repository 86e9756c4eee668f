/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "desktop/spw-alert-command.h"

#include <glib/gi18n.h>

#include "desktop/spw-notifications.h"
#include "util/spw-program.h"
#include "util/spw-sandbox.h"

static void
report_failure (const GError *error)
{
  g_autoptr (GNotification) notification =
      spw_notification_new (_ ("Spillway’s alert command failed"), error->message);

  g_notification_set_default_action (notification, "app.preferences");
  g_application_send_notification (g_application_get_default (), "alert-command", notification);
}

static void
exited_cb (GObject *process, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;

  if (!g_subprocess_wait_check_finish (G_SUBPROCESS (process), result, &error))
    report_failure (error);
}

/* What is unknown is empty. */
static void
set_text (GStrv *facts, const char *name, const char *text)
{
  *facts = g_environ_setenv (*facts, name, text != NULL ? text : "", TRUE);
}

static void
set_count (GStrv *facts, const char *name, gint64 count)
{
  g_autofree char *text =
      spw_is_known (count) ? g_strdup_printf ("%" G_GINT64_FORMAT, count) : NULL;

  set_text (facts, name, text);
}

static void
set_facts (GStrv *facts, const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  const SpwProcessSample *holder = spw_device_sample_get_top_holder (device);
  const char *spilling = verdict->spill == SPW_SPILL_SPILLING ? "true" : "false";

  set_text (facts, "SPILLWAY_GPU_NAME", device->name);
  set_text (facts, "SPILLWAY_LEVEL", spw_level_to_string (verdict->level));
  set_text (facts, "SPILLWAY_SPILLING", verdict->spill != SPW_SPILL_UNKNOWN ? spilling : NULL);
  set_count (facts, "SPILLWAY_FREE", device->free);
  set_count (facts, "SPILLWAY_CAPACITY", device->capacity);
  set_count (facts, "SPILLWAY_SPILLED", device->spilled);
  set_text (facts, "SPILLWAY_HOLDER", holder != NULL ? holder->label : NULL);
  set_count (facts, "SPILLWAY_HOLDER_PID", holder != NULL ? holder->pid : SPW_UNKNOWN);
  set_count (facts, "SPILLWAY_HOLDER_BYTES",
             holder != NULL ? spw_device_sample_get_held (device, holder) : SPW_UNKNOWN);
}

/* The shell sees the user's own words and nothing else. Unlike our other children on a Flatpak's
 * host, it may outlive us: it is also run as we quit. */
static GSubprocess *
spawn (const char *command, GStrv variables, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_NONE);
  g_auto (GStrv) words = spw_sandbox_wrap_lasting (
      (const char *const *) variables, (const char *[]){ "/bin/sh", "-c", command, NULL });

  g_subprocess_launcher_set_environ (launcher, (char **) spw_program_get_environment ());
  for (guint i = 0; variables[i] != NULL; i++)
    {
      g_auto (GStrv) parts = g_strsplit (variables[i], "=", 2);

      g_subprocess_launcher_setenv (launcher, parts[0], parts[1], TRUE);
    }

  return g_subprocess_launcher_spawnv (launcher, (const char *const *) words, error);
}

static void
run_for_event (GSettings *settings, SpwMonitor *monitor, const SpwEpisodeEvent *event)
{
  g_autofree char *command = g_settings_get_string (settings, "alert-command");
  g_auto (GStrv) facts = NULL;
  g_autoptr (SpwDeviceSample) nothing = spw_device_sample_new ();
  SpwDevice *device = spw_monitor_find_device (monitor, event->device_id);
  g_autoptr (GSubprocess) process = NULL;
  g_autoptr (GError) error = NULL;

  if (*command == '\0')
    return;

  set_text (&facts, "SPILLWAY_EVENT", event->begins ? "begin" : "end");
  set_text (&facts, "SPILLWAY_SOURCE", spw_source_get_key (spw_monitor_get_source (monitor)));
  set_text (&facts, "SPILLWAY_GPU", event->device_id);
  if (device != NULL)
    set_facts (&facts, spw_device_get_sample (device), spw_device_get_verdict (device));
  else
    set_facts (&facts, nothing, &(SpwDeviceVerdict){ SPW_LEVEL_UNKNOWN });

  process = spawn (command, facts, &error);
  if (process != NULL)
    g_subprocess_wait_check_async (process, NULL, exited_cb, NULL);
  else
    report_failure (error);
}

/* Call after each sample. It does not wait for the command. */
void
spw_alert_command_run (GSettings *settings, SpwMonitor *monitor)
{
  const GArray *events = spw_monitor_get_verdict (monitor)->events;

  for (guint i = 0; i < events->len; i++)
    run_for_event (settings, monitor, &g_array_index (events, SpwEpisodeEvent, i));
}

/* Ends the episodes that are open when watching stops, so that the command can undo what it did. */
void
spw_alert_command_finish (GSettings *settings, SpwMonitor *monitor)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (monitor);

  for (guint i = 0; snapshot != NULL && i < snapshot->devices->len; i++)
    if (spw_monitor_get_verdict (monitor)->devices[i].severity != SPW_SEVERITY_NONE)
      run_for_event (
          settings, monitor,
          &(SpwEpisodeEvent){ ((SpwDeviceSample *) snapshot->devices->pdata[i])->id, FALSE });
}
