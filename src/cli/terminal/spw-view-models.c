/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

/* The model servers, each above its models. */

#include <glib/gi18n.h>

#include "cli/terminal/spw-selection.h"
#include "snapshot/wording/spw-model-phrases.h"

#define INDENT 2

static void
draw_server (SpwView *view,
             const SpwSnapshot *snapshot,
             const SpwServerSample *server,
             SpwScreen *screen)
{
  g_autofree char *title = spw_describe_server (server);
  guint n_models = 0;

  if (!server->answering && server->problem != NULL)
    {
      spw_screen_add_paragraph (screen, SPW_STYLE_WARNING, 0, server->problem);
      return;
    }

  spw_screen_add_paragraph (screen, SPW_STYLE_PLAIN, 0, title);
  for (guint i = 0; i < snapshot->models->len; i++)
    if (spw_model_is_on (snapshot->models->pdata[i], server))
      {
        const SpwModelSample *model = g_ptr_array_index (snapshot->models, i);
        g_autofree char *facts = spw_describe_model (snapshot, model);

        spw_screen_begin_line (screen);
        spw_screen_move_to (screen, INDENT);
        spw_screen_add_within (screen, SPW_STYLE_STRONG, model->name, screen->width / 2);
        spw_screen_move_to (screen, screen->column + INDENT);
        spw_screen_add (screen, SPW_STYLE_PLAIN, facts);
        if (i < G_N_ELEMENTS (view->model_lines))
          view->model_lines[i] = screen->lines->len;
        if (model == spw_selection_get_model (view, snapshot))
          screen->selected_line = screen->lines->len;
        n_models++;
      }

  if (n_models > 0)
    return;

  spw_screen_move_to (screen, screen->column + INDENT);
  spw_screen_add (screen, SPW_STYLE_DIM, spw_describe_server_state (server));
}

void
spw_view_draw_models (SpwView *self, const SpwSnapshot *snapshot, SpwScreen *screen)
{
  if (snapshot->servers->len == 0)
    return;

  if (screen->column > 0)
    spw_screen_begin_line (screen);

  spw_screen_add_paragraph (screen, SPW_STYLE_STRONG, 0, _ ("Models"));
  for (guint i = 0; i < snapshot->servers->len; i++)
    draw_server (self, snapshot, snapshot->servers->pdata[i], screen);
}
