/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/terminal/spw-keys.h"

#include <curses.h>
#include <glib/gi18n.h>

#include "cli/terminal/spw-selection.h"

#define KEY_ESCAPE 27
#define KEY_RUB_OUT 127
#define TO_THE_END 1000000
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

/* How far a key moves in a list that shows @n_shown rows; 0 for other keys. */
int
spw_keys_get_step (int key, guint n_shown)
{
  int page = (int) MAX (n_shown, 1);

  switch (key)
    {
    case KEY_UP:
    case KEY_BTAB:
      return -1;
    case KEY_DOWN:
    case '\t':
      return 1;
    case KEY_PPAGE:
      return -page;
    case KEY_NPAGE:
      return page;
    case KEY_HOME:
      return -TO_THE_END;
    case KEY_END:
      return TO_THE_END;
    default:
      return 0;
    }
}

static void
move_selection (SpwKeyState *self, SpwCli *cli, int key)
{
  int step = spw_keys_get_step (key, self->view.n_processes_shown);

  if (step != 0 && self->page == SPW_PAGE_MODELS)
    spw_selection_move_model (&self->view, spw_monitor_get_snapshot (cli->monitor), step);
  else if (step != 0)
    spw_selection_move (&self->view, cli->monitor, step, key != '\t' && key != KEY_BTAB);
}

static void
turn_to (SpwKeyState *self, SpwCli *cli, SpwPage page)
{
  self->page = self->page == page ? SPW_PAGE_MAIN : page;
  spw_selection_clear (&self->view);
  if (self->page == SPW_PAGE_MODELS)
    spw_selection_move_model (&self->view, spw_monitor_get_snapshot (cli->monitor), 0);
}

static void
handle_mouse (SpwKeyState *self, SpwCli *cli)
{
  MEVENT event;

  if (getmouse (&event) != OK || spw_prompt_is_asking (self->prompt))
    return;

  if (event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
    move_selection (self, cli, event.bstate & BUTTON4_PRESSED ? KEY_UP : KEY_DOWN);
  else if (event.bstate & BUTTON1_PRESSED && self->page == SPW_PAGE_MAIN)
    spw_selection_click (&self->view, cli->monitor, event.y);
  else if (event.bstate & BUTTON1_PRESSED && self->page == SPW_PAGE_MODELS)
    spw_selection_click_model (&self->view, spw_monitor_get_snapshot (cli->monitor),
                               event.y + (int) self->first_line);
}

static void
type_search (SpwKeyState *self, SpwCli *cli, int key)
{
  gsize length = strlen (self->typed);
  const char *end;

  self->is_typing = key != KEY_ESCAPE && key != '\n' && key != KEY_ENTER;
  if (key == KEY_ESCAPE)
    self->typed[0] = '\0';
  else if ((key == KEY_BACKSPACE || key == KEY_RUB_OUT || key == '\b') && length > 0)
    *MAX (g_utf8_find_prev_char (self->typed, self->typed + length), self->typed) = '\0';
  else if (key >= ' ' && key <= G_MAXUINT8 && key != KEY_RUB_OUT && length + 1 < sizeof self->typed)
    memcpy (self->typed + length, (char[]){ (char) key, '\0' }, 2);

  g_utf8_validate (self->typed, -1, &end);
  g_strlcpy (self->search, self->typed, end - self->typed + 1);
  self->view.query.search = *self->search != '\0' ? self->search : NULL;
  move_selection (self, cli, key);
}

/* Returns FALSE for a key that acts on nothing. */
static gboolean
begin_action (SpwKeyState *self, SpwCli *cli, int key)
{
  const SpwProcessSample *process = spw_selection_get_process (&self->view, cli->monitor);
  gboolean removes = key == 'e' || key == KEY_DC || key == KEY_F (9);

  if (self->page == SPW_PAGE_MODELS && (removes || key == 'U'))
    spw_prompt_ask_about_model (
        self->prompt,
        spw_selection_get_model (&self->view, spw_monitor_get_snapshot (cli->monitor)));
  else if (key == 'U')
    turn_to (self, cli, SPW_PAGE_MODELS);
  else if (self->page == SPW_PAGE_MAIN && removes)
    spw_prompt_ask_about_process (self->prompt, SPW_ACTION_END, process);
  else if (self->page == SPW_PAGE_MAIN && key == 'p')
    spw_prompt_ask_about_process (
        self->prompt, process != NULL && process->paused ? SPW_ACTION_RESUME : SPW_ACTION_PAUSE,
        process);
  else
    return FALSE;

  return TRUE;
}

static void
change_view (SpwKeyState *self, SpwCli *cli, int key)
{
  SpwView *view = &self->view;

  if (key == 'c')
    view->compact = !view->compact;
  else if (key == 's')
    view->query.order = (SpwOrder){ spw_view_get_next_key (view->query.order.key) };
  else if (key == 'r')
    view->query.order.reversed = !view->query.order.reversed;
  else if (key == 'u')
    view->query.only_mine = !view->query.only_mine;
  else if (key == 'x')
    turn_to (self, cli, SPW_PAGE_TOPOLOGY);
  else if (key == 'g')
    turn_to (self, cli, SPW_PAGE_GRAPHS);
  else if (key == 'm')
    turn_to (self, cli, SPW_PAGE_MODELS);
  else if (self->page == SPW_PAGE_MAIN && (key == '\n' || key == KEY_ENTER))
    spw_selection_toggle (view, cli->monitor);
  else if (key == '/')
    {
      turn_to (self, cli, SPW_PAGE_MAIN);
      self->is_typing = TRUE;
    }
  else if (!begin_action (self, cli, key))
    move_selection (self, cli, key);
}

static void
handle_command (SpwKeyState *self, SpwCli *cli, int key)
{
  if (key == 'q' || key == 'Q' || (key == KEY_ESCAPE && self->page != SPW_PAGE_HELP))
    spw_cli_finish (cli, SPW_EXIT_DONE);
  else if (self->page == SPW_PAGE_HELP)
    self->page = SPW_PAGE_MAIN;
  else if (key == 'h' || key == '?')
    turn_to (self, cli, SPW_PAGE_HELP);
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
    change_view (self, cli, key);
}

/* @key is one of curses'. */
void
spw_keys_handle (SpwKeyState *self, SpwCli *cli, int key)
{
  if (key == KEY_MOUSE)
    handle_mouse (self, cli);
  else if (key == KEY_RESIZE)
    return;
  else if (self->is_typing)
    type_search (self, cli, key);
  else if (!spw_prompt_take_key (self->prompt, key))
    handle_command (self, cli, key);
}

void
spw_keys_draw_help (SpwScreen *screen)
{
  static const char *const lines[][2] = {
    { "q, Esc", N_ ("Quit") },
    { "h, ?", N_ ("Show this help") },
    { "Tab, S-Tab", N_ ("Select the next or the previous row; or click it") },
    { "Enter", N_ ("Show or hide the processes of the selected job") },
    { "e, Del, F9", N_ ("End the selected job") },
    { "p", N_ ("Pause or resume it") },
    { "/", N_ ("Search the processes") },
    { "g", N_ ("Show graphs of the last 2 minutes") },
    { "m, U", N_ ("Show the models, and unload the selected one") },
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

static const char *
list_main_keys (const SpwKeyState *self)
{
  if (spw_prompt_is_asking (self->prompt) && !self->is_typing)
    /* Translators: “y” is the key, in every language */
    return _ ("y yes · any other key no");
  if (self->page == SPW_PAGE_HELP)
    return _ ("q quit · any other key goes back");
  if (self->page == SPW_PAGE_MODELS)
    return _ ("q quit · h help · U unload · m back");
  if (self->page == SPW_PAGE_MAIN && self->view.selected.pid != 0)
    return _ ("q quit · h help · e end · p pause");

  return self->page == SPW_PAGE_MAIN ? _ ("q quit · h help · g graphs") : _ ("q quit · h help");
}

/* The line at the bottom: the keys that matter most, and what the others have set. */
char *
spw_keys_describe (const SpwKeyState *self, SpwCli *cli)
{
  const SpwRowQuery *query = &self->view.query;
  double interval_s = spw_source_get_interval (spw_monitor_get_source (cli->monitor));
  GString *text;

  if (self->is_typing)
    /* Translators: %s is what is being typed */
    return g_strdup_printf (_ ("Search: %s_ · Enter keeps it · Esc clears it"), self->search);

  text = g_string_new (list_main_keys (self));
  if (self->page != SPW_PAGE_MAIN || spw_prompt_is_asking (self->prompt))
    return g_string_free (text, FALSE);

  if (query->search != NULL)
    g_string_append_printf (text, " · /%s", query->search);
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
