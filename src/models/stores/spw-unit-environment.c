/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/stores/spw-unit-environment.h"

#include <glib/gi18n.h>

#include "probe/spw-file.h"

/* The strongest first. */
static const char *const folders[] = { "etc/systemd/system", "run/systemd/system",
                                       "usr/local/lib/systemd/system", "usr/lib/systemd/system",
                                       "lib/systemd/system" };

typedef struct
{
  SpwSearch *search;
  GStrv variables; /* of Environment= */
  GStrv files;     /* of EnvironmentFile=, which override those; nullable */
} Unit;

/* The lines of @path that are no comments. One that ends in a backslash goes on in the next. */
static GStrv
read_lines (SpwSearch *search, const char *path)
{
  g_autoptr (GRegex) comment =
      g_regex_new ("^\xef\xbb\xbf|\r|^[ \t]*[#;].*\n",
                   G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_LF, 0, NULL);
  g_autoptr (GError) error = NULL;
  g_autofree char *text = spw_read_small_file (path, &error);
  g_autofree char *plain =
      g_regex_replace_literal (comment, text != NULL ? text : "", -1, 0, "", 0, NULL);
  g_autoptr (GString) joined = g_string_new (plain);
  g_autofree char *complaint = NULL;

  if (error != NULL && g_file_test (path, G_FILE_TEST_IS_REGULAR))
    complaint =
        /* Translators: %s is a path and what is wrong with it */
        g_strdup_printf (_ ("Some of a server’s settings are passed over. %s"), error->message);
  if (complaint != NULL)
    spw_search_complain (search, complaint);

  g_string_replace (joined, "\\\n", " ", 0);
  return g_strsplit (joined->str, "\n", -1);
}

/* An empty value takes back the earlier ones. */
static void
apply_setting (Unit *self, const char *key, const char *value)
{
  g_auto (GStrv) words = NULL;

  if (g_str_equal (key, "EnvironmentFile") && *value == '\0')
    g_clear_pointer (&self->files, g_strfreev);
  else if (g_str_equal (key, "EnvironmentFile"))
    spw_words_add (&self->files, value + (*value == '-'));
  else if (g_str_equal (key, "Environment") && *value == '\0')
    g_clear_pointer (&self->variables, g_strfreev);
  else if (g_str_equal (key, "Environment"))
    g_shell_parse_argv (value, NULL, &words, NULL);

  for (guint i = 0; words != NULL && words[i] != NULL; i++)
    self->variables = spw_variables_assign (self->variables, words[i]);
}

static void
read_unit_file (Unit *self, const char *path)
{
  g_auto (GStrv) lines = read_lines (self->search, path);
  gboolean is_service = FALSE;

  for (guint i = 0; lines[i] != NULL; i++)
    {
      g_auto (GStrv) pair = g_strsplit (g_strstrip (lines[i]), "=", 2);

      if (*lines[i] == '[')
        is_service = g_str_equal (lines[i], "[Service]");
      else if (is_service && pair[0] != NULL && pair[1] != NULL)
        apply_setting (self, g_strstrip (pair[0]), g_strstrip (pair[1]));
    }
}

static void
read_environment_file (Unit *self, const char *name)
{
  g_autofree char *path = spw_file_path (self->search->query->sysroot, name + strspn (name, "/"));
  g_auto (GStrv) lines = read_lines (self->search, path);

  for (guint i = 0; lines[i] != NULL; i++)
    {
      g_auto (GStrv) pair = g_strsplit (lines[i], "=", 2);
      g_autofree char *value =
          pair[0] != NULL && pair[1] != NULL ? g_shell_unquote (g_strstrip (pair[1]), NULL) : NULL;

      if (value != NULL)
        self->variables = g_environ_setenv (self->variables, g_strstrip (pair[0]), value, TRUE);
    }
}

static gboolean
read_drop_in (gpointer name, gpointer path, gpointer self)
{
  read_unit_file (self, path);
  return FALSE;
}

/* Adds the drop-ins of the unit file @path that no stronger folder has by the same name. */
static void
find_drop_ins (GTree *drop_ins, const char *path)
{
  g_autofree char *folder = g_strconcat (path, ".d", NULL);
  g_auto (GStrv) names = spw_file_list (folder, "");

  for (guint i = 0; names[i] != NULL; i++)
    if (g_str_has_suffix (names[i], ".conf") && g_tree_lookup (drop_ins, names[i]) == NULL)
      g_tree_insert (drop_ins, g_strdup (names[i]), g_build_filename (folder, names[i], NULL));
}

static int
compare_names (gconstpointer a, gconstpointer b, gpointer data)
{
  return strcmp (a, b);
}

/* Returns the variables of the unit @name as NAME=VALUE, or NULL if there is no such unit. */
GStrv
spw_search_read_unit (SpwSearch *self, const char *name)
{
  g_autoptr (GTree) drop_ins = g_tree_new_full (compare_names, NULL, g_free, g_free);
  Unit unit = { .search = self };
  gboolean is_found = FALSE;

  for (guint i = 0; i < G_N_ELEMENTS (folders); i++)
    {
      g_autofree char *folder = spw_file_path (self->query->sysroot, folders[i]);
      g_autofree char *path = g_build_filename (folder, name, NULL);
      gboolean is_first = !is_found && g_file_test (path, G_FILE_TEST_EXISTS);

      if (is_first)
        read_unit_file (&unit, path);
      is_found |= is_first;
      find_drop_ins (drop_ins, path);
    }

  g_tree_foreach (drop_ins, read_drop_in, &unit);
  for (guint i = 0; unit.files != NULL && unit.files[i] != NULL; i++)
    read_environment_file (&unit, unit.files[i]);
  g_strfreev (unit.files);

  if (is_found)
    spw_words_add (&unit.variables, NULL);
  return unit.variables;
}
