/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/terminal/spw-view-fit.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "cli/terminal/spw-table.h"
#include "models/fit/spw-fit-phrases.h"

#define INDENT 2
#define MAX_BAR_WIDTH 60
#define N_PARTS 4

typedef struct
{
  const char *name;
  gint64 size;
  const char *glyphs[2]; /* in Unicode and in ASCII */
} Part;

static SpwStyle
get_style (const SpwFit *fit)
{
  if (fit->verdict == SPW_FIT_FITS)
    return SPW_STYLE_GOOD;

  return fit->verdict == SPW_FIT_TIGHT || fit->unload->len > 0 ? SPW_STYLE_WARNING : SPW_STYLE_BAD;
}

static void
begin_indented (SpwScreen *screen)
{
  spw_screen_begin_line (screen);
  spw_screen_move_to (screen, INDENT);
}

static void
draw_up_to (SpwScreen *screen, guint column, SpwStyle style, const char *glyph)
{
  g_autoptr (GString) run = g_string_new (NULL);

  for (guint i = screen->column; i < column; i++)
    g_string_append (run, glyph);
  spw_screen_add (screen, style, run->str);
}

static void
draw_size (SpwScreen *screen, const char *name, gint64 size)
{
  g_autofree char *text = spw_format_size (size);

  spw_screen_add (screen, SPW_STYLE_PLAIN, " ");
  spw_screen_add (screen, SPW_STYLE_PLAIN, name);
  spw_screen_add (screen, SPW_STYLE_PLAIN, " ");
  spw_screen_add (screen, SPW_STYLE_STRONG, text);
}

/* The need above what is free, on one scale, and a legend. */
static void
draw_bars (const SpwFit *fit, SpwScreen *screen)
{
  const Part parts[N_PARTS] = {
    { _ ("Weights"), fit->parts.weights, { "█", "#" } },
    { _ ("Cache"), fit->parts.cache, { "▓", "=" } },
    { _ ("Compute"), fit->parts.compute, { "▒", "+" } },
    { _ ("Overhead"), fit->overhead, { "░", ":" } },
  };
  gint64 free = fit->question.free, sum = 0;
  guint width = CLAMP ((int) screen->width - 24, 8, MAX_BAR_WIDTH);
  double scale = width / (double) MAX (MAX (fit->need, free), 1);

  begin_indented (screen);
  for (guint i = 0; i < N_PARTS; i++)
    {
      sum += parts[i].size;
      draw_up_to (screen, INDENT + lround ((double) sum * scale), SPW_STYLE_ACCENT,
                  parts[i].glyphs[screen->ascii]);
    }
  spw_screen_move_to (screen, INDENT + width + 1);
  draw_size (screen, _ ("Need"), fit->need);

  begin_indented (screen);
  draw_up_to (screen,
              INDENT + lround ((double) spw_size_subtract (free, fit->question.margin) * scale),
              get_style (fit), screen->ascii ? "-" : "━");
  draw_up_to (screen, INDENT + lround ((double) free * scale), SPW_STYLE_DIM,
              screen->ascii ? "." : "┄");
  spw_screen_move_to (screen, INDENT + width + 1);
  draw_size (screen, _ ("Free"), free);

  for (guint i = 0; i <= N_PARTS; i++)
    {
      const Part *part =
          i < N_PARTS ? &parts[i] : &(Part){ _ ("Margin"), fit->question.margin, { "┄", "." } };

      if (i == 0 || screen->column + 24 > screen->width)
        begin_indented (screen);
      else
        spw_screen_move_to (screen, screen->column + INDENT);
      spw_screen_add (screen, i < N_PARTS ? SPW_STYLE_ACCENT : SPW_STYLE_DIM,
                      part->glyphs[screen->ascii]);
      draw_size (screen, part->name, part->size);
    }
}

static void
draw_ways (const GArray *ways, SpwScreen *screen)
{
  guint column = 0;

  for (guint i = 0; i < ways->len; i++)
    column = MAX (column,
                  2 * INDENT + spw_screen_measure (screen, g_array_index (ways, SpwWay, i).what));

  spw_screen_begin_line (screen);
  spw_screen_add_paragraph (screen, SPW_STYLE_STRONG, 0, _ ("Any one of these makes room:"));
  for (guint i = 0; i < ways->len; i++)
    {
      const SpwWay *way = &g_array_index (ways, SpwWay, i);

      spw_screen_add_paragraph (screen, SPW_STYLE_PLAIN, INDENT, way->what);
      if (column + spw_screen_measure (screen, way->how) > screen->width)
        spw_screen_add_paragraph (screen, SPW_STYLE_ACCENT, 2 * INDENT, way->how);
      else
        {
          spw_screen_move_to (screen, column);
          spw_screen_add (screen, SPW_STYLE_ACCENT, way->how);
        }
    }
}

/* @gpu_name is nullable. */
void
spw_view_draw_fit (const SpwFit *fit, const char *gpu_name, SpwScreen *screen)
{
  SpwFitAdvice advice = spw_fit_advise (fit);
  g_autofree char *label = spw_label_fit (fit), *sentence = spw_describe_fit (fit);
  g_autofree char *headline = g_strjoin (" · ", label, gpu_name, NULL);
  g_autofree char *headroom = spw_describe_headroom (fit, &advice);
  g_autoptr (GArray) ways = spw_fit_list_ways (fit, &advice);
  g_auto (GStrv) notes = spw_fit_list_notes (fit, &advice);

  spw_screen_add_paragraph (screen, get_style (fit), 0, headline);
  spw_screen_add_paragraph (screen, SPW_STYLE_PLAIN, 0, sentence);
  if (headroom != NULL)
    spw_screen_add_paragraph (screen, SPW_STYLE_PLAIN, 0, headroom);

  spw_screen_begin_line (screen);
  draw_bars (fit, screen);
  if (ways->len > 0)
    draw_ways (ways, screen);

  if (notes[0] != NULL)
    spw_screen_begin_line (screen);
  for (guint i = 0; notes[i] != NULL; i++)
    spw_screen_add_paragraph (screen, SPW_STYLE_DIM, 0, notes[i]);
}

/* Leaves out the entries that have a problem. @question lacks its entry and options. */
void
spw_view_draw_fits (const SpwCatalog *catalog, SpwFitQuestion question, SpwScreen *screen)
{
  static const SpwColumn columns[] = {
    { N_ ("Model"), SPW_COLUMN_NAME },        { N_ ("From"), SPW_COLUMN_TEXT, 2 },
    { N_ ("Context"), SPW_COLUMN_NUMBER, 1 }, { N_ ("Need"), SPW_COLUMN_NUMBER },
    { N_ ("Verdict"), SPW_COLUMN_NAME },
  };
  g_autoptr (SpwTable) table = spw_table_new (screen, columns, G_N_ELEMENTS (columns));

  for (guint i = 0; i < catalog->entries->len; i++)
    {
      const SpwCatalogEntry *entry = g_ptr_array_index (catalog->entries, i);
      g_auto (SpwFit) fit = { 0 };

      if (entry->shape == NULL)
        continue;

      question.entry = entry;
      question.options = &entry->options;
      spw_fit_judge (&fit, &question);
      spw_table_begin_row (table, entry->name);
      spw_table_take_cell (table, SPW_STYLE_STRONG, g_strdup (entry->name));
      spw_table_take_cell (table, SPW_STYLE_DIM, g_strdup (spw_describe_origin (entry)));
      spw_table_take_cell (table, SPW_STYLE_PLAIN,
                           g_strdup_printf ("%" G_GINT64_FORMAT, fit.options.context));
      spw_table_take_cell (table, SPW_STYLE_PLAIN,
                           spw_format_estimate (spw_format_size (fit.need), !fit.is_measured));
      spw_table_take_cell (table, fit.is_loaded ? SPW_STYLE_ACCENT : get_style (&fit),
                           fit.is_loaded ? g_strdup (_ ("Loaded")) : spw_label_fit (&fit));
    }

  spw_table_print (table);
}
