/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <errno.h>
#include <glib/gi18n.h>

#include "cli/export/spw-read-out.h"
#include "cli/spw-cli.h"
#include "util/spw-limits.h"
#include "util/spw-sandbox.h"
#include "util/spw-text.h"

/* The first is the default. */
static const SpwCommand *const commands[] = {
  &spw_status_command,   &spw_watch_command,  &spw_serve_command,   &spw_free_command,
  &spw_fit_command,      &spw_run_command,    &spw_unload_command,  &spw_end_command,
  &spw_pause_command,    &spw_resume_command, &spw_history_command, &spw_metrics_command,
  &spw_topology_command, &spw_clocks_command, &spw_doctor_command,  &spw_capture_command,
  &spw_act_command,
};

static const SpwCommand *
find_command (const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    if (g_str_equal (commands[i]->name, name))
      return commands[i];

  return NULL;
}

/* Takes the command's name out of @args. It may stand behind options, but not as the value of one.
 */
static const SpwCommand *
take_command (GStrv args)
{
  static const char *const flags[] = { "--demo",     "--json",       "--ascii", "--once",
                                       "--force",    "--yes",        "--bytes", "--csv",
                                       "--dry-run",  "--all-logits", "--all",   "--pin",
                                       "--wait-all", "--test",       NULL };

  for (guint i = 1; args[i] != NULL && !g_str_equal (args[i], "--"); i++)
    {
      const SpwCommand *command = find_command (args[i]);
      const char *before = args[i - 1];

      if (command != NULL &&
          (before[0] != '-' || strchr (before, '=') != NULL || g_strv_contains (flags, before)))
        {
          g_free (args[i]);
          memmove (&args[i], &args[i + 1],
                   g_strv_length (&args[i + 1]) * sizeof *args + sizeof *args);
          return command;
        }
    }

  return NULL;
}

static char *
list_commands (void)
{
  GString *text = g_string_new (
      _ ("Shows how much GPU memory is free, who holds the rest, and whether it spills."));

  g_string_append_printf (text, "\n\n%s", _ ("Commands:"));
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    g_string_append_printf (text, "\n  %-10s %s", commands[i]->name, _ (commands[i]->summary));
  g_string_append_printf (text, "\n\n%s",
                          _ ("“spillwayctl COMMAND --help” lists a command’s own options."));

  return g_string_free (text, FALSE);
}

static GOptionContext *
create_context (SpwCli *cli, const SpwCommand *command, gboolean is_named)
{
  const GOptionEntry json_entries[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, &cli->json, N_ ("Print JSON"), NULL },
    G_OPTION_ENTRY_NULL,
  };
  const GOptionEntry entries[] = {
    { "ascii", 0, 0, G_OPTION_ARG_NONE, &cli->ascii, N_ ("Print ASCII characters only"), NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_autofree char *usage = g_strjoin (" ", command->name, command->parameters, NULL);
  g_autofree char *summary = is_named ? g_strdup (_ (command->summary)) : list_commands ();
  GOptionContext *context = g_option_context_new (is_named ? usage : _ ("[COMMAND]"));
  GOptionGroup *group = spw_options_create_group (&cli->options);

  if (command->has_json)
    g_option_group_add_entries (group, json_entries);
  if (command->has_format)
    g_option_group_add_entries (group, spw_read_out_entries);
  if (command->entries != NULL)
    g_option_group_add_entries (group, command->entries);
  g_option_group_add_entries (group, entries);

  g_option_context_set_main_group (context, group);
  g_option_context_set_strict_posix (context, command->runs_command);
  g_option_context_set_summary (context, summary);
  g_option_context_set_description (
      context,
      command->runs_command
          ? _ ("Exit status: the command’s own, or 124 for the floor or lack of room, 125 for bad usage or a failure, 126 if the command cannot be run, 127 if it is not found.")
          : _ ("Exit status: 0 done, 1 what was asked for does not hold, 2 bad usage, 3 failed."));

  return context;
}

static void
fail_usage (SpwCli *cli, const char *message)
{
  g_autofree char *shown = spw_text_clean (message, SPW_TEXT_MAX);

  spw_cli_fail (cli, SPW_EXIT_USAGE, "%s\n%s", shown, _ ("Try “spillwayctl --help”."));
}

/* Returns the command to run, unless @cli has finished. */
static const SpwCommand *
parse (SpwCli *cli, char **argv)
{
  g_auto (GStrv) args = g_strdupv (argv);
  const SpwCommand *named = take_command (args);
  const SpwCommand *command = named != NULL ? named : commands[0];
  g_autoptr (GOptionContext) context = create_context (cli, command, named != NULL);
  g_autoptr (GError) error = NULL;

  if (!g_option_context_parse_strv (context, &args, &error) ||
      !spw_options_read_environment (&cli->options, spw_program_get_environment (), &error))
    fail_usage (cli, error->message);
  else if (args[1] != NULL && command->parameters == NULL)
    {
      g_autofree char *message = g_strdup_printf (
          named != NULL ? _ ("Unexpected argument “%s”") : _ ("Unknown command “%s”"), args[1]);

      fail_usage (cli, message);
    }
  else if (cli->json && spw_read_out_is_wanted ())
    fail_usage (cli, _ ("Give only one of --json and --format"));
  else if (cli->options.version)
    {
      spw_cli_write (cli, "spillwayctl " VERSION "\n");
      spw_cli_finish (cli, SPW_EXIT_DONE);
    }

  cli->arguments = g_strdupv (args + (g_strcmp0 (args[1], "--") == 0 ? 2 : 1));

  return command;
}

/* The sandbox has none of the user's files or programs. Returns only if that fails. */
static void
move_to_host (SpwCli *cli, char **argv)
{
  g_autofree char *cwd = g_get_current_dir ();
  g_auto (GStrv) ctl = spw_sandbox_locate ("spillwayctl");
  g_auto (GStrv) command =
      spw_sandbox_wrap (cwd, (const char *const *) ctl, (const char *const *) argv + 1);

  execvp (command[0], command);
  spw_cli_fail (cli, SPW_EXIT_FAILED, "%s: %s", command[0], g_strerror (errno));
}

int
main (int argc, char **argv)
{
  g_auto (SpwCli) cli = { 0 };
  const SpwCommand *command;

  spw_program_init ();
  g_set_prgname ("spillwayctl");
  spw_cli_init (&cli);

  command = parse (&cli, argv);
  if (!cli.finished && spw_program_is_sandboxed () &&
      (command->needs_host || cli.options.replay != NULL || cli.options.sysroot != NULL))
    move_to_host (&cli, argv);
  if (!cli.finished)
    {
      spw_limits_fit_in (command->runs_command ? SPW_EXIT_RUN_FAILED : SPW_EXIT_FAILED);
      command->run (&cli);
    }

  return command->runs_command && cli.has_failed ? SPW_EXIT_RUN_FAILED : cli.status;
}
