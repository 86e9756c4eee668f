/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

/* spillwayctl metrics */

#include <glib/gi18n.h>

#include "cli/spw-cli.h"
#include "watcher/metrics/spw-metrics.h"

static char *output;

/* A link is followed, since replacing it would destroy it. */
static void
sample_cb (SpwCli *cli)
{
  g_autofree char *text = spw_metrics_format (spw_monitor_get_snapshot (cli->monitor),
                                              spw_monitor_get_verdict (cli->monitor), cli->gpu_id);
  g_autofree char *target = output != NULL ? realpath (output, NULL) : NULL;
  g_autoptr (GError) error = NULL;

  if (output == NULL || g_str_equal (output, "-"))
    spw_cli_write (cli, text);
  else if (spw_cli_check_output (cli, output) &&
           !g_file_set_contents_full (target != NULL ? target : output, text, -1,
                                      G_FILE_SET_CONTENTS_CONSISTENT, 0644, &error))
    spw_cli_fail (cli, SPW_EXIT_FAILED, "%s", error->message);
}

static void
run_metrics (SpwCli *cli)
{
  spw_cli_ask_watcher (cli);
  spw_cli_run_once (cli, sample_cb);
}

static const GOptionEntry entries[] = {
  { "output", 0, 0, G_OPTION_ARG_FILENAME, &output,
    N_ ("Replace this file in one step, in place of printing"), N_ ("FILE") },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_metrics_command = {
  .name = "metrics",
  .summary = N_ ("Print the readings in Prometheus’s text format"),
  .entries = entries,
  .shared_options = SPW_OPTIONS_GPU | SPW_OPTIONS_THRESHOLDS | SPW_OPTIONS_SERVER |
                    SPW_OPTIONS_CONNECT | SPW_OPTIONS_REPLAY,
  .needs_host = TRUE,
  .run = run_metrics,
};
