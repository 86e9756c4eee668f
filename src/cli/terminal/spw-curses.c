/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/terminal/spw-curses.h"

#include <curses.h>
#include <glib-unix.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ESCAPE_DELAY_MS 50

struct _SpwCurses
{
  SpwCli *cli;
  SCREEN *terminal;
  attr_t attributes[SPW_N_STYLES];
  guint input_id;
  guint resize_id;
  SpwKeyFunc key_cb;
  gpointer user_data;
};

static void
set_up_styles (SpwCurses *self)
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
paint (SpwCurses *self, const SpwScreen *screen, guint first_line, int first_row, int n_rows)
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

/* Shows @page from its line @first_line on, and @footer over the last rows. */
void
spw_curses_show (SpwCurses *self, const SpwScreen *page, guint first_line, const SpwScreen *footer)
{
  int n_rows = MAX (LINES - (int) footer->lines->len, 0);

  erase ();
  paint (self, page, first_line, 0, n_rows);
  paint (self, footer, 0, n_rows, LINES - n_rows);
  refresh ();
}

static gboolean
input_cb (int fd, GIOCondition condition, gpointer user_data)
{
  SpwCurses *self = user_data;
  int key;

  while ((key = getch ()) != ERR)
    self->key_cb (key, self->user_data);

  if (condition & (G_IO_HUP | G_IO_ERR))
    spw_cli_finish (self->cli, SPW_EXIT_DONE);

  return G_SOURCE_CONTINUE;
}

static gboolean
resize_cb (gpointer user_data)
{
  SpwCurses *self = user_data;
  struct winsize size;

  if (ioctl (fileno (self->cli->out), TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
    resizeterm (size.ws_row, size.ws_col);
  self->key_cb (KEY_RESIZE, self->user_data);

  return G_SOURCE_CONTINUE;
}

/* Takes the terminal over. Returns NULL if curses does not know how to drive it. */
SpwCurses *
spw_curses_open (SpwCli *cli, SpwKeyFunc key_cb, gpointer user_data)
{
  SCREEN *terminal = newterm (NULL, cli->out, stdin);
  SpwCurses *self;

  if (terminal == NULL)
    return NULL;

  self = g_new (SpwCurses, 1);
  *self = (SpwCurses){ .cli = cli, .terminal = terminal, .key_cb = key_cb, .user_data = user_data };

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
spw_curses_close (SpwCurses *self)
{
  g_clear_handle_id (&self->input_id, g_source_remove);
  g_clear_handle_id (&self->resize_id, g_source_remove);
  endwin ();
  delscreen (self->terminal);
  g_free (self);
}
