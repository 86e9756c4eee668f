/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/terminal/spw-keys.h"

#include <curses.h>
#include <glib/gi18n.h>

#define KEY_ESCAPE 27
#define HELP_COLUMN 16

static void
choose_gpu (SpwCli *cli, guint index)
{
  const GPtrArray *devices = spw_monitor_get_snapshot (cli->monitor)->devices;

  if (index >= devices->len)
    return;

  g_free (cli->gpu_id);
  cli->gpu_id = g_strdup (((SpwDeviceSample *) devices->pdata[index])->id);
}

/* Drawing stops it at the end of the list. */
static void
scroll_list (SpwView *view, int key)
{
  guint step = key == KEY_UP || key == KEY_DOWN ? 1 : MAX (view->n_processes_shown, 1);

  if (key == KEY_UP || key == KEY_PPAGE)
    view->first_process -= MIN (step, view->first_process);
  else if (key == KEY_DOWN || key == KEY_NPAGE)
    view->first_process += step;
  else if (key == KEY_HOME || key == KEY_END)
    view->first_process = key == KEY_HOME ? 0 : G_MAXINT;
}

static void
change_view (SpwView *view, int key)
{
  if (key == 'c')
    view->compact = !view->compact;
  else if (key == 's')
    view->query.order = (SpwOrder){ spw_view_get_next_key (view->query.order.key) };
  else if (key == 'r')
    view->query.order.reversed = !view->query.order.reversed;
  else if (key == 'u')
    view->query.only_mine = !view->query.only_mine;
  else
    scroll_list (view, key);
}

/* @key is one of curses'. */
void
spw_keys_handle (SpwKeyState *self, SpwCli *cli, int key)
{
  if (key == 'q' || key == 'Q' || (key == KEY_ESCAPE && self->page != SPW_PAGE_HELP))
    spw_cli_finish (cli, SPW_EXIT_DONE);
  else if (self->page == SPW_PAGE_HELP)
    self->page = key == KEY_RESIZE ? SPW_PAGE_HELP : SPW_PAGE_MAIN;
  else if (key == 'h' || key == '?')
    self->page = SPW_PAGE_HELP;
  else if (key == 'x')
    self->page = self->page == SPW_PAGE_TOPOLOGY ? SPW_PAGE_MAIN : SPW_PAGE_TOPOLOGY;
  else if (key >= '0' && key <= '9')
    choose_gpu (cli, key - '0');
  else if (key == 'a')
    {
      g_clear_pointer (&cli->gpu_id, g_free);
      g_clear_pointer (&cli->options.gpu, g_free);
    }
  else if (key == '+' || key == '=' || key == '-')
    spw_monitor_scale_interval (cli->monitor, key == '-' ? 2 : 0.5);
  else
    change_view (&self->view, key);
}

void
spw_keys_draw_help (SpwScreen *screen)
{
  static const char *const lines[][2] = {
    { "q, Esc", N_ ("Quit") },
    { "h, ?", N_ ("Show this help") },
    { "0-9, a", N_ ("Show one GPU, or all") },
    { "c", N_ ("Show each GPU on one line") },
    { "x", N_ ("Show the links between GPUs") },
    { "s, r", N_ ("Sort by the next column, or in reverse") },
    { "u", N_ ("List only your own processes") },
    { "Up, Down", N_ ("Scroll by a line") },
    { "PgUp, PgDn", N_ ("Scroll by a page") },
    { "Home, End", N_ ("Scroll to the top or the bottom") },
    { "+, -", N_ ("Refresh faster or slower") },
  };

  spw_screen_add_paragraph (screen, SPW_STYLE_STRONG, 0, _ ("Keys"));
  for (guint i = 0; i < G_N_ELEMENTS (lines); i++)
    {
      spw_screen_add_paragraph (screen, SPW_STYLE_ACCENT, 2, lines[i][0]);
      spw_screen_move_to (screen, HELP_COLUMN);
      spw_screen_add (screen, SPW_STYLE_PLAIN, _ (lines[i][1]));
    }
}

/* The line at the bottom: the two keys that matter most, and what the others have set. */
char *
spw_keys_describe (const SpwKeyState *self, SpwCli *cli)
{
  const SpwRowQuery *query = &self->view.query;
  double interval_s = spw_source_get_interval (spw_monitor_get_source (cli->monitor));
  GString *text = g_string_new (self->page == SPW_PAGE_HELP ? _ ("q quit · any other key goes back")
                                                            : _ ("q quit · h help"));

  if (self->page != SPW_PAGE_MAIN)
    return g_string_free (text, FALSE);

  g_string_append (text, " · ");
  /* Translators: %s is the title of the column that a list is sorted by */
  g_string_append_printf (text, query->order.reversed ? _ ("by %s, reversed") : _ ("by %s"),
                          spw_sort_key_get_title (query->order.key));
  if (query->only_mine)
    g_string_append_printf (text, " · %s", _ ("only mine"));
  if (!isnan (interval_s))
    {
      g_string_append (text, " · ");
      /* Translators: %g is the number of seconds between samples */
      g_string_append_printf (text, _ ("every %g s"), interval_s);
    }

  return g_string_free (text, FALSE);
}
