/* SPDX-License-Identifier: GPL-3.0-or-later */

/* spillwayctl topology */

#include "config.h"

#include <glib/gi18n.h>

#include "cli/terminal/spw-print.h"
#include "cli/terminal/spw-view.h"

static void
sample_cb (SpwCli *cli)
{
  g_autoptr (SpwScreen) screen = spw_screen_new (G_MAXUINT16, cli->ascii, NULL);
  SpwView view = { .gpu_id = cli->gpu_id };

  if (cli->json)
    {
      spw_cli_write_json (cli);
      return;
    }

  spw_view_draw_origin (cli->monitor, screen);
  spw_view_draw_topology (&view, cli->monitor, screen);
  spw_print_screen (cli, screen);
}

static void
run_topology (SpwCli *cli)
{
  spw_cli_run_once (cli, sample_cb);
}

const SpwCommand spw_topology_command = {
  .name = "topology",
  .summary = N_ ("Print the links between GPUs, and their nearest CPUs"),
  .shared_options = SPW_OPTIONS_GPU | SPW_OPTIONS_CONNECT | SPW_OPTIONS_REPLAY,
  .has_json = TRUE,
  .prints_snapshots = TRUE,
  .run = run_topology,
};
