/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

/* spillwayctl run */

#include <glib/gi18n.h>
#include <signal.h>
#include <unistd.h>

#include "base/spw-text.h"
#include "cli/run/spw-auto-need.h"
#include "cli/run/spw-supervisor.h"
#include "cli/run/spw-waiter.h"
#include "cli/spw-act.h"
#include "cli/spw-gate.h"
#include "queue/spw-child.h"
#include "queue/spw-relay.h"
#include "queue/spw-standby.h"
#include "snapshot/commands/spw-secrets.h"
#include "snapshot/wording/spw-phrases.h"

#define MAX_GPUS 64

/* As timeout(1) has them. */
enum
{
  EXIT_CANNOT_RUN = 126,
  EXIT_NOT_FOUND = 127,
};

static SpwRunOptions options = {
  .gate = { .timeout_s = INFINITY, .details = SPW_DETAIL_AWAKE, .starts_command = TRUE },
  .n_gpus = 1,
};
static gboolean estimates_need;

static gboolean
parse_size (const char *option, const char *value, gpointer data, GError **error)
{
  if (!g_str_equal (option, "--need"))
    return spw_gate_parse_size (
        option, value, g_str_equal (option, "--limit") ? &options.limit : &options.gate.floor,
        error);

  estimates_need = g_ascii_strcasecmp (value, "auto") == 0;
  return spw_gate_parse_size (option, estimates_need ? "0B" : value, &options.gate.need, error);
}

static gboolean
parse_timeout (const char *option, const char *value, gpointer data, GError **error)
{
  return spw_gate_parse_timeout (value, &options.gate.timeout_s, error);
}

static gboolean
parse_gpus (const char *option, const char *value, gpointer data, GError **error)
{
  guint64 count;

  if (!g_ascii_string_to_unsigned (value, 10, 1, MAX_GPUS, &count, NULL))
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                   /* Translators: what the user wrote, and a number */
                   _ ("--gpus: “%s” is not a number of GPUs from 1 to %d"), value, MAX_GPUS);
      return FALSE;
    }

  options.n_gpus = count;
  return TRUE;
}

static gboolean
parse_pin (const char *option, const char *value, gpointer data, GError **error)
{
  SpwPinMode mode = g_str_equal (option, "--pin") ? SPW_PIN_ALWAYS : SPW_PIN_NEVER;

  if (options.pin != SPW_PIN_DEFAULT && options.pin != mode)
    {
      g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                           _ ("Give only one of --pin and --no-pin"));
      return FALSE;
    }

  options.pin = mode;
  return TRUE;
}

/* No failure, since the command itself may load it. */
static void
warn_of_missing_model (SpwCli *cli)
{
  g_autoptr (GError) error = NULL;

  if (options.model_name != NULL && spw_act_find_model (cli, options.model_name, &error) == NULL)
    /* Translators: %s is the reason */
    spw_cli_warn (cli, _ ("There is nothing to unload yet. %s"), error->message);
}

/* Whether execvp() would find a file for @program, if only one that it may not run. */
static gboolean
is_there (const char *program)
{
  const char *path = g_getenv ("PATH");
  g_auto (GStrv) folders = g_strsplit (path != NULL ? path : "", ":", -1);

  if (strchr (program, '/') != NULL)
    return g_file_test (program, G_FILE_TEST_EXISTS);

  for (guint i = 0; folders[i] != NULL; i++)
    {
      g_autofree char *file = g_build_filename (folders[i], program, NULL);

      if (g_file_test (file, G_FILE_TEST_IS_REGULAR))
        return TRUE;
    }

  return FALSE;
}

/* Finishes the command if its program cannot be run, so that a mistake does not wait its turn. */
static void
check_program (SpwCli *cli)
{
  const char *program = cli->arguments[0];
  g_autofree char *found = g_find_program_in_path (program);
  g_autofree char *shown = spw_text_from_arguments ((const char *const[]){ program, NULL });

  if (found != NULL)
    return;

  if (is_there (program))
    {
      spw_cli_warn (cli, _ ("“%s” is not a program that you may run."), shown);
      spw_cli_finish (cli, EXIT_CANNOT_RUN);
      return;
    }

  spw_cli_warn (cli, _ ("The program “%s” was not found."), shown);
  if (strpbrk (program, "= ") != NULL)
    spw_cli_warn (
        cli,
        _ ("No shell reads the command. Give each word by itself, and put any variable before “spillwayctl”."));
  spw_cli_finish (cli, EXIT_NOT_FOUND);
}

/* A waiter's samples have no processes and no models, which the start is compared with. Returns
 * FALSE if the command has finished. */
static gboolean
take_whole_sample (SpwCli *cli)
{
  SpwSource *source = spw_monitor_get_source (cli->monitor);

  if (spw_source_get_detail (source) == SPW_DETAIL_AWAKE)
    return TRUE;

  spw_detail_handle_change (cli->detail_handle, SPW_DETAIL_AWAKE);
  spw_source_start (source, SPW_PACE_QUICK);
  return spw_cli_wait_for_sample (cli);
}

static gboolean
start (SpwCli *cli, GStrv gpus, GStrv environment, const SpwOwnClaim *claim)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (cli->monitor);
  g_autoptr (GError) error = NULL;

  for (guint i = 0; gpus[i] != NULL; i++)
    {
      const SpwDeviceSample *slot = spw_slot_find (snapshot, gpus[i]);
      g_autofree char *name = slot != NULL ? spw_describe_slot (snapshot, slot) : NULL;
      g_autofree char *room = slot != NULL ? spw_describe_free (slot) : NULL;

      if (slot != NULL)
        /* Translators: a GPU, and “3.2 GiB free” */
        spw_cli_warn (cli, _ ("Watching %s: %s."), name, room);
    }

  warn_of_missing_model (cli);
  if (spw_child_start (cli->arguments, environment, fileno (cli->out), spw_own_claim_get_fd (claim),
                       &error))
    return TRUE;

  spw_cli_warn (cli, "%s", error->message);
  spw_cli_finish (cli, is_there (cli->arguments[0]) ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND);
  return FALSE;
}

static gboolean
makes_promises (void)
{
  return options.gate.need.kind != SPW_SIZE_UNSET || options.gate.floor.kind != SPW_SIZE_UNSET ||
         options.limit.kind != SPW_SIZE_UNSET;
}

/* Returns the signal to die of, or 0. */
static int
run_job (SpwCli *cli)
{
  g_autoptr (SpwOwnClaim) claim = spw_own_claim_new (&options, cli->options.sysroot,
                                                     (const char *const *) cli->arguments, NULL);
  g_auto (SpwPlacement) placement = { 0 };
  g_auto (GStrv) gpus = spw_wait_for_turn (cli, &options, claim, &placement);
  g_auto (GStrv) environment = NULL, unpinned = NULL;
  g_autofree char *mark =
      g_strdup_printf ("SPILLWAY_RUN_%d=%" G_GINT64_FORMAT, getpid (), g_get_monotonic_time ());

  if (gpus == NULL || !take_whole_sample (cli))
    return 0;

  environment =
      spw_placement_get_environment (&placement, spw_monitor_get_snapshot (cli->monitor), &options,
                                     gpus, spw_own_claim_get_id (claim), &unpinned);
  for (guint i = 0; unpinned != NULL && unpinned[i] != NULL; i++)
    spw_cli_warn (
        cli,
        /* Translators: %s is a runtime, such as CUDA */
        _ ("%s is not pinned: its variables are set in a way that Spillway cannot follow, and stay as they are."),
        unpinned[i]);

  if (makes_promises ())
    spw_words_add (&environment, mark);
  spw_standby_brief (&(SpwHandover){ .gpus = gpus,
                                     .mark = mark,
                                     .shares = options.gate.shares,
                                     .claim_id = (char *) spw_own_claim_get_id (claim),
                                     .outer = placement.outer });
  return start (cli, gpus, environment, claim) ? spw_supervise (cli, &options, claim, gpus) : 0;
}

/* In the standby, once `run` has been killed. */
static void
take_over (SpwCli *cli, const SpwHandover *handover)
{
  g_autoptr (SpwOwnClaim) claim = spw_own_claim_new (
      &options, cli->options.sysroot, (const char *const *) cli->arguments, handover->claim_id);

  spw_child_adopt (handover->pid, handover->start_ticks, handover->mark);

  options.gate.shares = handover->shares;
  cli->detail = SPW_DETAIL_AWAKE;
  if (spw_child_tend () == SPW_CHILD_GONE || !spw_cli_wait_for_sample (cli))
    return;

  /* If this fails, the job still holds the old file. */
  spw_own_claim_set (claim, spw_monitor_get_snapshot (cli->monitor), handover->outer,
                     SPW_CLAIM_RUNNING, handover->gpus);
  spw_own_claim_inherit (claim, spw_monitor_get_snapshot (cli->monitor), handover->pid);
  spw_own_claim_publish (claim, NULL);
  spw_supervise (cli, &options, claim, handover->gpus);
}

static const char *
find_misuse (const SpwCli *cli)
{
  if (cli->arguments[0] == NULL)
    return _ ("run needs a command, as in “spillwayctl run --need 8G -- ./bench”");
  if (!spw_options_is_this_machine (&cli->options))
    return _ ("A command can be watched only on the machine that it runs on");
  if (isfinite (options.gate.timeout_s) && options.gate.need.kind == SPW_SIZE_UNSET)
    return _ ("--timeout needs a size to wait for");
  if (options.makes_room && options.gate.need.kind == SPW_SIZE_UNSET)
    return _ ("--make-room needs a size to make room for, as in “--need 8G”");
  if (options.n_gpus > 1 && cli->options.gpu != NULL)
    return _ ("--gpu names one GPU, so it cannot go with --gpus");

  return options.model_name != NULL && options.gate.floor.kind == SPW_SIZE_UNSET
             ? _ ("--unload needs a --floor to act at")
             : NULL;
}

static void
run_run (SpwCli *cli)
{
  g_auto (SpwHandover) handover = { 0 };
  int fatal_signal = 0;

  spw_relay_remember_dispositions ();
  if (find_misuse (cli) != NULL)
    spw_cli_fail (cli, SPW_EXIT_USAGE, "%s", find_misuse (cli));
  else
    check_program (cli);

  if (!cli->finished && makes_promises () && spw_standby_fork (&handover))
    {
      take_over (cli, &handover);
      return;
    }

  if (!cli->finished && estimates_need)
    spw_auto_need_apply (cli, &options);
  if (!cli->finished)
    fatal_signal = run_job (cli);
  spw_standby_dismiss ();
  g_clear_pointer (&options.gate.shares, g_variant_unref);

  /* A shell ends its loop only if the command died of the interrupt; status 130 is not enough. */
  if (fatal_signal != 0 && signal (fatal_signal, SIG_DFL) != SIG_ERR)
    raise (fatal_signal);
}

static const GOptionEntry entries[] = {
  { "need", 0, 0, G_OPTION_ARG_CALLBACK, parse_size,
    N_ ("Wait until this much is free, or with “auto” what the model needs"), N_ ("SIZE") },
  { "make-room", 0, 0, G_OPTION_ARG_NONE, &options.makes_room,
    N_ ("Unload idle models if that lets the command start"), NULL },
  { "timeout", 0, 0, G_OPTION_ARG_CALLBACK, parse_timeout, N_ ("Wait at most this long for it"),
    N_ ("DURATION") },
  { "gpus", 0, 0, G_OPTION_ARG_CALLBACK, parse_gpus,
    N_ ("Take this many GPUs, each with that room"), "N" },
  { "pin", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, parse_pin,
    N_ ("Hide the other GPUs from the command, as --need does"), NULL },
  { "no-pin", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, parse_pin,
    N_ ("Hide no GPU from the command"), NULL },
  { "floor", 0, 0, G_OPTION_ARG_CALLBACK, parse_size, N_ ("Stop the command if less is free"),
    N_ ("SIZE") },
  { "unload", 0, 0, G_OPTION_ARG_STRING, &options.model_name,
    N_ ("At the floor, also unload this model"), N_ ("MODEL") },
  { "limit", 0, 0, G_OPTION_ARG_CALLBACK, parse_size, N_ ("Stop the command if it holds more"),
    N_ ("SIZE") },
  { "wait-all", 0, 0, G_OPTION_ARG_NONE, &options.waits_for_all,
    N_ ("Stay until all that the command started has ended"), NULL },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_run_command = {
  .name = "run",
  .parameters = "-- COMMAND…",
  .summary = N_ ("Run a command once there is room, and stop it before memory runs out"),
  .entries = entries,
  .shared_options = SPW_OPTIONS_GPU | SPW_OPTIONS_INTERVAL | SPW_OPTIONS_SERVER,
  .runs_command = TRUE,
  .needs_host = TRUE,
  .run = run_run,
};
