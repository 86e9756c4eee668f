/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/terminal/spw-table.h"

#include <glib/gi18n.h>

#define MIN_NAME_WIDTH 14
#define MAX_NAME_WIDTH 36

struct _SpwTable
{
  SpwScreen *screen;
  const SpwColumn *columns;
  guint n_columns;
  guint *widths; /* 0 for a column that is left out */
  guint gap;
  GArray *cells; /* of SpwSpan, row by row */
  char *row_key;
};

static void
cell_clear (gpointer cell)
{
  g_free (((SpwSpan *) cell)->text);
}

SpwTable *
spw_table_new (SpwScreen *screen, const SpwColumn *columns, guint n_columns)
{
  SpwTable *self = g_new0 (SpwTable, 1);

  self->screen = screen;
  self->columns = columns;
  self->n_columns = n_columns;
  self->widths = g_new0 (guint, n_columns);
  self->cells = g_array_new (FALSE, FALSE, sizeof (SpwSpan));
  g_array_set_clear_func (self->cells, cell_clear);

  return self;
}

void
spw_table_free (SpwTable *self)
{
  g_free (self->widths);
  g_array_unref (self->cells);
  g_free (self->row_key);
  g_free (self);
}

/* @key names what the row is about, from one screen to the next. */
void
spw_table_begin_row (SpwTable *self, const char *key)
{
  g_free (self->row_key);
  self->row_key = g_strdup (key);
}

/* Takes @text for the row's next cell. A column whose cells are all NULL is left out. */
void
spw_table_take_cell (SpwTable *self, SpwStyle style, char *text)
{
  guint index = self->cells->len % self->n_columns;
  const SpwColumn *column = &self->columns[index];
  SpwSpan cell = { text, style };

  if (text != NULL)
    {
      guint width = MAX (spw_screen_measure (self->screen, text),
                         spw_screen_measure (self->screen, _ (column->title)));

      self->widths[index] =
          MAX (self->widths[index],
               column->kind == SPW_COLUMN_NAME ? MIN (width, MAX_NAME_WIDTH) : width);
      if (column->kind == SPW_COLUMN_FIGURE)
        cell.style = spw_screen_track (self->screen, self->row_key, column->title, text, style);
    }
  g_array_append_val (self->cells, cell);
}

static guint
get_excess (const SpwTable *self)
{
  guint total = 0;

  for (guint i = 0; i < self->n_columns; i++)
    if (self->widths[i] > 0)
      total += self->widths[i] + (total > 0 ? self->gap : 0);

  return total - MIN (total, self->screen->width);
}

static void
cut_names (SpwTable *self)
{
  for (guint i = 0; i < self->n_columns; i++)
    if (self->columns[i].kind == SPW_COLUMN_NAME && self->widths[i] > MIN_NAME_WIDTH)
      self->widths[i] -= MIN (get_excess (self), self->widths[i] - MIN_NAME_WIDTH);
}

static void
fit (SpwTable *self)
{
  self->gap = 2;
  cut_names (self);
  if (get_excess (self) > 0)
    self->gap = 1;

  for (guint spare = self->n_columns; spare > 0; spare--)
    for (guint i = 0; i < self->n_columns && get_excess (self) > 0; i++)
      if (self->columns[i].spare == spare)
        self->widths[i] = 0;
}

static void
print_row (SpwTable *self, const SpwSpan *cells)
{
  guint start = 0;

  spw_screen_begin_line (self->screen);
  for (guint i = 0; i < self->n_columns; i++)
    {
      const char *text = cells[i].text != NULL ? cells[i].text : "";
      gboolean aligns_end = self->columns[i].kind <= SPW_COLUMN_NUMBER;

      if (self->widths[i] == 0)
        continue;

      spw_screen_move_to (
          self->screen,
          start + (aligns_end ? self->widths[i] - spw_screen_measure (self->screen, text) : 0));
      spw_screen_add_within (self->screen, cells[i].style, text, self->widths[i]);
      start += self->widths[i] + self->gap;
    }
}

void
spw_table_print (SpwTable *self)
{
  g_autofree SpwSpan *titles = g_new (SpwSpan, self->n_columns);

  for (guint i = 0; i < self->n_columns; i++)
    titles[i] = (SpwSpan){ _ (self->columns[i].title), SPW_STYLE_DIM };

  fit (self);
  print_row (self, titles);
  for (guint i = 0; i < self->cells->len; i += self->n_columns)
    print_row (self, &g_array_index (self->cells, SpwSpan, i));
}
