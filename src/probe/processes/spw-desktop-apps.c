/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-desktop-apps.h"

#include <sys/stat.h>

#include "base/spw-text.h"
#include "probe/spw-file.h"
#include "snapshot/commands/spw-program-name.h"
#include "snapshot/spw-apps.h"

#define RECHECK_AFTER_US (30 * G_TIME_SPAN_SECOND)

struct _SpwDesktopApps
{
  GStrv dirs;
  GHashTable *by_id; /* owns the apps */
  GHashTable *by_program;
  gint64 stamp; /* moves when a folder changes */
  gint64 checked_us;
};

static void
app_free (gpointer data)
{
  SpwDesktopApp *app = data;

  g_free (app->id);
  g_free (app->name);
  g_free (app->icon);
  g_free (app->command);
  g_free (app->program);
  g_free (app->window_class);
  g_free (app);
}

static void
add_dir (GStrvBuilder *dirs, const char *base, const char *below)
{
  g_autofree char *dir = g_build_filename (base, below, "applications", NULL);

  g_strv_builder_add (dirs, dir);
}

/* Nothing is read before the first refresh. */
SpwDesktopApps *
spw_desktop_apps_new (void)
{
  SpwDesktopApps *self = g_new0 (SpwDesktopApps, 1);
  g_autoptr (GStrvBuilder) dirs = g_strv_builder_new ();

  add_dir (dirs, g_get_user_data_dir (), "");
  for (const char *const *dir = g_get_system_data_dirs (); *dir != NULL; dir++)
    add_dir (dirs, *dir, "");

  /* Only a desktop session has these in its environment. */
  add_dir (dirs, g_get_user_data_dir (), "flatpak/exports/share");
  add_dir (dirs, "/var/lib", "flatpak/exports/share");
  add_dir (dirs, "/var/lib", "snapd/desktop");

  self->dirs = g_strv_builder_end (dirs);
  self->by_id = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, app_free);
  self->by_program = g_hash_table_new (g_str_hash, g_str_equal);
  return self;
}

void
spw_desktop_apps_free (SpwDesktopApps *self)
{
  g_strfreev (self->dirs);
  g_hash_table_unref (self->by_program);
  g_hash_table_unref (self->by_id);
  g_free (self);
}

/* The words of its command line; NULL if it has none. */
static GStrv
read_words (GKeyFile *file)
{
  g_autofree char *line = g_key_file_get_string (file, G_KEY_FILE_DESKTOP_GROUP, "Exec", NULL);
  GStrv words = NULL;

  if (line != NULL)
    g_shell_parse_argv (line, NULL, &words, NULL);

  return words;
}

/* Whether @name only runs what its arguments name. */
static gboolean
is_runner (const char *name)
{
  static const char *const runners[] = { "env", "flatpak", "snap", "wine", "electron", NULL };

  return g_strv_contains (runners, name) || spw_name_is_interpreter (name);
}

/* Looks past env, shells and interpreters. NULL where the words do not tell. */
static char *
find_command (const char *const *words)
{
  if (g_str_equal (spw_path_get_base (words[0]), "flatpak"))
    return g_strdup (spw_arguments_get_option (words, "--command"));

  for (guint i = 0; words[i] != NULL; i++)
    {
      gboolean is_line = i > 0 && g_str_equal (words[i - 1], "-c");

      if (is_line)
        return g_strndup (words[i], strcspn (words[i], " ;"));
      if (words[i][0] != '-' && strchr (words[i], '=') == NULL &&
          !is_runner (spw_path_get_base (words[i])))
        return g_strdup (words[i]);
    }

  return NULL;
}

static gboolean
is_shortcut (const char *const *words)
{
  for (guint i = 0; words[i] != NULL; i++)
    if (g_uri_peek_scheme (words[i]) != NULL || spw_name_is_windows_program (words[i]) ||
        g_str_equal (spw_path_get_base (words[i]), "wine"))
      return TRUE;

  return FALSE;
}

/* NULL where the entry does not stand for the program as such: a script's, a web app's, a game's
 * in a launcher. */
static char *
find_program (const char *const *words, const char *id)
{
  g_autofree char *folded_id = g_ascii_strdown (id, -1);
  const char *program = spw_path_get_base (words[0]);

  if (is_runner (program) ||
      (words[1] != NULL && words[1][0] != '%' && !g_str_has_suffix (folded_id, program)))
    return NULL;

  return g_strdup (program);
}

static gboolean
has_category (GKeyFile *file, const char *category)
{
  g_auto (GStrv) categories =
      g_key_file_get_string_list (file, G_KEY_FILE_DESKTOP_GROUP, "Categories", NULL, NULL);

  return categories != NULL && g_strv_contains ((const char *const *) categories, category);
}

static gboolean
starts_others (GKeyFile *file, const char *id)
{
  static const char *const launchers[] = { "steam",
                                           "steam_steam",
                                           "com.valvesoftware.Steam",
                                           "net.lutris.Lutris",
                                           "heroic",
                                           "com.heroicgameslauncher.hgl",
                                           "com.usebottles.bottles",
                                           "io.itch.itch",
                                           NULL };

  return has_category (file, "TerminalEmulator") || has_category (file, "IDE") ||
         has_category (file, "FileManager") || g_strv_contains (launchers, id) ||
         (has_category (file, "Game") && spw_name_serves_games (id));
}

static void
read_behaviour (SpwDesktopApp *app, GKeyFile *file)
{
  gboolean needs_terminal =
      g_key_file_get_boolean (file, G_KEY_FILE_DESKTOP_GROUP, "Terminal", NULL);
  g_auto (GStrv) words = read_words (file);

  app->window_class =
      g_key_file_get_string (file, G_KEY_FILE_DESKTOP_GROUP, "StartupWMClass", NULL);
  app->starts_others = needs_terminal || starts_others (file, app->id);
  app->is_for_games = has_category (file, "Game");
  app->is_for_other_use =
      !app->is_for_games && g_key_file_has_key (file, G_KEY_FILE_DESKTOP_GROUP, "Categories", NULL);
  app->is_game = app->is_for_games && !app->starts_others &&
                 !has_category (file, "PackageManager") && !has_category (file, "Utility");
  if (words == NULL)
    return;

  app->command = find_command ((const char *const *) words);
  app->program = needs_terminal ? NULL : find_program ((const char *const *) words, app->id);
  app->is_shortcut = app->program == NULL && is_shortcut ((const char *const *) words);
}

static void
read_app (SpwDesktopApps *self, const char *dir, const char *file_name)
{
  g_autofree char *path = g_build_filename (dir, file_name, NULL);
  g_autofree char *id = g_strndup (file_name, strlen (file_name) - strlen (".desktop"));
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autofree char *name = NULL;
  g_autofree char *icon = NULL;
  const SpwDesktopApp *rival;
  SpwDesktopApp *app;

  if (g_hash_table_contains (self->by_id, id) || !g_file_test (path, G_FILE_TEST_IS_REGULAR) ||
      !g_key_file_load_from_file (file, path, G_KEY_FILE_NONE, NULL))
    return;

  name = g_key_file_get_locale_string (file, G_KEY_FILE_DESKTOP_GROUP, "Name", NULL, NULL);
  icon = g_key_file_get_string (file, G_KEY_FILE_DESKTOP_GROUP, "Icon", NULL);
  if (name == NULL || *name == '\0')
    return;

  app = g_new (SpwDesktopApp, 1);
  *app = (SpwDesktopApp){ g_strdup (id), g_steal_pointer (&name),
                          spw_text_clean (icon, SPW_TEXT_MAX) };
  read_behaviour (app, file);
  g_hash_table_insert (self->by_id, app->id, app);

  /* Of "code" and "code-url-handler", the shorter is the app itself. */
  rival = app->program != NULL ? g_hash_table_lookup (self->by_program, app->program) : NULL;
  if (app->program != NULL && (rival == NULL || strlen (id) < strlen (rival->id)))
    g_hash_table_replace (self->by_program, app->program, app);
}

static gint64
read_stamp (SpwDesktopApps *self)
{
  gint64 stamp = 1;
  struct stat status;

  for (guint i = 0; self->dirs[i] != NULL; i++)
    if (stat (self->dirs[i], &status) == 0)
      stamp += status.st_mtim.tv_sec + status.st_mtim.tv_nsec;

  return stamp;
}

/* Reads the apps again if a folder has changed, which it checks only now and then. */
void
spw_desktop_apps_refresh (SpwDesktopApps *self)
{
  gint64 before = self->stamp;

  if (before != 0 && g_get_monotonic_time () - self->checked_us < RECHECK_AFTER_US)
    return;

  self->checked_us = g_get_monotonic_time ();
  self->stamp = read_stamp (self);
  if (self->stamp == before)
    return;

  g_hash_table_remove_all (self->by_program);
  g_hash_table_remove_all (self->by_id);
  for (guint i = 0; self->dirs[i] != NULL; i++)
    {
      g_auto (GStrv) names = spw_file_list (self->dirs[i], "");

      for (guint j = 0; names[j] != NULL; j++)
        if (g_str_has_suffix (names[j], ".desktop"))
          read_app (self, self->dirs[i], names[j]);
    }
}

/* What this and the next return is nullable, and valid until the next refresh. */
const SpwDesktopApp *
spw_desktop_apps_find (SpwDesktopApps *self, const char *id)
{
  return g_hash_table_lookup (self->by_id, id);
}

const SpwDesktopApp *
spw_desktop_apps_find_by_program (SpwDesktopApps *self, const char *program)
{
  return g_hash_table_lookup (self->by_program, program);
}
