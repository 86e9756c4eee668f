/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/spw-commands.h"

#include <glib/gi18n.h>

#include "cli/export/spw-read-out.h"

/* In the order of --help. The first is the default. */
static const struct
{
  const SpwCommand *command;
  const char *heading; /* of the group that begins here; nullable */
} commands[] = {
  { &spw_status_command, N_ ("See what is going on:") },
  { &spw_watch_command },
  { &spw_free_command },
  { &spw_fit_command, N_ ("Before you start something:") },
  { &spw_run_command },
  { &spw_unload_command, N_ ("Make room:") },
  { &spw_pause_command },
  { &spw_resume_command },
  { &spw_end_command },
  { &spw_history_command, N_ ("Look back:") },
  { &spw_jobs_command },
  { &spw_serve_command, N_ ("Watch unattended:") },
  { &spw_metrics_command },
  { &spw_doctor_command, N_ ("Check and tune the machine:") },
  { &spw_clocks_command },
  { &spw_topology_command },
  { &spw_capture_command },
};

static const SpwCommand *
find_command (const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    if (g_str_equal (commands[i].command->name, name))
      return commands[i].command;

  return NULL;
}

const SpwCommand *
spw_commands_get_default (void)
{
  return commands[0].command;
}

/* @entries is nullable. */
static gboolean
has_option_with_value (const GOptionEntry *entries, const char *long_name)
{
  for (; entries != NULL && entries->long_name != NULL; entries++)
    if (g_str_equal (entries->long_name, long_name))
      return entries->arg != G_OPTION_ARG_NONE && !(entries->flags & G_OPTION_FLAG_NO_ARG);

  return FALSE;
}

/* Whether @word is an option of any command that takes the next word as its value. */
static gboolean
takes_value (const char *word)
{
  SpwOptions unused = { NULL };
  g_autoptr (GArray) shared = spw_options_list_entries (&unused, SPW_OPTIONS_NONE);

  if (!g_str_has_prefix (word, "--"))
    return FALSE;

  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    if (has_option_with_value (commands[i].command->entries, word + 2))
      return TRUE;

  return has_option_with_value ((GOptionEntry *) shared->data, word + 2) ||
         has_option_with_value (spw_read_out_entries, word + 2);
}

/* Takes the command's name out of @args, where it may stand behind options, and turns a "help"
 * before it into that option. Returns NULL if none is named. */
const SpwCommand *
spw_commands_take (GStrv args)
{
  for (guint i = 1; args[i] != NULL && !g_str_equal (args[i], "--"); i++)
    {
      const SpwCommand *command = find_command (args[i]);

      if (command != NULL)
        {
          g_free (args[i]);
          memmove (&args[i], &args[i + 1], (g_strv_length (&args[i + 1]) + 1) * sizeof *args);
          return command;
        }

      if (g_str_equal (args[i], "help"))
        {
          g_free (args[i]);
          args[i] = g_strdup ("--help");
        }
      else if (takes_value (args[i]) && args[i + 1] != NULL)
        i++;
    }

  return NULL;
}

/* Whether up to @n_slips added, dropped, changed or swapped letters turn @a into @b. */
static gboolean
is_similar (const char *a, const char *b, guint n_slips)
{
  for (; *a != '\0' && g_ascii_tolower (*a) == *b; a++)
    b++;

  if (*a == '\0' || *b == '\0')
    return strlen (a) + strlen (b) <= n_slips;
  if (n_slips == 0)
    return FALSE;

  return is_similar (a + 1, b, n_slips - 1) || is_similar (a, b + 1, n_slips - 1) ||
         is_similar (a + 1, b + 1, n_slips - 1) ||
         (a[0] == b[1] && a[1] == b[0] && is_similar (a + 2, b + 2, n_slips - 1));
}

/* The command that was probably meant by @word, or NULL. */
const SpwCommand *
spw_commands_guess (const char *word)
{
  guint most_slips = strlen (word) > 4 ? 2 : 1;

  /* “check” and “checkup” are natural guesses, and no slips. */
  if (g_ascii_strncasecmp (word, "check", strlen ("check")) == 0)
    return &spw_doctor_command;

  for (guint n_slips = 0; n_slips <= most_slips; n_slips++)
    for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
      if (is_similar (word, commands[i].command->name, n_slips) ||
          (strlen (word) >= 3 && g_str_has_prefix (commands[i].command->name, word)))
        return commands[i].command;

  return NULL;
}

/* The summary for --help. */
char *
spw_commands_describe (void)
{
  GString *text = g_string_new (
      _ ("Shows how much GPU memory is free, who holds the rest, and whether it spills."));

  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      const SpwCommand *command = commands[i].command;

      if (commands[i].heading != NULL)
        g_string_append_printf (text, "\n\n%s", _ (commands[i].heading));
      g_string_append_printf (text, "\n  %-10s %s", command->name, _ (command->summary));
    }
  g_string_append_printf (text, "\n\n%s",
                          _ ("“spillwayctl COMMAND --help” lists a command’s options."));

  return g_string_free (text, FALSE);
}
