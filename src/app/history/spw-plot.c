/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/history/spw-plot.h"

#include <glib/gi18n.h>

#include "app/widgets/spw-compat.h"
#include "app/widgets/spw-widgets.h"
#include "base/spw-format.h"
#include "history/spw-ticks.h"

#define SMALL_LANE_SHARE 0.11
#define LANE_GAP_PX 8
#define TICK_PX 4
#define SMALL_TEXT 0.82
#define TEXT_ALPHA 0.8

/* The least distance between ticks, in heights of a line of text. */
#define TICK_SPACING 4.2

typedef struct
{
  GtkWidget *widget;
  cairo_t *cr;
  const SpwHistoryRange *range;
  PangoLayout *layout;
  GArray *ticks; /* of SpwTick */
  double width;
  double line_height;

  /* Of the lane being painted. */
  double top;
  double height;
  double ceiling;
} Plot;

typedef double (*ValueFunc) (const SpwHistoryRange *range, const SpwBucket *bucket, guint layer);

/* With NULL for @name, the text's. */
static void
set_color (Plot *self, const char *name, double alpha)
{
  GdkRGBA color;

  if (name != NULL)
    spw_compat_lookup_color (self->widget, name, &color);
  else
    spw_compat_get_color (self->widget, &color);

  cairo_set_source_rgba (self->cr, color.red, color.green, color.blue, color.alpha * alpha);
}

static double
get_x (const Plot *self, gint64 time_ms)
{
  return round (CLAMP ((double) (time_ms - self->range->from_ms) /
                           (double) MAX (self->range->to_ms - self->range->from_ms, 1),
                       0, 1) *
                self->width);
}

static double
get_y (const Plot *self, double value)
{
  return round (self->top + self->height * (1 - CLAMP (value / self->ceiling, 0, 1)));
}

/* Makes @text the next to be written, and returns its width. */
static int
set_text (Plot *self, const char *text)
{
  int width;

  pango_layout_set_text (self->layout, text, -1);
  pango_layout_get_pixel_size (self->layout, &width, NULL);
  return width;
}

static void
write_text (Plot *self, double x, double y)
{
  set_color (self, NULL, TEXT_ALPHA);
  cairo_move_to (self->cr, round (x), y);
  pango_cairo_show_layout (self->cr, self->layout);
}

/* A vertical line at each tick. */
static void
draw_ticks (Plot *self, double top, double height, double alpha)
{
  for (guint i = 0; i < self->ticks->len; i++)
    {
      double x = get_x (self, g_array_index (self->ticks, SpwTick, i).time_ms);

      cairo_rectangle (self->cr, MIN (x, self->width - 1), top, 1, height);
    }

  set_color (self, NULL, alpha);
  cairo_fill (self->cr);
}

/* Takes @limit, which says what its top stands for. */
static void
begin_lane (Plot *self, const char *title, char *limit, double height, double ceiling)
{
  g_autofree char *owned = limit;
  double y = self->height > 0 ? self->top + self->height + LANE_GAP_PX : 0;

  set_text (self, title);
  write_text (self, 0, y);
  write_text (self, self->width - set_text (self, owned), y);
  self->top = y + self->line_height;
  self->height = MAX (height, 1);
  self->ceiling = MAX (ceiling, 1);
  set_color (self, NULL, 0.05);
  cairo_rectangle (self->cr, 0, self->top, self->width, self->height);
  cairo_fill (self->cr);
  draw_ticks (self, self->top, self->height, 0.1);
}

/* Even the briefest bucket gets a pixel, so that no peak is lost; and a gap stays empty. */
static void
fill_up_to (Plot *self, const char *color, ValueFunc get_value, guint layer)
{
  const SpwBucket *buckets = (const SpwBucket *) self->range->buckets->data;

  for (guint i = 0; i < self->range->buckets->len; i++)
    {
      gboolean is_followed = i + 1 < self->range->buckets->len &&
                             spw_bucket_is_followed_by (&buckets[i], &buckets[i + 1]);
      double left = MIN (get_x (self, buckets[i].time_ms), self->width - 1);
      double right = get_x (self, is_followed ? buckets[i + 1].time_ms
                                              : buckets[i].time_ms + buckets[i].span_ms);
      double value = get_value (self->range, &buckets[i], layer);

      if (value >= 0)
        cairo_rectangle (self->cr, left, self->top + self->height, MAX (right - left, 1),
                         MIN (get_y (self, value) - self->top - self->height, -1));
    }

  set_color (self, color, 1);
  cairo_fill (self->cr);
}

/* The top of the stack of the first holders, up to @layer; behind those comes all that is in use.
 * Each holder is at its own peak, so together they can need scaling down to the total's. */
static double
get_stacked (const SpwHistoryRange *range, const SpwBucket *bucket, guint layer)
{
  double below = 0, all = 0;

  for (guint i = 0; i < SPW_BUCKET_HOLDERS && bucket->holders[i].label != NULL; i++)
    {
      all += (double) bucket->holders[i].size;
      for (guint j = 0; j <= layer && j < range->peaks->len; j++)
        if (g_array_index (range->peaks, SpwShare, j).label == bucket->holders[i].label)
          below += (double) bucket->holders[i].size;
    }

  if (layer == SPW_N_HOLDERS)
    return (double) bucket->used.max;

  return below > 0 ? below * MIN ((double) bucket->used.max / all, 1) : -1;
}

static double
get_gtt (const SpwHistoryRange *range, const SpwBucket *bucket, guint layer)
{
  if (layer == 0)
    return (double) bucket->gtt.max;

  return bucket->spilled_max >= SPW_MIB ? (double) bucket->spilled_max : -1;
}

static double
get_busy (const SpwHistoryRange *range, const SpwBucket *bucket, guint layer)
{
  return (double) bucket->busy.mean;
}

static void
mark_threshold (Plot *self, gint64 threshold, const char *color, gboolean is_dotted)
{
  if (threshold <= 0)
    return;

  set_color (self, color, 1);
  cairo_set_line_width (self->cr, 1);
  cairo_set_dash (self->cr, (double[]){ 2, 2 }, is_dotted ? 2 : 0, 0);
  cairo_move_to (self->cr, 0, get_y (self, self->ceiling - (double) threshold) + 0.5);
  cairo_rel_line_to (self->cr, self->width, 0);
  cairo_stroke (self->cr);
}

/* A tint behind the stack, and a bar along the top that is thicker the worse it was. */
static void
mark_episodes (Plot *self, gboolean as_tint)
{
  for (guint i = 0; i < self->range->episodes->len; i++)
    {
      const SpwEpisode *episode = &g_array_index (self->range->episodes, SpwEpisode, i);
      double left = MIN (get_x (self, episode->begin_ms), self->width - 3);

      set_color (self, episode->severity > SPW_SEVERITY_LOW ? "error_bg_color" : "warning_bg_color",
                 as_tint ? 0.15 : 1);
      cairo_rectangle (
          self->cr, left, self->top, MAX (get_x (self, episode->end_ms + 1000) - left, 3),
          as_tint ? self->height : 2.0 * (double) MIN (episode->severity, SPW_SEVERITY_SPILL));
      cairo_fill (self->cr);
    }
}

static void
paint_memory (Plot *self, const SpwBucket *whole, const SpwPalette *palette, double height)
{
  begin_lane (self, _ ("Memory"), spw_format_size (whole->capacity), height,
              (double) MAX (whole->capacity, whole->used.max));
  mark_episodes (self, TRUE);
  fill_up_to (self, "others_color", get_stacked, SPW_N_HOLDERS);
  for (guint layer = MIN (self->range->peaks->len, SPW_N_HOLDERS); layer > 0; layer--)
    fill_up_to (self, spw_get_holder_color_name (palette->colors[layer - 1]), get_stacked,
                layer - 1);

  mark_episodes (self, FALSE);
  mark_threshold (self, whole->low, "warning_color", TRUE);
  mark_threshold (self, whole->critical, "error_color", FALSE);
}

/* Each label is centred on its tick. One that does not fit there is left out. */
static void
paint_times (Plot *self)
{
  double bottom = self->top + self->height, free_from = 0;

  draw_ticks (self, bottom, TICK_PX, 0.5);
  for (guint i = 0; i < self->ticks->len; i++)
    {
      const SpwTick *tick = &g_array_index (self->ticks, SpwTick, i);
      double width = set_text (self, tick->label);
      double left = get_x (self, tick->time_ms) - width / 2;

      if (left < free_from || left + width > self->width)
        continue;

      write_text (self, left, bottom + TICK_PX);
      free_from = left + width + TICK_PX;
    }
}

static GArray *
find_ticks (const Plot *self)
{
  g_autoptr (GTimeZone) zone = g_time_zone_new_local ();

  return spw_ticks_find (zone, self->range->from_ms, self->range->to_ms,
                         (guint) (self->width / (TICK_SPACING * self->line_height)));
}

static void
paint_lanes (Plot *self, const SpwPalette *palette)
{
  SpwBucket whole = spw_history_range_sum_up (self->range);
  gboolean has_gtt = spw_is_known (whole.gtt.max);
  gint64 most_gtt = MAX (whole.gtt.max, SPW_GIB);
  double height = gtk_widget_get_height (self->widget);
  double small = round (height * SMALL_LANE_SHARE);

  paint_memory (self, &whole, palette,
                height - 2 * self->line_height - TICK_PX -
                    (has_gtt ? 2 : 1) * (self->line_height + small + LANE_GAP_PX));
  if (has_gtt)
    {
      begin_lane (self, _ ("System RAM"), spw_format_size (most_gtt), small, (double) most_gtt);
      fill_up_to (self, "lane_color", get_gtt, 0);
      fill_up_to (self, "error_bg_color", get_gtt, 1);
    }

  begin_lane (self, _ ("Busy"), spw_format_percent (100), small, 100);
  fill_up_to (self, "lane_color", get_busy, 0);
}

static PangoLayout *
create_layout (GtkWidget *widget)
{
  PangoLayout *layout = gtk_widget_create_pango_layout (widget, "0");
  g_autoptr (PangoAttrList) attributes = pango_attr_list_new ();

  pango_attr_list_insert (attributes, pango_attr_scale_new (SMALL_TEXT));
  pango_layout_set_attributes (layout, attributes);
  return layout;
}

void
spw_plot_range (GtkWidget *widget,
                cairo_t *cr,
                const SpwHistoryRange *range,
                const SpwPalette *palette,
                gint64 cursor_ms)
{
  g_autoptr (PangoLayout) layout = create_layout (widget);
  Plot plot = { .widget = widget,
                .cr = cr,
                .range = range,
                .layout = layout,
                .width = gtk_widget_get_width (widget) };
  int line_height;

  pango_layout_get_pixel_size (layout, NULL, &line_height);
  plot.line_height = line_height + 2;
  plot.ticks = find_ticks (&plot);
  paint_lanes (&plot, palette);
  paint_times (&plot);
  g_array_unref (plot.ticks);

  if (!spw_is_known (cursor_ms))
    return;

  set_color (&plot, NULL, 1);
  cairo_rectangle (cr, MIN (get_x (&plot, cursor_ms), plot.width - 1), plot.line_height, 1,
                   plot.top + plot.height - plot.line_height);
  cairo_fill (cr);
}
