/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "settings/spw-autostart-file.h"

#include <errno.h>
#include <glib/gstdio.h>

#include "base/platform/spw-program.h"

static char *
get_file_path (void)
{
  return g_build_filename (g_get_user_config_dir (), "autostart", APP_ID ".desktop", NULL);
}

/* Desktops' own tools remove the file, or mark it. */
gboolean
spw_autostart_file_is_enabled (void)
{
  g_autofree char *path = get_file_path ();
  g_autoptr (GKeyFile) file = g_key_file_new ();

  return g_key_file_load_from_file (file, path, G_KEY_FILE_NONE, NULL) &&
         !g_key_file_get_boolean (file, G_KEY_FILE_DESKTOP_GROUP, G_KEY_FILE_DESKTOP_KEY_HIDDEN,
                                  NULL);
}

/* A desktop file has its own rules for quoting. */
static char *
format_exec (void)
{
  g_autofree char *program = spw_program_get_sibling ("spillway");
  GString *exec = g_string_new ("\"");

  for (const char *p = program; *p != '\0'; p++)
    {
      if (strchr ("\"`$\\%", *p) != NULL)
        g_string_append_c (exec, *p == '%' ? '%' : '\\');
      g_string_append_c (exec, *p);
    }
  g_string_append (exec, "\" --background");

  return g_string_free (exec, FALSE);
}

gboolean
spw_autostart_file_set_enabled (gboolean starts, GError **error)
{
  g_autofree char *path = get_file_path ();
  g_autofree char *dir = g_path_get_dirname (path);
  g_autofree char *exec = format_exec ();
  g_autoptr (GKeyFile) file = g_key_file_new ();

  if (starts ? g_mkdir_with_parents (dir, 0700) != 0 : g_unlink (path) != 0 && errno != ENOENT)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "%s: %s", dir, g_strerror (errno));
      return FALSE;
    }

  g_key_file_set_string (file, G_KEY_FILE_DESKTOP_GROUP, G_KEY_FILE_DESKTOP_KEY_TYPE,
                         "Application");
  g_key_file_set_string (file, G_KEY_FILE_DESKTOP_GROUP, G_KEY_FILE_DESKTOP_KEY_NAME, "Spillway");
  g_key_file_set_string (file, G_KEY_FILE_DESKTOP_GROUP, G_KEY_FILE_DESKTOP_KEY_ICON, APP_ID);
  g_key_file_set_string (file, G_KEY_FILE_DESKTOP_GROUP, G_KEY_FILE_DESKTOP_KEY_EXEC, exec);

  return !starts || g_key_file_save_to_file (file, path, error);
}
