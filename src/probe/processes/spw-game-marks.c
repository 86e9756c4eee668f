/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-game-marks.h"

#include "probe/processes/spw-cgroup.h"
#include "snapshot/spw-apps.h"

/* A launcher sets one of these for what it starts, and Wine passes it on. A shortcut in Steam has a
 * SteamAppId of 0, but a SteamGameId. */
static gboolean
has_marked_environment (const SpwProcfs *procfs, gint64 pid)
{
  static const char *const marks[] = { "SteamAppId", "SteamGameId", "LUTRIS_GAME_UUID",
                                       "HEROIC_APP_NAME", "GAMESCOPE_WAYLAND_DISPLAY" };
  g_auto (GStrv) environment = spw_procfs_read_environment (procfs, pid);

  for (guint i = 0; i < G_N_ELEMENTS (marks); i++)
    {
      const char *value = g_environ_getenv (environment, marks[i]);

      if (value != NULL && *value != '\0' && !g_str_equal (value, "0"))
        return TRUE;
    }

  return FALSE;
}

/* Whether it runs under gamescope, or under what Steam or Lutris wraps each game in. Unlike the
 * environment, every user can see that. */
static gboolean
has_marked_ancestor (const GArray *lineage)
{
  const SpwRelative *ancestor;

  for (guint i = 1; (ancestor = spw_lineage_get_ancestor (lineage, i)) != NULL; i++)
    if (g_str_has_prefix (ancestor->name, "gamescope") ||
        g_str_has_prefix (ancestor->name, "lutris-wrapper") ||
        g_strv_contains ((const char *const *) ancestor->arguments, "SteamLaunch"))
      return TRUE;

  return FALSE;
}

/* @program is nullable. Wine's paths have backslashes. */
static gboolean
is_in_steam_library (const char *program)
{
  return program != NULL && (strstr (program, "/steamapps/common/") != NULL ||
                             strstr (program, "\\steamapps\\common\\") != NULL);
}

/* Whether it runs in the control group of a game or a launcher. */
static gboolean
is_hosted_for_games (const SpwLabelFacts *facts, SpwDesktopApps *apps)
{
  g_auto (SpwCgroup) cgroup = { 0 };
  const SpwDesktopApp *host;

  spw_cgroup_parse (&cgroup, facts->cgroup);
  host = cgroup.app_id != NULL ? spw_desktop_apps_find (apps, cgroup.app_id) : NULL;
  return host != NULL && host->is_for_games && !facts->is_in_terminal;
}

/* Marks are inherited, so they do not count for a browser that a game has opened, nor for a script
 * in a terminal that Steam has started. Java's games are the exception among scripts. @app is
 * nullable. */
static gboolean
is_something_else (const SpwProcessSample *process, const SpwDesktopApp *app)
{
  if (process->name == NULL || spw_process_sample_is (process, "model"))
    return TRUE;
  if (spw_process_sample_is (process, "script"))
    return !g_str_equal (process->name, "java");

  return spw_name_is_compositor (process->name) || spw_name_serves_games (process->name) ||
         (app != NULL && app->is_for_other_use && !app->is_shortcut);
}

/* Whether the labelled @process is a game. */
gboolean
spw_game_marks_find (const SpwLabelFacts *facts,
                     SpwDesktopApps *apps,
                     const SpwProcessSample *process,
                     SpwGameEnvironment *environment)
{
  const SpwDesktopApp *app =
      process->app_id != NULL ? spw_desktop_apps_find (apps, process->app_id) : NULL;

  if (is_something_else (process, app))
    return FALSE;

  if ((app != NULL ? app->is_game : is_hosted_for_games (facts, apps)) ||
      is_in_steam_library (facts->arguments[0]) || has_marked_ancestor (facts->lineage))
    return TRUE;

  if (!environment->is_read)
    environment->is_marked = has_marked_environment (facts->procfs, process->pid);
  environment->is_read = TRUE;
  return environment->is_marked;
}
