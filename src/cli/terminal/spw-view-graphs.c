/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The last two minutes of VRAM, GTT and load. */

#include "config.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "cli/terminal/spw-view.h"
#include "snapshot/wording/spw-trouble-phrases.h"

#define GAP 2
#define MIN_HEIGHT 2
#define BRAILLE_BLANK 0x2800

/* A cell of Braille is two dots wide and four high. */
#define DOTS_HIGH 4

/* The height of each column of dots, oldest first. Even 0 has a dot, so that only the unknown is
 * blank. */
static guint *
measure (SpwSeries *series, guint n_columns, guint n_dots)
{
  guint *heights = g_new (guint, n_columns);
  double ceiling = spw_series_get_ceiling (series);

  for (guint i = 0; i < n_columns; i++)
    {
      double peak =
          spw_series_get_peak (series, n_columns - 1 - i, (double) SPW_SERIES_SPAN_S / n_columns);

      heights[i] = isnan (peak) ? 0 : (guint) fmax (round (fmin (peak / ceiling, 1) * n_dots), 1);
    }

  return heights;
}

static gunichar
get_cell (guint left, guint right, gboolean ascii)
{
  static const guint8 left_dots[] = { 0, 0x40, 0x44, 0x46, 0x47 };
  static const guint8 right_dots[] = { 0, 0x80, 0xA0, 0xB0, 0xB8 };

  if (ascii || left + right == 0)
    return " _.:#"[MAX (left, right)];

  return BRAILLE_BLANK | left_dots[left] | right_dots[right];
}

/* @below is the number of dots under this row. */
static void
draw_row (SpwScreen *screen, const guint *heights, guint width, guint below)
{
  g_autoptr (GString) row = g_string_new (NULL);

  for (guint i = 0; i < 2 * width; i += 2)
    g_string_append_unichar (
        row, get_cell (CLAMP (heights[i], below, below + DOTS_HIGH) - below,
                       CLAMP (heights[i + 1], below, below + DOTS_HIGH) - below, screen->ascii));

  spw_screen_add (screen, SPW_STYLE_ACCENT, row->str);
}

/* "VRAM 3.2 of 16.0 GiB": the newest reading, and the top of the graph. */
static char *
create_title (SpwDevice *device, SpwGraph graph)
{
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  double ceiling = spw_series_get_ceiling (spw_device_get_series (device, graph));
  gint64 used = graph == SPW_GRAPH_VRAM ? sample->vram_used : sample->gtt_used;
  const char *name = graph == SPW_GRAPH_VRAM ? _ ("VRAM") : _ ("In RAM");
  g_autofree char *figure =
      graph == SPW_GRAPH_BUSY
          ? spw_format_percent (sample->busy_percent)
          : spw_format_size_of (used, spw_is_known (used) && isfinite (ceiling) ? (gint64) ceiling
                                                                                : SPW_UNKNOWN);

  return g_strjoin (" ", graph == SPW_GRAPH_BUSY ? _ ("Busy") : name, figure, NULL);
}

/* Draws @n_graphs from @first on, side by side, under a line of titles. */
static void
draw_band (SpwScreen *screen,
           SpwDevice *device,
           const SpwGraph *first,
           guint n_graphs,
           guint height)
{
  guint width = MAX ((screen->width + GAP) / n_graphs, GAP + 1) - GAP;
  g_autoptr (GPtrArray) heights = g_ptr_array_new_with_free_func (g_free);

  spw_screen_begin_line (screen);
  for (guint i = 0; i < n_graphs; i++)
    {
      g_autofree char *title = create_title (device, first[i]);

      spw_screen_move_to (screen, i * (width + GAP));
      spw_screen_add_within (screen, SPW_STYLE_PLAIN, title, width);
      g_ptr_array_add (heights, measure (spw_device_get_series (device, first[i]), 2 * width,
                                         height * DOTS_HIGH));
    }

  for (guint row = height; row > 0; row--)
    {
      spw_screen_begin_line (screen);
      for (guint i = 0; i < n_graphs; i++)
        {
          spw_screen_move_to (screen, i * (width + GAP));
          draw_row (screen, heights->pdata[i], width, (row - 1) * DOTS_HIGH);
        }
    }
}

static void
draw_device (SpwScreen *screen, SpwDevice *device, guint n_lines, gboolean is_alone)
{
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  g_autofree char *title =
      g_strdup_printf (_ ("GPU %u: %s"), spw_device_get_index (device), sample->name);
  g_autofree char *growth = spw_describe_culprit (spw_device_get_snapshot (device), sample,
                                                  spw_device_get_verdict (device));
  gboolean has_gtt = spw_device_sample_tells_gtt (sample);
  const SpwGraph graphs[] = { SPW_GRAPH_VRAM, has_gtt ? SPW_GRAPH_GTT : SPW_GRAPH_BUSY,
                              SPW_GRAPH_BUSY };
  guint n_graphs = has_gtt ? 3 : 2, n_stacked = (n_lines - 1) / n_graphs;

  spw_screen_begin_line (screen);
  spw_screen_add (screen, SPW_STYLE_STRONG, title);
  spw_screen_move_to (screen, screen->column + GAP);
  spw_screen_add (screen, SPW_STYLE_WARNING, growth != NULL ? growth : "");

  if (is_alone && n_stacked > MIN_HEIGHT)
    for (guint i = 0; i < n_graphs; i++)
      draw_band (screen, device, &graphs[i], 1, n_stacked - 1);
  else
    draw_band (screen, device, graphs, n_graphs, n_lines - 2);
}

void
spw_view_draw_graphs (const SpwView *self, SpwMonitor *monitor, SpwScreen *screen)
{
  g_autoptr (GPtrArray) devices = spw_view_list_devices (self, monitor);
  guint n_lines, n_shown;

  spw_view_draw_origin (monitor, screen);
  n_lines = MAX (self->max_lines, screen->lines->len + MIN_HEIGHT + 3) - screen->lines->len - 1;
  n_shown = MIN (devices->len, n_lines / (MIN_HEIGHT + 2));
  for (guint i = 0; i < n_shown; i++)
    draw_device (screen, devices->pdata[i], n_lines / n_shown, devices->len == 1);

  if (devices->len == 0)
    spw_screen_add_paragraph (screen, SPW_STYLE_STRONG, 0, _ ("No GPU found."));
  else
    spw_screen_add_paragraph (
        screen, SPW_STYLE_DIM, 0,
        n_shown < devices->len
            ? _ ("The last 2 minutes. Press a number for a GPU that is not shown.")
            : _ ("The last 2 minutes."));
}
