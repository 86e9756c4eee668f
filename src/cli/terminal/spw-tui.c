/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/terminal/spw-tui.h"

#include <curses.h>
#include <glib/gi18n.h>

#include "cli/terminal/spw-curses.h"
#include "cli/terminal/spw-keys.h"
#include "cli/terminal/spw-selection.h"

#define MIN_PROCESS_ROWS 4

struct _SpwTui
{
  SpwCli *cli;
  SpwCurses *curses;

  SpwScreen *shown;
  SpwScreen *before; /* of the sample before, for the highlights */
  SpwKeyState state;
  gboolean has_ended;
};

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

  spw_curses_show (self->curses, self->shown, self->state.first_line, footer);
}

static void
prompt_changed_cb (gpointer self)
{
  redraw (self);
}

static void
key_cb (int key, gpointer user_data)
{
  SpwTui *self = user_data;

  spw_keys_handle (&self->state, self->cli, key);
  redraw (self);
}

/* Takes the terminal over. Returns NULL if curses does not know how to drive it. */
SpwTui *
spw_tui_open (SpwCli *cli)
{
  g_autofree SpwTui *self = g_new0 (SpwTui, 1);

  self->curses = spw_curses_open (cli, key_cb, self);
  if (self->curses == NULL)
    return NULL;

  self->cli = cli;
  self->state.view =
      (SpwView){ .sparklines = TRUE, .query.groups_apps = TRUE, .max_processes = G_MAXUINT };
  self->state.prompt = spw_prompt_new (cli->monitor, prompt_changed_cb, self);

  return g_steal_pointer (&self);
}

/* Gives the terminal back as it was. */
void
spw_tui_close (SpwTui *self)
{
  spw_curses_close (self->curses);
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
