/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-app-label.h"

#include "base/spw-text.h"
#include "snapshot/commands/spw-program-name.h"

/* A shorter word in an app's name says too little of a program that has it too. */
#define SHORTEST_WORD 4

/* "Firefox" for org.mozilla.Firefox, and for the Snap firefox_Firefox. Points into @id. */
static const char *
get_last_word (const char *id)
{
  const char *end = id + strlen (id);

  while (end > id && strchr ("._", end[-1]) == NULL)
    end--;

  return end;
}

/* Whether @test holds for @text and any of the names that @app's own program may go by. */
static gboolean
test_names (const SpwDesktopApp *app,
            const char *text,
            gboolean (*test) (const char *name, const char *text))
{
  const char *names[] = { app->command != NULL ? spw_path_get_base (app->command) : NULL,
                          app->window_class, get_last_word (app->id) };

  for (guint i = 0; text != NULL && i < G_N_ELEMENTS (names); i++)
    if (names[i] != NULL && *names[i] != '\0' && test (names[i], text))
      return TRUE;

  return FALSE;
}

static gboolean
begins (const char *name, const char *text)
{
  return g_ascii_strncasecmp (text, name, strlen (name)) == 0;
}

static gboolean
has_part (const char *whole, const char *separators, const char *part)
{
  g_auto (GStrv) parts = g_strsplit_set (whole, separators, -1);

  for (guint i = 0; parts[i] != NULL; i++)
    if (g_ascii_strcasecmp (parts[i], part) == 0)
      return TRUE;

  return FALSE;
}

static gboolean
has_word (const char *name, const char *word)
{
  return strlen (word) >= SHORTEST_WORD && has_part (name, "-_.", word);
}

static gboolean
names_a_folder_of (const char *name, const char *path)
{
  return has_part (path, "/", name);
}

/* The script that it runs, else its program; "" if it has no command line. */
static const char *
get_file (const char *const *arguments)
{
  const char *script = spw_arguments_find_script (arguments);

  if (script != NULL)
    return script;

  return arguments[0] != NULL ? arguments[0] : "";
}

/* Whether a process runs the very program that @app does. Its helpers can call themselves anything.
 */
static gboolean
is_own_program (const SpwDesktopApp *app, const char *name, const char *const *arguments)
{
  g_autofree char *file = spw_name_unwrap (spw_path_get_base (get_file (arguments)));

  return test_names (app, name, begins) || test_names (app, file, begins);
}

static gboolean
is_system_file (const char *path)
{
  return g_regex_match_simple ("^/(app|bin|lib|lib64|snap|nix/store|usr(?!/games))/", path,
                               G_REGEX_RAW, 0);
}

/* Whether @file is in the folder of @app's command, and that is not one that all programs share. */
static gboolean
is_beside_command (const SpwDesktopApp *app, const char *file)
{
  gsize length = app->command != NULL ? spw_path_get_base (app->command) - app->command : 0;

  return length > 1 && strncmp (file, app->command, length) == 0 &&
         !g_regex_match_simple (
             "(/(s?bin|games|app(lication|image)?s|downloads|opt)|^/home/[^/]*)/[^/]*$",
             app->command, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* An app's command is often a script that replaces itself with the real program: google-chrome
 * runs chrome, and libreoffice runs /usr/lib/libreoffice/program/soffice.bin. */
static gboolean
is_behind_command (const SpwDesktopApp *app, const char *name, const char *const *arguments)
{
  const char *file = get_file (arguments);

  return is_own_program (app, name, arguments) || test_names (app, name, has_word) ||
         test_names (app, file, names_a_folder_of) || is_beside_command (app, file);
}

/* Whether the process, or one that it descends from, is the program that @app was started as. */
static gboolean
descends_from_app (const SpwDesktopApp *app,
                   const SpwLabelFacts *facts,
                   const SpwCgroup *cgroup,
                   const SpwProcessSample *process)
{
  const SpwRelative *ancestor;

  if (process->pid == cgroup->first_pid || is_behind_command (app, process->name, facts->arguments))
    return TRUE;

  for (guint i = 1; (ancestor = spw_lineage_get_ancestor (facts->lineage, i)) != NULL; i++)
    if (ancestor->pid == cgroup->first_pid ||
        is_behind_command (app, ancestor->name, (const char *const *) ancestor->arguments))
      return TRUE;

  return FALSE;
}

static gboolean
is_foreign_file (const SpwDesktopApp *app, const char *file)
{
  return file != NULL && strchr (file, '/') != NULL && !is_system_file (file) &&
         !is_beside_command (app, file);
}

/* Whether it is something that @app has opened, as a launcher does a game, and no part of the app.
 * A launcher may download the game's interpreter too. */
static gboolean
is_guest (const SpwDesktopApp *app, const SpwLabelFacts *facts, const char *name)
{
  if (app->starts_others || spw_name_is_windows_program (name))
    return TRUE;

  return app->is_for_games && (is_foreign_file (app, get_file (facts->arguments)) ||
                               is_foreign_file (app, facts->arguments[0]));
}

/* The app of the nearest ancestor that has an entry of its own and comes before @host's program,
 * such as a browser that a launcher has started. Nullable. */
static const SpwDesktopApp *
find_app_between (const SpwDesktopApp *host, const SpwLabelFacts *facts, SpwDesktopApps *apps)
{
  const SpwRelative *ancestor;
  const SpwDesktopApp *nearest = NULL;

  for (guint i = 1; (ancestor = spw_lineage_get_ancestor (facts->lineage, i)) != NULL; i++)
    {
      if (is_behind_command (host, ancestor->name, (const char *const *) ancestor->arguments))
        return nearest;
      if (nearest == NULL)
        nearest = spw_desktop_apps_find_by_program (apps, ancestor->name);
    }

  return NULL;
}

/* For a process in the control group of @app that is not the app's very program. */
static gboolean
is_helper (const SpwDesktopApp *app,
           const SpwLabelFacts *facts,
           const SpwCgroup *cgroup,
           const SpwProcessSample *process)
{
  if (facts->is_in_terminal && !cgroup->is_sandboxed)
    return FALSE;
  if (app->is_shortcut && !app->starts_others)
    return TRUE;
  if (is_guest (app, facts, process->name))
    return FALSE;

  return cgroup->is_sandboxed || app->command == NULL ||
         descends_from_app (app, facts, cgroup, process);
}

static gboolean
label_as_app (SpwProcessSample *process, const SpwDesktopApp *app)
{
  if (app == NULL)
    return FALSE;

  spw_process_sample_set_label (process, "app", app->name);
  process->app_id = spw_text_clean (app->id, SPW_LABEL_MAX);
  process->icon = g_strdup (app->icon);
  return TRUE;
}

/* Another user's Flatpak has no desktop file that we could read. */
static gboolean
label_by_id (SpwProcessSample *process, char *id)
{
  const char *word = get_last_word (id);

  return label_as_app (process,
                       &(SpwDesktopApp){ id, *word != '\0' ? (char *) word : process->name, id });
}

/* Labels @process, which has its name, and returns TRUE if it is part of an app. */
gboolean
spw_app_label_apply (const SpwLabelFacts *facts,
                     const SpwCgroup *cgroup,
                     SpwDesktopApps *apps,
                     SpwProcessSample *process)
{
  const SpwDesktopApp *own, *host = NULL;

  spw_desktop_apps_refresh (apps);
  own = spw_desktop_apps_find_by_program (apps, process->name);
  if (cgroup->app_id != NULL)
    host = spw_desktop_apps_find (apps, cgroup->app_id);

  if (host != NULL && is_own_program (host, process->name, facts->arguments))
    return label_as_app (process, host);

  if (host != NULL && own == NULL && !cgroup->is_sandboxed && !facts->is_in_terminal)
    {
      const SpwDesktopApp *between = find_app_between (host, facts, apps);

      if (between != NULL && !is_guest (between, facts, process->name))
        return label_as_app (process, between);
    }

  /* A program with an entry of its own is that app, whoever started it. In a sandbox it is the
   * sandbox's own copy. */
  if (host != NULL && (own == NULL || cgroup->is_sandboxed) &&
      is_helper (host, facts, cgroup, process))
    return label_as_app (process, host);

  if (host == NULL && cgroup->app_id != NULL && cgroup->is_sandboxed && !facts->is_in_terminal &&
      !spw_name_is_windows_program (process->name))
    return label_by_id (process, cgroup->app_id);

  return label_as_app (process, own);
}
