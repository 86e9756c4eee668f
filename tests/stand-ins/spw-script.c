/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "spw-script.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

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

static char *
get_ledger_path (void)
{
  return g_strconcat (g_getenv ("STAND_IN_SCRIPT"), ".held", NULL);
}

/* Tells the stand-ins in other processes that this one holds @size bytes. */
void
script_hold (guint64 size)
{
  g_autofree char *path = get_ledger_path ();
  g_autofree char *text = g_strdup_printf ("%d %" G_GUINT64_FORMAT, getpid (), size);

  g_file_set_contents (path, text, -1, NULL);
}

/* What the last process to hold anything holds. That goes with it, unless the script has a leak. */
guint64
script_get_held (unsigned *pid)
{
  g_autofree char *path = get_ledger_path ();
  g_autofree char *text = NULL;
  char *rest;

  if (!g_file_get_contents (path, &text, NULL, NULL))
    return 0;

  *pid = g_ascii_strtoull (text, &rest, 10);
  return kill ((pid_t) *pid, 0) == 0 || script_has ("lies", "leak")
             ? g_ascii_strtoull (rest, NULL, 10)
             : 0;
}
