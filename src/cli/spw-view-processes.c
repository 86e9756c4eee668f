/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The processes of all shown GPUs in one table, largest first. */

#include "config.h"

#include <glib/gi18n.h>

#include "cli/spw-table.h"
#include "cli/spw-view.h"
#include "core/spw-format.h"
#include "core/spw-order.h"

typedef struct
{
  SpwRow of;
  guint gpu;
} Row;

static const SpwColumn columns[] = {
  { N_ ("GPU"), SPW_COLUMN_NUMBER, 0 },  { N_ ("PID"), SPW_COLUMN_NUMBER, 0 },
  { N_ ("NAME"), SPW_COLUMN_NAME, 0 },   { N_ ("USER"), SPW_COLUMN_NAME, 7 },
  { N_ ("VRAM"), SPW_COLUMN_FIGURE, 0 }, { N_ ("CHANGE"), SPW_COLUMN_NUMBER, 8 },
  { N_ ("GTT"), SPW_COLUMN_FIGURE, 2 },  { N_ ("SPILLED"), SPW_COLUMN_FIGURE, 1 },
  { N_ ("BUSY"), SPW_COLUMN_FIGURE, 5 }, { N_ ("CPU"), SPW_COLUMN_FIGURE, 6 },
  { N_ ("RSS"), SPW_COLUMN_FIGURE, 3 },  { N_ ("TIME"), SPW_COLUMN_NUMBER, 4 },
};

static int
compare_rows (gconstpointer a, gconstpointer b)
{
  const Row *first = a, *second = b;
  const SpwOrder order = { SPW_SORT_VRAM };

  return spw_order_compare (&order, &first->of, &second->of);
}

static GArray *
list_rows (const GPtrArray *devices)
{
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (Row));

  for (guint i = 0; i < devices->len; i++)
    {
      Row row = { { spw_device_get_sample (devices->pdata[i]) },
                  spw_device_get_index (devices->pdata[i]) };

      for (guint j = 0; j < row.of.device->processes->len; j++)
        {
          row.of.process = g_ptr_array_index (row.of.device->processes, j);
          row.of.change =
              spw_device_verdict_get_change (spw_device_get_verdict (devices->pdata[i]), j);
          g_array_append_val (rows, row);
        }
    }
  g_array_sort (rows, compare_rows);

  return rows;
}

static void
add_row (SpwTable *table, const Row *row, gboolean names_gpu)
{
  const SpwProcessSample *process = row->of.process;
  g_autofree char *key = g_strdup_printf ("%s/%" G_GINT64_FORMAT, row->of.device->id, process->pid);

  spw_table_begin_row (table, key);
  spw_table_take_cell (table, SPW_STYLE_PLAIN, names_gpu ? g_strdup_printf ("%u", row->gpu) : NULL);
  spw_table_take_cell (table, SPW_STYLE_PLAIN, g_strdup_printf ("%" G_GINT64_FORMAT, process->pid));
  spw_table_take_cell (table, SPW_STYLE_PLAIN, g_strdup (process->label));
  spw_table_take_cell (table, SPW_STYLE_PLAIN,
                       g_strdup (process->user != NULL ? process->user : SPW_DASH));
  spw_table_take_cell (
      table, SPW_STYLE_STRONG,
      spw_format_estimate (spw_format_size (process->vram), process->vram_is_estimate));
  spw_table_take_cell (table, SPW_STYLE_DIM, spw_format_change (row->of.change));
  spw_table_take_cell (
      table, SPW_STYLE_PLAIN,
      spw_format_estimate (spw_format_size (process->gtt), process->gtt_is_estimate));
  spw_table_take_cell (table, SPW_STYLE_BAD,
                       process->spilled >= SPW_MIB ? spw_format_size (process->spilled) : NULL);
  spw_table_take_cell (
      table, SPW_STYLE_PLAIN,
      spw_format_estimate (spw_format_percent (process->busy_percent), process->busy_is_estimate));
  spw_table_take_cell (table, SPW_STYLE_PLAIN, spw_format_percent (process->cpu_percent));
  spw_table_take_cell (table, SPW_STYLE_PLAIN, spw_format_size (process->rss));
  spw_table_take_cell (table, SPW_STYLE_PLAIN, spw_format_duration (process->elapsed_s));
}

/* What the table leaves out; NULL if nothing. */
static char *
describe_rest (const GPtrArray *devices, guint n_hidden)
{
  g_autoptr (GString) text = g_string_new (NULL);
  gint64 unattributed = 0;

  for (guint i = 0; i < devices->len; i++)
    unattributed =
        spw_size_add (unattributed, spw_device_get_sample (devices->pdata[i])->unattributed);

  if (n_hidden > 0)
    g_string_printf (text, ngettext ("%u more process.", "%u more processes.", n_hidden), n_hidden);
  if (unattributed >= SPW_MIB)
    {
      g_autofree char *size = spw_format_size (unattributed);

      g_string_append (text, text->len > 0 ? " " : "");
      /* Translators: %s is a size that no visible process explains */
      g_string_append_printf (text, _ ("%s unattributed."), size);
    }

  return text->len > 0 ? g_strdup (text->str) : NULL;
}

void
spw_view_draw_processes (const SpwView *self, SpwMonitor *monitor, SpwScreen *screen)
{
  g_autoptr (GPtrArray) devices = spw_view_list_devices (self, monitor);
  g_autoptr (GArray) rows = list_rows (devices);
  g_autoptr (SpwTable) table = spw_table_new (screen, columns, G_N_ELEMENTS (columns));
  guint n_shown = MIN (rows->len, self->max_processes);
  g_autofree char *rest = NULL;

  if (screen->column > 0)
    spw_screen_begin_line (screen);

  /* The titles and the closing line take one each. */
  if (self->max_lines > 0)
    n_shown = MIN (n_shown, self->max_lines - MIN (screen->lines->len + 2, self->max_lines));

  for (guint i = 0; i < n_shown; i++)
    add_row (table, &g_array_index (rows, Row, i), devices->len > 1);
  if (n_shown > 0)
    spw_table_print (table);
  if (rows->len == 0)
    spw_screen_add_paragraph (screen, SPW_STYLE_DIM, 0,
                              _ ("No visible process is using GPU memory."));

  rest = describe_rest (devices, rows->len - n_shown);
  if (rest != NULL)
    spw_screen_add_paragraph (screen, SPW_STYLE_DIM, 0, rest);
}
