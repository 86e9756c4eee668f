/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/terminal/spw-tui.h"

#include <curses.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/terminal/spw-keys.h"
#include "cli/terminal/spw-selection.h"

#define ESCAPE_DELAY_MS 50
#define MIN_PROCESS_ROWS 4

struct _SpwTui
{
  SpwCli *cli;
  SCREEN *terminal;
  attr_t attributes[SPW_N_STYLES];
  guint input_id;
  guint resize_id;

  SpwScreen *shown;
  SpwScreen *before; /* of the sample before, for the highlights */
  SpwKeyState state;
  gboolean has_ended;
};

static void
set_up_styles (SpwTui *self)
{
  static const struct
  {
    attr_t attributes;
    short color;
  } styles[SPW_N_STYLES] = {
    [SPW_STYLE_STRONG] = { A_BOLD },
    [SPW_STYLE_DIM] = { A_DIM },
    [SPW_STYLE_ACCENT] = { A_NORMAL, COLOR_BLUE },
    [SPW_STYLE_GOOD] = { A_NORMAL, COLOR_GREEN },
    [SPW_STYLE_WARNING] = { A_BOLD, COLOR_YELLOW },
    [SPW_STYLE_BAD] = { A_BOLD, COLOR_RED },
    [SPW_STYLE_CHANGED] = { A_BOLD, COLOR_CYAN },
  };
  gboolean color = spw_cli_wants_color (self->cli) && has_colors () && start_color () == OK &&
                   use_default_colors () == OK;

  for (int style = 0; style < SPW_N_STYLES; style++)
    {
      self->attributes[style] = styles[style].attributes;
      if (color && styles[style].color != 0 &&
          init_pair ((short) style, styles[style].color, -1) == OK)
        self->attributes[style] |= COLOR_PAIR (style);
    }

  if (!color)
    self->attributes[SPW_STYLE_CHANGED] |= A_UNDERLINE;
}

/* Paints @screen from its line @first_line on. */
static void
paint (SpwTui *self, const SpwScreen *screen, guint first_line, int first_row, int n_rows)
{
  for (int row = 0; row < n_rows && first_line + row < screen->lines->len; row++)
    {
      const GArray *line = g_ptr_array_index (screen->lines, first_line + row);

      move (first_row + row, 0);
      for (guint i = 0; i < line->len; i++)
        {
          attrset (self->attributes[g_array_index (line, SpwSpan, i).style]);
          addstr (g_array_index (line, SpwSpan, i).text);
        }

      if (first_line + row + 1 == screen->selected_line)
        mvchgat (first_row + row, 0, -1, A_REVERSE, 0, NULL);
    }
}

static void
begin_page (SpwTui *self)
{
  g_clear_pointer (&self->shown, spw_screen_free);
  self->shown = spw_screen_new (COLS, self->cli->ascii, self->before);
}

/* In a small terminal the GPUs, and then the models, give way to the processes. */
static void
draw_main_page (SpwTui *self)
{
  SpwView *view = &self->state.view;
  gboolean is_compact = view->compact;

  for (guint attempt = 0; attempt < 3; attempt++)
    {
      view->compact = is_compact || attempt > 0;
      view->hides_models = attempt > 1;
      begin_page (self);
      spw_view_draw (view, self->cli->monitor, self->shown);
      if (view->n_processes_shown >= MIN (view->n_processes, MIN_PROCESS_ROWS))
        break;
    }

  view->compact = is_compact;
}

static void
draw_models_page (SpwTui *self)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->cli->monitor);
  SpwView *view = &self->state.view;

  spw_view_draw_origin (self->cli->monitor, self->shown);
  spw_view_draw_models (view, snapshot, self->shown);
  if (snapshot->servers->len == 0)
    spw_screen_add_paragraph (self->shown, SPW_STYLE_DIM, 0,
                              _ ("No model server was found; name one with --server"));
  self->state.first_line =
      self->shown->selected_line - MIN (self->shown->selected_line, view->max_lines);
}

static void
draw_page (SpwTui *self)
{
  SpwView *view = &self->state.view;

  view->gpu_id = self->cli->gpu_id;
  view->max_lines = MAX (LINES - 1, 1);
  self->state.first_line = 0;
  begin_page (self);
  if (self->state.page == SPW_PAGE_HELP)
    spw_keys_draw_help (self->shown);
  else if (self->state.page == SPW_PAGE_TOPOLOGY)
    spw_view_draw_topology (view, self->cli->monitor, self->shown);
  else if (self->state.page == SPW_PAGE_GRAPHS)
    spw_view_draw_graphs (view, self->cli->monitor, self->shown);
  else if (self->state.page == SPW_PAGE_MODELS)
    draw_models_page (self);
  else
    draw_main_page (self);
}

/* A question lies over the page, so that the rows stay where they are. */
static void
redraw (SpwTui *self)
{
  g_autoptr (SpwScreen) footer = spw_screen_new (COLS, self->cli->ascii, NULL);
  g_autofree char *keys = spw_keys_describe (&self->state, self->cli);
  const char *prompt = spw_prompt_get_text (self->state.prompt);
  int n_rows;

  draw_page (self);
  if (prompt != NULL)
    spw_screen_add_paragraph (footer, SPW_STYLE_WARNING, 0, prompt);
  spw_screen_begin_line (footer);
  if (self->has_ended)
    {
      spw_screen_add (footer, SPW_STYLE_DIM, _ ("The recording has ended."));
      spw_screen_move_to (footer, footer->column + 1);
    }
  spw_screen_add (footer, SPW_STYLE_DIM, keys);

  n_rows = MAX (LINES - (int) footer->lines->len, 0);
  erase ();
  paint (self, self->shown, self->state.first_line, 0, n_rows);
  paint (self, footer, 0, n_rows, LINES - n_rows);
  refresh ();
}

static void
prompt_changed_cb (gpointer self)
{
  redraw (self);
}

static gboolean
input_cb (int fd, GIOCondition condition, gpointer user_data)
{
  SpwTui *self = user_data;
  int key;

  while ((key = getch ()) != ERR)
    {
      spw_keys_handle (&self->state, self->cli, key);
      redraw (self);
    }

  if (condition & (G_IO_HUP | G_IO_ERR))
    spw_cli_finish (self->cli, SPW_EXIT_DONE);

  return G_SOURCE_CONTINUE;
}

static gboolean
resize_cb (gpointer user_data)
{
  SpwTui *self = user_data;
  struct winsize size;

  if (ioctl (fileno (self->cli->out), TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
    resizeterm (size.ws_row, size.ws_col);
  redraw (self);

  return G_SOURCE_CONTINUE;
}

/* Takes the terminal over. Returns NULL if curses does not know how to drive it. */
SpwTui *
spw_tui_open (SpwCli *cli)
{
  SCREEN *terminal = newterm (NULL, cli->out, stdin);
  SpwTui *self;

  if (terminal == NULL)
    return NULL;

  self = g_new0 (SpwTui, 1);
  self->cli = cli;
  self->terminal = terminal;
  self->state.view =
      (SpwView){ .sparklines = TRUE, .query.groups_apps = TRUE, .max_processes = G_MAXUINT };
  self->state.prompt = spw_prompt_new (cli->monitor, prompt_changed_cb, self);

  cbreak ();
  noecho ();
  curs_set (0);
  nodelay (stdscr, TRUE);
  keypad (stdscr, TRUE);
  set_escdelay (ESCAPE_DELAY_MS);
  mousemask (BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
  mouseinterval (0);
  set_up_styles (self);

  /* Standard input can be the recording. */
  if (isatty (STDIN_FILENO))
    self->input_id = g_unix_fd_add (STDIN_FILENO, G_IO_IN | G_IO_HUP | G_IO_ERR, input_cb, self);
  else
    typeahead (-1);
  self->resize_id = g_unix_signal_add (SIGWINCH, resize_cb, self);

  return self;
}

/* Gives the terminal back as it was. */
void
spw_tui_close (SpwTui *self)
{
  g_clear_handle_id (&self->input_id, g_source_remove);
  g_clear_handle_id (&self->resize_id, g_source_remove);
  endwin ();
  delscreen (self->terminal);

  spw_prompt_free (self->state.prompt);
  spw_selection_clear (&self->state.view);
  g_clear_pointer (&self->shown, spw_screen_free);
  g_clear_pointer (&self->before, spw_screen_free);
  g_free (self);
}

void
spw_tui_show_sample (SpwTui *self)
{
  g_clear_pointer (&self->before, spw_screen_free);
  self->before = g_steal_pointer (&self->shown);
  redraw (self);
}

void
spw_tui_show_end (SpwTui *self)
{
  self->has_ended = TRUE;
  redraw (self);
}
