/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/history/spw-plot.h"

#include <glib/gi18n.h>

#include "app/widgets/spw-compat.h"
#include "base/spw-format.h"
#include "history/spw-history-phrases.h"

#define SMALL_LANE_PX 34
#define LANE_GAP_PX 8
#define SMALL_TEXT 0.8
#define DAYS_ALONE_OVER_MS (4 * 24 * SPW_HOUR_MS)

typedef struct
{
  GtkWidget *widget;
  cairo_t *cr;
  const SpwHistoryRange *range;
  PangoLayout *layout;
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

/* @align runs from 0, at the left, to 1. */
static void
write_text (Plot *self, const char *text, double align, double y)
{
  int width;

  pango_layout_set_text (self->layout, text, -1);
  pango_layout_get_pixel_size (self->layout, &width, NULL);
  set_color (self, NULL, 0.7);
  cairo_move_to (self->cr, round ((self->width - width) * align), y);
  pango_cairo_show_layout (self->cr, self->layout);
}

/* Takes @limit, which says what its top stands for. */
static void
begin_lane (Plot *self, const char *title, char *limit, double height, double ceiling)
{
  g_autofree char *owned = limit;
  double y = self->height > 0 ? self->top + self->height + LANE_GAP_PX : 0;

  write_text (self, title, 0, y);
  write_text (self, owned, 1, y);
  self->top = y + self->line_height;
  self->height = MAX (height, 1);
  self->ceiling = MAX (ceiling, 1);
  set_color (self, NULL, 0.05);
  cairo_rectangle (self->cr, 0, self->top, self->width, self->height);
  cairo_fill (self->cr);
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
mark_threshold (Plot *self, gint64 threshold, const char *color, double dash)
{
  if (threshold <= 0)
    return;

  set_color (self, color, 1);
  cairo_set_line_width (self->cr, 1);
  cairo_set_dash (self->cr, (double[]){ dash, 3 }, 2, 0);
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
  static const char *const colors[SPW_N_HOLDERS] = { "holder_1_color", "holder_2_color",
                                                     "holder_3_color", "holder_4_color" };

  begin_lane (self, _ ("Memory"), spw_format_size (whole->capacity), height,
              (double) MAX (whole->capacity, whole->used.max));
  mark_episodes (self, TRUE);
  fill_up_to (self, "others_color", get_stacked, SPW_N_HOLDERS);
  for (guint layer = MIN (self->range->peaks->len, SPW_N_HOLDERS); layer > 0; layer--)
    fill_up_to (self, colors[palette->colors[layer - 1] - 1], get_stacked, layer - 1);

  mark_episodes (self, FALSE);
  mark_threshold (self, whole->low, "warning_color", 2);
  mark_threshold (self, whole->critical, "error_color", 8);
}

static void
paint_times (Plot *self)
{
  gint64 span_ms = self->range->to_ms - self->range->from_ms;
  int n_steps = self->width > 500 ? 4 : 2;

  for (int i = 0; i <= n_steps; i++)
    {
      gint64 time_ms = self->range->from_ms + span_ms * i / n_steps;
      g_autofree char *day = span_ms > DAYS_ALONE_OVER_MS ? spw_format_day (time_ms) : NULL;
      g_autofree char *moment = spw_format_moment (time_ms, 2 * span_ms);

      write_text (self, day != NULL ? day : moment, (double) i / n_steps,
                  self->top + self->height + 3);
    }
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
  Plot plot = { widget, cr, range, layout, gtk_widget_get_width (widget) };
  SpwBucket whole = spw_history_range_sum_up (range);
  gboolean has_gtt = spw_is_known (whole.gtt.max);
  int line_height;

  pango_layout_get_pixel_size (layout, NULL, &line_height);
  plot.line_height = line_height + 2;
  paint_memory (&plot, &whole, palette,
                gtk_widget_get_height (widget) - 2 * plot.line_height - 3 -
                    (has_gtt ? 2 : 1) * (plot.line_height + SMALL_LANE_PX + LANE_GAP_PX));
  if (has_gtt)
    {
      begin_lane (&plot, _ ("GTT"), spw_format_size (MAX (whole.gtt.max, SPW_GIB)), SMALL_LANE_PX,
                  (double) MAX (whole.gtt.max, SPW_GIB));
      fill_up_to (&plot, "others_color", get_gtt, 0);
      fill_up_to (&plot, "error_bg_color", get_gtt, 1);
    }

  begin_lane (&plot, _ ("Busy"), spw_format_percent (100), SMALL_LANE_PX, 100);
  fill_up_to (&plot, "accent_bg_color", get_busy, 0);
  paint_times (&plot);

  if (!spw_is_known (cursor_ms))
    return;

  set_color (&plot, NULL, 1);
  cairo_rectangle (cr, MIN (get_x (&plot, cursor_ms), plot.width - 1), plot.line_height, 1,
                   plot.top + plot.height - plot.line_height);
  cairo_fill (cr);
}
