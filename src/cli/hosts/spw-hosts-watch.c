/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/hosts/spw-hosts-watch.h"

#include <curses.h>
#include <glib/gi18n.h>

#include "cli/hosts/spw-hosts-report.h"
#include "cli/terminal/spw-curses.h"
#include "cli/terminal/spw-keys.h"

#define KEY_ESCAPE 27
#define WHEEL_LINES 3

typedef struct
{
  SpwCli *cli;
  SpwHosts *hosts;
  guint64 n_left; /* of the reports; 0 for no limit */

  SpwCurses *curses; /* NULL if the reports are printed */
  int first_line;
} Watch;

static guint
count_page_rows (void)
{
  return MAX (LINES - 1, 1);
}

/* The hosts that are missing come first, since the table can be longer than the terminal. */
static void
draw_page (const Watch *self, SpwScreen *page)
{
  for (guint i = 0; i < self->hosts->n_hosts; i++)
    {
      g_autofree char *absence = spw_host_describe_absence (&self->hosts->all[i]);

      if (absence == NULL)
        continue;

      spw_screen_begin_line (page);
      spw_screen_add (page, SPW_STYLE_WARNING, absence);
    }

  spw_hosts_draw_table (self->hosts, page);
}

static void
redraw (Watch *self)
{
  g_autoptr (SpwScreen) page = spw_screen_new (COLS, self->cli->ascii, NULL);
  g_autoptr (SpwScreen) footer = spw_screen_new (COLS, self->cli->ascii, NULL);
  g_autofree char *keys =
      /* Translators: how many machines answer, and how many are watched */
      g_strdup_printf (_ ("q quit · Up, Down scroll · hosts answering: %u of %u"),
                       spw_hosts_count_answering (self->hosts), self->hosts->n_hosts);
  int last_first_line;

  draw_page (self, page);
  spw_screen_begin_line (footer);
  spw_screen_add (footer, SPW_STYLE_DIM, keys);

  last_first_line = MAX ((int) page->lines->len - (int) count_page_rows (), 0);
  self->first_line = CLAMP (self->first_line, 0, last_first_line);
  spw_curses_show (self->curses, page, self->first_line, footer);
}

static int
read_wheel (void)
{
  MEVENT event;

  if (getmouse (&event) != OK || !(event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED)))
    return 0;

  return event.bstate & BUTTON4_PRESSED ? -WHEEL_LINES : WHEEL_LINES;
}

static void
key_cb (int key, gpointer user_data)
{
  Watch *self = user_data;

  if (key == 'q' || key == 'Q' || key == KEY_ESCAPE)
    spw_cli_finish (self->cli, SPW_EXIT_DONE);
  else if (key == KEY_MOUSE)
    self->first_line += read_wheel ();
  else
    self->first_line += spw_keys_get_step (key, count_page_rows ());

  redraw (self);
}

static void
settled_cb (const SpwHost *host, gpointer self)
{
  redraw (self);
}

static void
count_report (Watch *self)
{
  if (self->n_left > 0 && --self->n_left == 0)
    spw_cli_finish (self->cli, SPW_EXIT_DONE);
}

/* One timer serves all hosts, so the cost of drawing does not grow with their samples. */
static gboolean
tick_cb (gpointer user_data)
{
  Watch *self = user_data;

  if (self->curses != NULL)
    redraw (self);
  else
    {
      spw_cli_write (self->cli, self->cli->json ? "" : "\n");
      spw_hosts_print (self->hosts);
    }

  count_report (self);
  return G_SOURCE_CONTINUE;
}

/* Returns once the command has finished, which it does after @count reports unless that is 0. */
void
spw_hosts_watch (SpwCli *cli, guint64 count)
{
  /* The table has only the top holder, so the hosts need not list every process in each sample. */
  g_autoptr (SpwHosts) hosts =
      spw_hosts_start (cli, SPW_PACE_STEADY, cli->json ? SPW_DETAIL_ALL : SPW_DETAIL_ALERTS);
  Watch self = { .cli = cli, .hosts = hosts, .n_left = count };
  guint tick_id;

  if (!cli->json && spw_cli_is_terminal (cli))
    self.curses = spw_curses_open (cli, key_cb, &self);

  if (self.curses != NULL)
    {
      redraw (&self);
      spw_hosts_wait (hosts, settled_cb, &self);
    }
  else
    spw_hosts_print_first (hosts);
  count_report (&self);

  tick_id = g_timeout_add ((guint) (spw_hosts_get_interval (hosts) * 1000), tick_cb, &self);
  spw_cli_wait (cli);

  g_source_remove (tick_id);
  g_clear_pointer (&self.curses, spw_curses_close);
}
