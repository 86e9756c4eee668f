/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/spw-dispatch.h"

#include <errno.h>
#include <glib/gi18n.h>

#include "base/platform/spw-sandbox.h"
#include "base/spw-text.h"
#include "cli/export/spw-read-out.h"
#include "cli/spw-commands.h"
#include "probe/spw-masks.h"

/* The help that names no command lists only how to choose what is read. */
#define OVERVIEW_OPTIONS (SPW_OPTIONS_CONNECT | SPW_OPTIONS_REPLAY | SPW_OPTIONS_VERSION)

/* @entries is nullable. */
static void
append_entries (GArray *all, const GOptionEntry *entries, gboolean is_listed)
{
  for (; entries != NULL && entries->long_name != NULL; entries++)
    {
      GOptionEntry entry = *entries;

      if (!is_listed)
        entry.flags |= G_OPTION_FLAG_HIDDEN;
      g_array_append_val (all, entry);
    }
}

/* The command's own options come first. */
static GOptionGroup *
create_group (SpwCli *cli, const SpwCommand *command, gboolean is_named)
{
  const GOptionEntry json_entries[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, &cli->json, N_ ("Print JSON"), NULL },
    G_OPTION_ENTRY_NULL,
  };
  const GOptionEntry snapshot_entries[] = {
    { "full-commands", 0, 0, G_OPTION_ARG_NONE, &cli->full_commands,
      N_ ("Put whole command lines and folders into the JSON"), NULL },
    G_OPTION_ENTRY_NULL,
  };
  const GOptionEntry text_entries[] = {
    { "ascii", 0, 0, G_OPTION_ARG_NONE, &cli->ascii, N_ ("Print ASCII characters only"), NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GArray) shared = spw_options_list_entries (
      &cli->options, is_named ? command->shared_options : OVERVIEW_OPTIONS);
  g_autoptr (GArray) all = g_array_new (TRUE, TRUE, sizeof (GOptionEntry));

  append_entries (all, command->entries, is_named);
  if (command->has_format)
    append_entries (all, spw_read_out_entries, is_named);
  if (command->has_json)
    append_entries (all, json_entries, is_named);
  if (command->prints_snapshots)
    append_entries (all, snapshot_entries, is_named);

  /* A command without JSON prints no report for --ascii to change, only messages. */
  append_entries (all, text_entries, is_named && command->has_json);
  g_array_append_vals (all, shared->data, shared->len);

  return spw_options_create_group_for (&cli->options, all);
}

static GOptionContext *
create_context (SpwCli *cli, const SpwCommand *command, gboolean is_named)
{
  g_autofree char *usage = g_strjoin (" ", command->name, command->parameters, NULL);
  g_autofree char *summary = is_named ? g_strdup (_ (command->summary)) : spw_commands_describe ();
  GOptionContext *context = g_option_context_new (is_named ? usage : _ ("[COMMAND]"));

  g_option_context_set_main_group (context, create_group (cli, command, is_named));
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

static void
fail_usage_for_word (SpwCli *cli, const char *word, gboolean has_command)
{
  const SpwCommand *guess = spw_commands_guess (word);
  g_autofree char *message = NULL;

  if (has_command)
    message = g_strdup_printf (_ ("Unexpected argument “%s”"), word);
  else if (guess != NULL)
    /* Translators: what the user wrote, and a command */
    message = g_strdup_printf (_ ("Unknown command “%s”. Did you mean “%s”?"), word, guess->name);
  else
    message = g_strdup_printf (_ ("Unknown command “%s”"), word);

  fail_usage (cli, message);
}

static void
check_several_hosts (SpwCli *cli, const SpwCommand *command)
{
  g_autofree char *message =
      /* Translators: %s is a command, such as “history” */
      g_strdup_printf (_ ("“%s” works on one machine, so give only one --connect"), command->name);

  if (!command->takes_hosts)
    fail_usage (cli, message);
  else if (spw_read_out_is_wanted ())
    fail_usage (cli, _ ("--format tells of one machine, so give only one --connect with it"));
}

/* Returns the command to run, unless @cli has finished. */
static const SpwCommand *
parse (SpwCli *cli, char **argv)
{
  g_auto (GStrv) args = g_strdupv (argv);
  const SpwCommand *named = spw_commands_take (args);
  const SpwCommand *command = named != NULL ? named : spw_commands_get_default ();
  g_autoptr (GOptionContext) context = create_context (cli, command, named != NULL);
  g_autoptr (GError) error = NULL;

  if (!g_option_context_parse_strv (context, &args, &error) ||
      !spw_options_read_environment (&cli->options, spw_program_get_environment (), &error))
    fail_usage (cli, error->message);
  else if (args[1] != NULL && command->parameters == NULL)
    fail_usage_for_word (cli, args[1], named != NULL);
  else if (cli->json && spw_read_out_is_wanted ())
    fail_usage (cli, _ ("Give only one of --json and --format"));
  else if (cli->options.version)
    {
      spw_cli_write (cli, "spillwayctl " VERSION "\n");
      spw_cli_finish (cli, SPW_EXIT_DONE);
    }
  else if (spw_options_has_several_hosts (&cli->options))
    check_several_hosts (cli, command);

  cli->arguments = g_strdupv (args + (g_strcmp0 (args[1], "--") == 0 ? 2 : 1));

  return command;
}

/* The words that start us on the host, which does not inherit the variables that hide GPUs. */
static GStrv
locate_with_masks (void)
{
  const char *const *variables = spw_program_get_environment ();
  g_auto (GStrv) ctl = spw_sandbox_locate ("spillwayctl");
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();

  g_strv_builder_add (words, "env");
  for (guint i = 0; variables[i] != NULL; i++)
    if (spw_is_mask (variables[i]))
      g_strv_builder_add (words, variables[i]);

  g_strv_builder_addv (words, (const char **) ctl);
  return g_strv_builder_end (words);
}

/* The sandbox has none of the user's files or programs. Returns only if that fails. */
static void
move_to_host (SpwCli *cli, char **argv)
{
  g_autofree char *cwd = spw_sandbox_get_host_dir ();
  g_auto (GStrv) ctl = locate_with_masks ();
  g_auto (GStrv) command =
      spw_sandbox_wrap (cwd, (const char *const *) ctl, (const char *const *) argv + 1);

  execvp (command[0], command);
  spw_cli_fail (cli, SPW_EXIT_FAILED, "%s: %s", command[0], g_strerror (errno));
}

static gboolean
needs_host (const SpwCli *cli, const SpwCommand *command)
{
  if (!spw_program_is_sandboxed () ||
      (command->stays_in_sandbox != NULL && command->stays_in_sandbox ()))
    return FALSE;

  if (command->heeds_masks && cli->options.connect == NULL &&
      spw_has_mask (spw_program_get_environment ()))
    return TRUE;

  return command->needs_host || cli->options.replay != NULL || cli->options.sysroot != NULL;
}

/* Returns the exit status. */
int
spw_dispatch (char **argv, const SpwClock *clock)
{
  g_auto (SpwCli) cli = { .options.clock = clock };
  const SpwCommand *command;

  spw_program_init ();
  g_set_prgname ("spillwayctl");
  spw_cli_init (&cli);

  command = parse (&cli, argv);
  if (!cli.finished && needs_host (&cli, command))
    move_to_host (&cli, argv);
  if (!cli.finished)
    command->run (&cli);

  return command->runs_command && cli.has_failed ? SPW_EXIT_RUN_FAILED : cli.status;
}
