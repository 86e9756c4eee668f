/* SPDX-License-Identifier: GPL-3.0-or-later */

/* spillwayctl status */

#include "config.h"

#include <glib/gi18n.h>

#include "cli/hosts/spw-hosts-report.h"
#include "cli/terminal/spw-print.h"

static gboolean once;

static void
print_hosts (SpwCli *cli)
{
  g_autoptr (SpwHosts) hosts = spw_hosts_start (cli, SPW_PACE_QUICK, SPW_DETAIL_ALL);

  spw_hosts_print_first (hosts);
  spw_cli_finish (cli, spw_hosts_count_answering (hosts) > 0 ? SPW_EXIT_DONE : SPW_EXIT_FAILED);
}

static void
run_status (SpwCli *cli)
{
  if (spw_options_has_several_hosts (&cli->options))
    {
      print_hosts (cli);
      return;
    }

  spw_cli_ask_watcher (cli);
  spw_cli_run_once (cli, spw_print_sample);
}

static const GOptionEntry entries[] = {
  { "once", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &once },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_status_command = {
  .name = "status",
  .summary = N_ ("Print free memory and who holds the rest (the default)"),
  .entries = entries,
  .shared_options = SPW_OPTIONS_GPU | SPW_OPTIONS_THRESHOLDS | SPW_OPTIONS_SERVER |
                    SPW_OPTIONS_CONNECT | SPW_OPTIONS_REPLAY,
  .has_json = TRUE,
  .prints_snapshots = TRUE,
  .has_format = TRUE,
  .takes_hosts = TRUE,
  .run = run_status,
};
