/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

/* spillwayctl capture */

#include <glib/gi18n.h>

#include "base/spw-text.h"
#include "cli/export/spw-capture.h"
#include "cli/export/spw-tar.h"
#include "cli/spw-cli.h"
#include "doctor/spw-check-runner.h"
#include "probe/drivers/spw-answers.h"
#include "probe/spw-read-log.h"

static void
save (SpwCli *cli, GHashTable *notes, const char *answers)
{
  g_autoptr (GString) tar = spw_capture_create (notes, answers, cli->options.sysroot,
                                                spw_monitor_get_snapshot (cli->monitor),
                                                spw_monitor_get_verdict (cli->monitor));
  g_autofree char *shown = spw_text_clean (cli->arguments[0], SPW_TEXT_MAX);
  g_autoptr (GError) error = NULL;

  if (!spw_tar_save (tar, cli->arguments[0], &error))
    spw_cli_fail (cli, SPW_EXIT_FAILED, "%s", error->message);
  else
    spw_cli_print (
        cli,
        /* Translators: %s is a file's name */
        _ ("Saved %s. It has the names of the programs that use a GPU, but not their arguments or users."),
        shown);
}

/* So that the capture has the files that the doctor goes by. */
static void
read_as_doctor (SpwCli *cli)
{
  g_autoptr (GPtrArray) checks = spw_checks_new ();
  g_autofree char *sysroot =
      cli->options.sysroot != NULL ? g_canonicalize_filename (cli->options.sysroot, NULL) : NULL;

  spw_examine_machine (sysroot, spw_monitor_get_snapshot (cli->monitor), NULL, checks);
}

static void
run_capture (SpwCli *cli)
{
  g_autoptr (GHashTable) notes = NULL;
  g_autofree char *answers = NULL;

  /* By the ending, a slip of the hand cannot replace a file of another kind. */
  if (g_strv_length (cli->arguments) != 1 || !(g_str_has_suffix (cli->arguments[0], ".tar.gz") ||
                                               g_str_has_suffix (cli->arguments[0], ".tgz")))
    spw_cli_fail (cli, SPW_EXIT_USAGE,
                  _ ("capture takes the name of one .tar.gz file, such as report.tar.gz"));
  else if (!spw_options_is_this_machine (&cli->options))
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("Only this machine or a sysroot can be captured"));
  if (cli->finished || !spw_cli_check_output (cli, cli->arguments[0]))
    return;

  spw_read_log_start ();
  spw_answers_start_recording ();
  if (spw_cli_wait_for_sample (cli))
    read_as_doctor (cli);
  answers = spw_answers_finish_recording ();
  notes = spw_read_log_finish ();
  if (!cli->finished)
    save (cli, notes, answers);
  spw_cli_finish (cli, SPW_EXIT_DONE);
}

const SpwCommand spw_capture_command = {
  .name = "capture",
  .parameters = "FILE.tar.gz",
  .summary = N_ ("Save what Spillway reads of this machine, for a bug report"),
  .needs_host = TRUE,
  .run = run_capture,
};
