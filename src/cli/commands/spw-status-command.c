/* SPDX-License-Identifier: GPL-3.0-or-later */

/* spillwayctl status */

#include "config.h"

#include <glib/gi18n.h>

#include "cli/terminal/spw-print.h"

static gboolean once;

static void
run_status (SpwCli *cli)
{
  spw_cli_ask_watcher (cli);
  spw_cli_run_once (cli, spw_print_sample);
}

static const GOptionEntry entries[] = {
  { "once", 0, 0, G_OPTION_ARG_NONE, &once, N_ ("The same as the status command"), NULL },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_status_command = {
  .name = "status",
  .summary = N_ ("Print one screen, or one snapshot (the default)"),
  .entries = entries,
  .has_json = TRUE,
  .prints_snapshots = TRUE,
  .has_format = TRUE,
  .run = run_status,
};
