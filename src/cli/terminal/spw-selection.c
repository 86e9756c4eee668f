/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "cli/terminal/spw-selection.h"

#include "snapshot/wording/spw-model-phrases.h"

static GArray *
list_rows (const SpwView *view, SpwMonitor *monitor)
{
  g_autoptr (GPtrArray) devices = spw_view_list_devices (view, monitor);

  return spw_process_rows_list (devices, &view->query);
}

gboolean
spw_selection_is_row (const SpwView *view, const SpwRow *row)
{
  if (row->process->members != NULL)
    return row->process->job == view->selected.job && row->gpu == view->selected.gpu;

  return view->selected.job == 0 && view->selected.pid != 0 &&
         row->process->pid == view->selected.pid &&
         row->process->start_ticks == view->selected.start_ticks && row->gpu == view->selected.gpu;
}

static int
find_row (const SpwView *view, const GArray *rows)
{
  for (guint i = 0; i < rows->len; i++)
    if (spw_selection_is_row (view, &g_array_index (rows, SpwRow, i)))
      return (int) i;

  return -1;
}

static void
select_row (SpwView *view, const SpwRow *row)
{
  view->selected.pid = row->process->pid;
  view->selected.start_ticks = row->process->start_ticks;
  view->selected.job = row->process->members != NULL ? row->process->job : 0;
  view->selected.gpu = row->gpu;
}

/* Opens the selected sum, or closes the one that is open. */
void
spw_selection_toggle (SpwView *view, SpwMonitor *monitor)
{
  g_autoptr (GArray) rows = list_rows (view, monitor);
  int index = find_row (view, rows);

  if (index < 0)
    return;

  while (g_array_index (rows, SpwRow, index).is_member)
    index--;
  select_row (view, &g_array_index (rows, SpwRow, index));
  view->query.open_job = view->query.open_job != view->selected.job ? view->selected.job : 0;
}

const SpwProcessSample *
spw_selection_get_process (const SpwView *view, SpwMonitor *monitor)
{
  g_autoptr (GArray) rows = list_rows (view, monitor);
  int index = find_row (view, rows);

  return index >= 0 ? g_array_index (rows, SpwRow, index).process : NULL;
}

/* With @scrolls the list moves along as far as it can; without, only as far as it must. The first
 * move selects the top row in view. */
void
spw_selection_move (SpwView *view, SpwMonitor *monitor, int n_rows, gboolean scrolls)
{
  g_autoptr (GArray) rows = list_rows (view, monitor);
  int n_all = (int) rows->len, n_shown = CLAMP ((int) view->n_processes_shown, 1, MAX (n_all, 1));
  int index = find_row (view, rows), first = (int) view->first_process;

  if (n_all == 0)
    return;

  first = CLAMP (first + (scrolls ? n_rows : 0), 0, n_all - n_shown);
  index = index < 0 && n_rows < n_all ? first : CLAMP (index + n_rows, 0, n_all - 1);
  if (scrolls)
    index = CLAMP (index, first, first + n_shown - 1);

  view->first_process = CLAMP (first, index - n_shown + 1, index);
  select_row (view, &g_array_index (rows, SpwRow, index));
}

void
spw_selection_click (SpwView *view, SpwMonitor *monitor, int line)
{
  g_autoptr (GArray) rows = list_rows (view, monitor);
  guint offset = line - view->first_row_line;

  if (offset < view->n_processes_shown && view->first_process + offset < rows->len)
    select_row (view, &g_array_index (rows, SpwRow, view->first_process + offset));
}

const SpwModelSample *
spw_selection_get_model (const SpwView *view, const SpwSnapshot *snapshot)
{
  for (guint i = 0; view->selected.model != NULL && i < snapshot->models->len; i++)
    {
      const SpwModelSample *model = g_ptr_array_index (snapshot->models, i);

      if (g_str_equal (model->name, view->selected.model) &&
          g_str_equal (model->server, view->selected.server))
        return model;
    }

  return NULL;
}

static void
select_model (SpwView *view, const SpwModelSample *model)
{
  spw_selection_clear (view);
  view->selected.server = g_strdup (model->server);
  view->selected.model = g_strdup (model->name);
}

/* In the order in which they are drawn. */
static GPtrArray *
list_models (const SpwSnapshot *snapshot)
{
  GPtrArray *models = g_ptr_array_new ();

  for (guint i = 0; i < snapshot->servers->len; i++)
    for (guint j = 0; j < snapshot->models->len; j++)
      if (spw_model_is_on (snapshot->models->pdata[j], snapshot->servers->pdata[i]))
        g_ptr_array_add (models, snapshot->models->pdata[j]);

  return models;
}

void
spw_selection_move_model (SpwView *view, const SpwSnapshot *snapshot, int n_rows)
{
  g_autoptr (GPtrArray) models = list_models (snapshot);
  guint index = 0;

  if (g_ptr_array_find (models, spw_selection_get_model (view, snapshot), &index))
    index = CLAMP ((int) index + n_rows, 0, (int) models->len - 1);
  if (index < models->len)
    select_model (view, models->pdata[index]);
}

void
spw_selection_click_model (SpwView *view, const SpwSnapshot *snapshot, int line)
{
  for (guint i = 0; i < MIN (snapshot->models->len, G_N_ELEMENTS (view->model_lines)); i++)
    if (view->model_lines[i] == (guint) line + 1)
      select_model (view, snapshot->models->pdata[i]);
}

void
spw_selection_clear (SpwView *view)
{
  g_clear_pointer (&view->selected.server, g_free);
  g_clear_pointer (&view->selected.model, g_free);
}
