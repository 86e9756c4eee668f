/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "spw-script.h"

#include <stdio.h>

static char *
look_up (const char *group, const char *key)
{
  g_autoptr (GKeyFile) script = g_key_file_new ();

  g_key_file_load_from_file (script, g_getenv ("STAND_IN_SCRIPT"), G_KEY_FILE_NONE, NULL);

  return g_key_file_get_value (script, group, key, NULL);
}

static GStrv
look_up_list (const char *group, const char *key)
{
  g_autofree char *value = look_up (group, key);

  return g_strsplit (value != NULL ? value : "", " ", -1);
}

/* Logs the call, and returns the code that the key "fail.@function" gives it, or 0. It blocks
 * for as long as there is a key "hang.@function", and takes the group's "call_ms". */
int
script_call (const char *group, const char *function, const char *arguments)
{
  g_autofree char *path = g_strconcat (g_getenv ("STAND_IN_SCRIPT"), ".log", NULL);
  g_autofree char *key = g_strconcat ("fail.", function, NULL);
  g_autofree char *hang_key = g_strconcat ("hang.", function, NULL);
  FILE *log = fopen (path, "ae");

  fprintf (log, "%" G_GINT64_FORMAT " %s %s %s\n", g_get_monotonic_time (), group, function,
           arguments);
  fclose (log);
  while (script_has (group, hang_key))
    g_usleep (20 * G_TIME_SPAN_MILLISECOND);
  g_usleep (script_get (group, "call_ms", 0) * G_TIME_SPAN_MILLISECOND);

  return (int) script_get (group, script_has (group, key) ? key : "fail", 0);
}

gboolean
script_has (const char *group, const char *key)
{
  return script_count (group, key) > 0;
}

/* The number at @index of a list; 0 if there is none. */
guint64
script_get (const char *group, const char *key, guint index)
{
  g_auto (GStrv) items = look_up_list (group, key);

  return index < g_strv_length (items) ? g_ascii_strtoull (items[index], NULL, 0) : 0;
}

guint
script_count (const char *group, const char *key)
{
  g_auto (GStrv) items = look_up_list (group, key);

  return g_strv_length (items);
}

void
script_get_text (const char *group, const char *key, char *buffer, gsize size)
{
  g_autofree char *value = look_up (group, key);

  g_strlcpy (buffer, value != NULL ? value : "", size);
}
