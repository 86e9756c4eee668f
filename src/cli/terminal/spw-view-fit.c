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

  return fit->verdict == SPW_FIT_NO && fit->unload->len == 0 ? SPW_STYLE_BAD : SPW_STYLE_WARNING;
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

static void
list_parts (const SpwGpuShare *share, Part parts[N_PARTS])
{
  parts[0] = (Part){ _ ("Weights"), share->weights, { "█", "#" } };
  parts[1] = (Part){ _ ("Cache"), share->cache, { "▓", "=" } };
  parts[2] = (Part){ _ ("Compute"), share->compute, { "▒", "+" } };
  parts[3] = (Part){ _ ("Overhead"), share->overhead, { "░", ":" } };
}

/* The need of the GPU at @index above what it has free. A bar's whole width stands for @full. */
static void
draw_bars (const SpwFit *fit, guint index, gint64 full, SpwScreen *screen)
{
  const SpwGpuShare *share = &fit->estimate.shares[index];
  const SpwFitGpu *gpu = &fit->estimate.gpus[index];
  guint width = CLAMP ((int) screen->width - 24, 8, MAX_BAR_WIDTH);
  double scale = width / (double) full;
  Part parts[N_PARTS];
  gint64 sum = 0;

  list_parts (share, parts);
  begin_indented (screen);
  for (guint i = 0; i < N_PARTS; i++)
    {
      sum = MIN (sum + parts[i].size, share->need);
      draw_up_to (screen, INDENT + lround ((double) sum * scale), SPW_STYLE_ACCENT,
                  parts[i].glyphs[screen->ascii]);
    }
  spw_screen_move_to (screen, INDENT + width + 1);
  draw_size (screen, _ ("Need"), share->need);

  begin_indented (screen);
  draw_up_to (screen, INDENT + lround ((double) spw_size_subtract (gpu->free, gpu->margin) * scale),
              get_style (fit), screen->ascii ? "-" : "━");
  draw_up_to (screen, INDENT + lround ((double) gpu->free * scale), SPW_STYLE_DIM,
              screen->ascii ? "." : "┄");
  spw_screen_move_to (screen, INDENT + width + 1);
  draw_size (screen, _ ("Free"), gpu->free);
}

static void
draw_gpus (const SpwFit *fit, SpwScreen *screen)
{
  gint64 full = 1;

  for (guint i = 0; i < fit->gpus.length; i++)
    full = MAX (full, MAX (fit->estimate.shares[fit->gpus.indexes[i]].need,
                           fit->estimate.gpus[fit->gpus.indexes[i]].free));

  for (guint i = 0; i < fit->gpus.length; i++)
    {
      g_autofree char *name = spw_describe_fit_gpu (fit, fit->gpus.indexes[i]);

      if (fit->gpus.length > 1)
        spw_screen_add_paragraph (screen, SPW_STYLE_PLAIN, INDENT, name);
      draw_bars (fit, fit->gpus.indexes[i], full, screen);
    }
}

/* With the sums over all GPUs. */
static void
draw_legend (const SpwFit *fit, SpwScreen *screen)
{
  Part parts[N_PARTS + 1] = { [N_PARTS] = { _ ("Margin"), fit->margin, { "┄", "." } } };

  list_parts (&fit->total, parts);
  for (guint i = 0; i <= N_PARTS; i++)
    {
      if (i > 0 && parts[i].size == 0)
        continue;

      if (i == 0 || screen->column + 24 > screen->width)
        begin_indented (screen);
      else
        spw_screen_move_to (screen, screen->column + INDENT);
      spw_screen_add (screen, i < N_PARTS ? SPW_STYLE_ACCENT : SPW_STYLE_DIM,
                      parts[i].glyphs[screen->ascii]);
      draw_size (screen, parts[i].name, parts[i].size);
    }
}

/* One line to paste stands beside its way at @column, if that is not 0 and there is room. */
static void
draw_way (const SpwFit *fit, const SpwWay *way, guint column, SpwScreen *screen)
{
  g_autofree char *what = spw_describe_way (way);
  g_auto (GStrv) lines = spw_way_spell (way, fit->question.host);

  spw_screen_add_paragraph (screen, SPW_STYLE_PLAIN, INDENT, what);
  if (column > 0 && g_strv_length (lines) == 1 &&
      column + spw_screen_measure (screen, lines[0]) <= screen->width)
    {
      spw_screen_move_to (screen, column);
      spw_screen_add (screen, SPW_STYLE_ACCENT, lines[0]);
      return;
    }

  for (guint i = 0; lines[i] != NULL; i++)
    spw_screen_add_paragraph (screen, SPW_STYLE_ACCENT, 2 * INDENT, lines[i]);
}

static void
draw_ways (const SpwFit *fit, const SpwFitAdvice *advice, SpwScreen *screen)
{
  guint column = 0;

  for (guint i = advice->has_plan; i < advice->ways->len; i++)
    {
      g_autofree char *what = spw_describe_way (&g_array_index (advice->ways, SpwWay, i));

      column = MAX (column, 2 * INDENT + spw_screen_measure (screen, what));
    }

  for (guint i = 0; i < advice->ways->len; i++)
    {
      if (spw_introduce_way (advice, i) != NULL)
        {
          spw_screen_begin_line (screen);
          spw_screen_add_paragraph (screen, SPW_STYLE_STRONG, 0, spw_introduce_way (advice, i));
        }
      draw_way (fit, &g_array_index (advice->ways, SpwWay, i),
                i == 0 && advice->has_plan ? 0 : column, screen);
    }
}

static void
draw_headline (const SpwFit *fit, SpwScreen *screen)
{
  gboolean names_gpu = fit->gpus.length == 1 && fit->estimate.gpus[fit->tightest].slot != NULL;
  g_autofree char *gpu = names_gpu ? spw_describe_fit_gpu (fit, fit->tightest) : NULL;
  g_autofree char *label = spw_label_fit (fit), *headline = g_strjoin (" · ", label, gpu, NULL);

  spw_screen_add_paragraph (screen, get_style (fit), 0, headline);
}

void
spw_view_draw_fit (const SpwFit *fit, SpwScreen *screen)
{
  g_autofree char *sentence = spw_describe_fit (fit), *headroom = NULL;
  g_auto (SpwFitAdvice) advice = { 0 };
  g_auto (GStrv) notes = NULL;

  spw_fit_advise (&advice, fit);
  headroom = spw_describe_headroom (fit, &advice);
  notes = spw_fit_list_notes (fit, &advice);

  draw_headline (fit, screen);
  spw_screen_add_paragraph (screen, SPW_STYLE_PLAIN, 0, sentence);
  if (headroom != NULL)
    spw_screen_add_paragraph (screen, SPW_STYLE_PLAIN, 0, headroom);

  spw_screen_begin_line (screen);
  draw_gpus (fit, screen);
  draw_legend (fit, screen);
  draw_ways (fit, &advice, screen);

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
      spw_table_take_cell (table, SPW_STYLE_PLAIN, spw_format_fit_context (&fit));
      spw_table_take_cell (table, SPW_STYLE_PLAIN, spw_format_fit_need (&fit));
      spw_table_take_cell (table, fit.is_loaded ? SPW_STYLE_ACCENT : get_style (&fit),
                           spw_label_listed_fit (&fit));
    }

  spw_table_print (table);
}
