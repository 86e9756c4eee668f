/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "cli/terminal/spw-print.h"

#include "cli/export/spw-read-out.h"
#include "cli/terminal/spw-view.h"

#define TOP_PROCESSES 15

void
spw_print_sample (SpwCli *cli)
{
  SpwView view = { .gpu_id = cli->gpu_id, .max_processes = TOP_PROCESSES };
  g_autoptr (SpwScreen) screen = NULL;

  if (cli->json || spw_read_out_is_wanted ())
    {
      (cli->json ? spw_cli_write_json : spw_read_out_print) (cli);
      return;
    }

  screen = spw_screen_new (spw_cli_get_width (cli), cli->ascii, NULL);
  spw_view_draw (&view, cli->monitor, screen);
  spw_print_screen (cli, screen);
}

void
spw_print_screen (SpwCli *cli, const SpwScreen *screen)
{
  g_autofree char *text = spw_screen_render (screen, spw_cli_wants_color (cli));

  spw_cli_write (cli, text);
}
