/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Whether anything watches, and whether what it says would reach the user. Not to watch is a
 * choice, so that is only a note. */

#include "config.h"

#include <glib/gi18n.h>

#include "base/platform/spw-program.h"
#include "base/platform/spw-session-bus.h"
#include "base/spw-text.h"
#include "doctor/spw-check-runner.h"
#include "history/store/spw-store-lock.h"
#include "history/store/spw-store-path.h"
#include "history/store/spw-store.h"
#include "probe/spw-file.h"
#include "settings/spw-autostart-file.h"

#define BUS_TIMEOUT_MS 1500
#define UNIT "spillway.service"

/* NULL without one. It is never started, as GIO would do under X11. */
static GDBusConnection *
connect_to_bus (void)
{
  return spw_session_bus_is_there () ? g_bus_get_sync (G_BUS_TYPE_SESSION, NULL, NULL) : NULL;
}

/* @method lists names, and starts nothing. @bus is nullable. */
static gboolean
lists_name (GDBusConnection *bus, const char *method, const char *name)
{
  g_autoptr (GVariant) reply = NULL;
  g_autofree const char **names = NULL;

  if (bus != NULL)
    reply = g_dbus_connection_call_sync (
        bus, "org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus", method, NULL,
        G_VARIANT_TYPE ("(as)"), G_DBUS_CALL_FLAGS_NONE, BUS_TIMEOUT_MS, NULL, NULL);
  if (reply == NULL)
    return FALSE;

  g_variant_get (reply, "(^a&s)", &names);
  return g_strv_contains (names, name);
}

static gboolean
has_desktop (void)
{
  return g_getenv ("WAYLAND_DISPLAY") != NULL || g_getenv ("DISPLAY") != NULL;
}

static void
check_notifications (SpwCheckRunner *runner, GDBusConnection *bus)
{
  const char *name = spw_program_is_sandboxed () ? "org.freedesktop.portal.Desktop"
                                                 : "org.freedesktop.Notifications";
  gboolean has_command = *runner->config->alert_command != '\0';
  SpwCheck *check;

  if (runner->config->muted_until > g_get_real_time () / G_USEC_PER_SEC)
    {
      check = spw_checks_add (runner->checks, SPW_CHECK_NOTIFICATIONS, SPW_CHECK_NOTE, NULL,
                              _ ("Alerts are muted."));
      spw_check_advise (check, _ ("Unmute them in the main menu, or wait for the hour to end."));
      check->fix = SPW_FIX_UNMUTE;
    }

  if (lists_name (bus, "ListNames", name) || lists_name (bus, "ListActivatableNames", name))
    spw_checks_add (runner->checks, SPW_CHECK_NOTIFICATIONS, SPW_CHECK_OK, NULL,
                    _ ("The desktop can show notifications."));
  else if (has_desktop () && bus != NULL)
    {
      check = spw_checks_add (runner->checks, SPW_CHECK_NOTIFICATIONS, SPW_CHECK_WARNING, NULL,
                              _ ("No notification daemon is running, so no warning can be shown."));
      spw_check_advise (check, _ ("Install and start one, such as dunst or mako."));
    }
  else if (has_command)
    spw_checks_add (runner->checks, SPW_CHECK_NOTIFICATIONS, SPW_CHECK_OK, NULL,
                    _ ("There is no desktop here, but an alert command is set."));
  else
    {
      check = spw_checks_add (runner->checks, SPW_CHECK_NOTIFICATIONS, SPW_CHECK_NOTE, NULL,
                              _ ("There is no desktop here to show a warning."));
      spw_check_advise (check, _ ("Give “spillwayctl serve” an --alert-command that reaches you."));
    }
}

static void
check_tray (SpwCheckRunner *runner, GDBusConnection *bus)
{
  const char *desktops = g_getenv ("XDG_CURRENT_DESKTOP");
  SpwCheck *check;

  if (lists_name (bus, "ListNames", "org.kde.StatusNotifierWatcher") ||
      lists_name (bus, "ListNames", APP_ID ".Indicator"))
    {
      spw_checks_add (runner->checks, SPW_CHECK_TRAY, SPW_CHECK_OK, NULL,
                      _ ("Free memory can be shown in the top bar or the tray."));
      return;
    }

  check = spw_checks_add (runner->checks, SPW_CHECK_TRAY, SPW_CHECK_NOTE, NULL,
                          _ ("Free memory is not shown in the top bar or a tray."));
  if (desktops != NULL && strstr (desktops, "GNOME") != NULL)
    {
      spw_check_advise (check, _ ("Turn on the top-bar indicator in Preferences."));
      check->fix = SPW_FIX_INDICATOR;
    }
  else
    spw_check_advise (check,
                      _ ("Add a tray to the panel, or have it run “spillwayctl watch --format”."));
}

void
spw_check_desktop (SpwCheckRunner *runner)
{
  g_autoptr (GDBusConnection) bus = connect_to_bus ();

  check_notifications (runner, bus);
  if (has_desktop () && bus != NULL)
    check_tray (runner, bus);
}

typedef struct
{
  gboolean has_app;
  gboolean has_serve;
  gboolean has_guard_option;
} Watchers;

static void
note_process (const char *const *arguments, Watchers *watchers)
{
  const char *mode = spw_arguments_get_option (arguments, "--guard");

  /* These watch something else. */
  if (arguments[0] == NULL || g_strv_contains (arguments, "--demo") ||
      spw_arguments_get_option (arguments, "--replay") != NULL ||
      spw_arguments_get_option (arguments, "--connect") != NULL)
    return;

  watchers->has_app |= g_str_has_suffix (arguments[0], "spillway");
  if (!g_strv_contains (arguments, "serve"))
    return;

  watchers->has_serve = TRUE;
  watchers->has_guard_option |=
      mode != NULL && !g_str_equal (mode, "off") && !g_strv_contains (arguments, "--dry-run");
}

/* A process that is stopped does not watch. A sandbox shows no other process, so there the store's
 * lock has to tell. */
static Watchers
find_watchers (SpwCheckRunner *runner, const char *store)
{
  g_autoptr (GArray) pids =
      spw_check_runner_find_processes (runner, (const char *[]){ "spillway", NULL });
  Watchers watchers = { .has_app = spw_program_is_sandboxed () && spw_store_is_kept (store) };

  for (guint i = 0; i < pids->len; i++)
    {
      gint64 pid = g_array_index (pids, gint64, i);
      g_auto (GStrv) arguments = spw_check_runner_read_list (runner, pid, "cmdline");
      SpwProcStat stat;

      if (spw_procfs_read_stat (&runner->procfs, pid, &stat) && !stat.is_stopped)
        note_process ((const char *const *) arguments, &watchers);
    }

  return watchers;
}

static void
check_watchers (SpwCheckRunner *runner, const Watchers *watchers)
{
  SpwCheck *check;

  if (watchers->has_app || watchers->has_serve)
    {
      spw_checks_add (runner->checks, SPW_CHECK_WATCHING, SPW_CHECK_OK, NULL,
                      _ ("Spillway is watching now."));
      return;
    }

  check = spw_checks_add (runner->checks, SPW_CHECK_WATCHING, SPW_CHECK_NOTE, NULL,
                          _ ("Nothing is watching now, so there would be no warning."));
  /* Translators: %s is a command */
  spw_check_advise (check, _ ("Run “%s”."),
                    has_desktop () ? "spillway --background" : "spillwayctl serve");
}

static gboolean
starts_by_itself (const SpwCheckRunner *runner)
{
  g_autofree char *units = spw_file_path (runner->sysroot, "etc/systemd");

  if (spw_program_is_sandboxed ())
    return runner->wants_login;

  return spw_autostart_file_is_enabled () ||
         spw_file_exists (g_get_user_config_dir (), "systemd/user/default.target.wants/" UNIT) ||
         spw_file_exists (units, "user/default.target.wants/" UNIT) ||
         spw_file_exists (units, "system/multi-user.target.wants/" UNIT);
}

static void
check_login (SpwCheckRunner *runner)
{
  SpwCheck *check;

  if (starts_by_itself (runner))
    {
      spw_checks_add (runner->checks, SPW_CHECK_AT_LOGIN, SPW_CHECK_OK, NULL,
                      _ ("Spillway starts by itself at login or boot."));
      return;
    }

  check = spw_checks_add (
      runner->checks, SPW_CHECK_AT_LOGIN, SPW_CHECK_NOTE, NULL,
      _ ("Spillway does not start by itself, so after a restart there would be no warning."));
  check->fix = SPW_FIX_START_AT_LOGIN;
  if (has_desktop ())
    spw_check_advise (check, _ ("Turn on “Keep Watching” in Preferences."));
  else
    spw_check_advise (check, _ ("Run “%s”."), "sudo systemctl enable --now " UNIT);
}

/* Whether there are GPUs, and none is known to use RAM. */
static gboolean
cannot_spill (const SpwSnapshot *snapshot)
{
  for (guint i = 0; i < snapshot->devices->len; i++)
    if (spw_device_sample_has_gtt (snapshot->devices->pdata[i]))
      return FALSE;

  return snapshot->devices->len > 0;
}

static void
check_guard (SpwCheckRunner *runner, const Watchers *watchers)
{
  SpwCheck *check;

  if (runner->config->guard_complaint != NULL)
    {
      check = spw_checks_add (runner->checks, SPW_CHECK_GUARD, SPW_CHECK_WARNING, NULL, "%s",
                              runner->config->guard_complaint);
      spw_check_advise (check, _ ("Set the guard up again in Preferences."));
      check->fix = SPW_FIX_GUARD;
    }
  else if (runner->config->guard != SPW_GUARD_OFF || watchers->has_guard_option)
    spw_checks_add (runner->checks, SPW_CHECK_GUARD, SPW_CHECK_OK, NULL,
                    _ ("The guard is on while Spillway watches."));
  else if (runner->snapshot != NULL && cannot_spill (runner->snapshot))
    {
      check = spw_checks_add (
          runner->checks, SPW_CHECK_GUARD, SPW_CHECK_NOTE, NULL,
          _ ("The guard is off. On this machine a job that does not fit usually fails, and freezes nothing."));
      spw_check_advise (
          check,
          _ ("To have idle models unloaded when memory is short, use “spillwayctl serve --guard unload”."));
      check->fix = SPW_FIX_GUARD;
    }
  else
    {
      check =
          spw_checks_add (runner->checks, SPW_CHECK_GUARD, SPW_CHECK_NOTE, NULL,
                          _ ("The guard is off, so nothing stops an overflow while you are away."));
      spw_check_advise (
          check, _ ("Turn it on in Preferences, or with “spillwayctl serve --guard pause”."));
      check->fix = SPW_FIX_GUARD;
    }
}

static const char *
describe_store_remedy (const GError *error)
{
  if (error->code == G_IO_ERROR_NOT_SUPPORTED)
    return _ ("Update Spillway, or move the file away.");
  if (error->code == G_IO_ERROR_INVALID_DATA)
    return _ ("Spillway will set the file aside at its next start.");

  return _ ("Make the folder writable, and free some space on its disk.");
}

static void
check_store (SpwCheckRunner *runner, const char *path)
{
  g_autoptr (GError) error = NULL;
  SpwCheck *check;

  if (!runner->config->keeps_history)
    {
      check = spw_checks_add (runner->checks, SPW_CHECK_STORE, SPW_CHECK_NOTE, NULL,
                              _ ("History is off, so a freeze cannot be explained afterwards."));
      spw_check_advise (check, _ ("Turn it on in Preferences."));
      check->fix = SPW_FIX_KEEP_HISTORY;
    }
  else if (spw_store_inspect (path, &error))
    spw_checks_add (runner->checks, SPW_CHECK_STORE, SPW_CHECK_OK, NULL,
                    /* Translators: %s is a path */
                    _ ("History can be kept in %s."), path);
  else
    {
      check = spw_checks_add (runner->checks, SPW_CHECK_STORE, SPW_CHECK_WARNING, NULL,
                              /* Translators: a path and a reason */
                              _ ("History cannot be kept in %s: %s."), path, error->message);
      spw_check_advise (check, "%s", describe_store_remedy (error));
    }
}

void
spw_check_watching (SpwCheckRunner *runner)
{
  g_autofree char *store = spw_store_path_find ();
  Watchers watchers = find_watchers (runner, store);

  check_watchers (runner, &watchers);
  check_login (runner);
  check_guard (runner, &watchers);
  check_store (runner, store);
}
