/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/widgets/spw-sparkline.h"

#include "app/widgets/spw-compat.h"

#define LINE_PX 1.5
#define DOT_PX 3.0 /* radius; also the margin that keeps a dot whole */
#define FILL_ALPHA 0.16
#define GUIDE_ALPHA 0.25
#define GRID_STEP_S 30
#define KEY_STEP_S 2.0
#define PICK_TOLERANCE_S 1.0

struct _SpwSparkline
{
  GtkWidget parent_instance;

  SpwSeries *series;
  gulong changed_id;
  double ceiling;      /* NAN for the series' own */
  double picked_age_s; /* NAN if nothing is picked */
};

/* Maps points to pixels. Time runs to the right in every language. */
typedef struct
{
  double width;
  double floor_y;
  double newest_s;
  double ceiling;
} Plot;

static guint point_picked_signal;

G_DEFINE_FINAL_TYPE (SpwSparkline, spw_sparkline, GTK_TYPE_WIDGET)

static double
get_x (const Plot *plot, double time_s)
{
  return plot->width * (1 - MIN ((plot->newest_s - time_s) / SPW_SERIES_SPAN_S, 2));
}

static double
get_y (const Plot *plot, double value)
{
  return plot->floor_y - MAX (value, 0) / plot->ceiling * (plot->floor_y - DOT_PX);
}

static void
set_color (cairo_t *cr, const GdkRGBA *color, double alpha)
{
  cairo_set_source_rgba (cr, color->red, color->green, color->blue, color->alpha * alpha);
}

/* Points without a gap between them. With round caps, a single one is a dot. */
static void
draw_run (cairo_t *cr,
          const Plot *plot,
          const SpwPoint *points,
          guint n_points,
          const GdkRGBA *color)
{
  cairo_move_to (cr, get_x (plot, points[0].time_s), get_y (plot, points[0].value));
  for (guint i = 0; i < n_points; i++)
    cairo_line_to (cr, get_x (plot, points[i].time_s), get_y (plot, points[i].value));
  set_color (cr, color, 1);
  cairo_stroke_preserve (cr);

  cairo_line_to (cr, get_x (plot, points[n_points - 1].time_s), plot->floor_y);
  cairo_line_to (cr, get_x (plot, points[0].time_s), plot->floor_y);
  set_color (cr, color, FILL_ALPHA);
  cairo_fill (cr);
}

static void
draw_pick (SpwSparkline *self, cairo_t *cr, const Plot *plot, const GdkRGBA *color)
{
  double age_s, value, x;

  if (!spw_sparkline_get_picked (self, &age_s, &value))
    return;

  x = get_x (plot, plot->newest_s - age_s);
  set_color (cr, color, 2 * GUIDE_ALPHA);
  cairo_rectangle (cr, round (x) - 1, 0, 1, plot->floor_y);
  cairo_fill (cr);

  if (isnan (value))
    return;

  set_color (cr, color, 1);
  cairo_arc (cr, x - 0.5, get_y (plot, value), DOT_PX, 0, 2 * G_PI);
  cairo_fill (cr);
}

/* Lines at the top, at half of it, and every 30 s. */
static void
draw_grid (GtkWidget *widget, GtkSnapshot *snapshot, const Plot *plot)
{
  GdkRGBA color;

  spw_compat_lookup_color (widget, "grid_color", &color);
  for (int halves = 1; halves <= 2; halves++)
    gtk_snapshot_append_color (
        snapshot, &color,
        &GRAPHENE_RECT_INIT (0, round (get_y (plot, plot->ceiling * halves / 2)), plot->width, 1));
  for (int age_s = GRID_STEP_S; age_s < SPW_SERIES_SPAN_S; age_s += GRID_STEP_S)
    gtk_snapshot_append_color (snapshot, &color,
                               &GRAPHENE_RECT_INIT (round (get_x (plot, plot->newest_s - age_s)),
                                                    DOT_PX, 1, plot->floor_y - DOT_PX));
}

static void
spw_sparkline_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SpwSparkline *self = SPW_SPARKLINE (widget);
  float width = (float) gtk_widget_get_width (widget),
        height = (float) gtk_widget_get_height (widget);
  guint n_points = 0;
  const SpwPoint *points =
      self->series != NULL ? spw_series_get_points (self->series, &n_points) : NULL;
  GdkRGBA color;
  cairo_t *cr;
  Plot plot;

  if (n_points == 0)
    return;

  plot = (Plot){ width, height - 1, points[n_points - 1].time_s,
                 isnan (self->ceiling) ? spw_series_get_ceiling (self->series) : self->ceiling };
  draw_grid (widget, snapshot, &plot);
  spw_compat_get_color (widget, &color);
  cr = gtk_snapshot_append_cairo (snapshot, &GRAPHENE_RECT_INIT (0, 0, width, height));
  cairo_set_line_width (cr, LINE_PX);
  cairo_set_line_join (cr, CAIRO_LINE_JOIN_ROUND);
  cairo_set_line_cap (cr, CAIRO_LINE_CAP_ROUND);

  for (guint start = 0, end; start < n_points; start = end)
    {
      end = start + 1;
      if (isnan (points[start].value))
        continue;

      while (end < n_points && points[end].follows && !isnan (points[end].value))
        end++;
      draw_run (cr, &plot, points + start, end - start, &color);
    }

  draw_pick (self, cr, &plot, &color);
  cairo_destroy (cr);
}

static void
pick (SpwSparkline *self, double age_s)
{
  self->picked_age_s = isnan (age_s) ? NAN : CLAMP (age_s, 0, SPW_SERIES_SPAN_S);
  gtk_widget_queue_draw (GTK_WIDGET (self));
  g_signal_emit (self, point_picked_signal, 0);
}

static void
motion_cb (SpwSparkline *self, double x)
{
  pick (self, SPW_SERIES_SPAN_S * (1 - x / MAX (gtk_widget_get_width (GTK_WIDGET (self)), 1)));
}

static void
leave_cb (SpwSparkline *self)
{
  pick (self, NAN);
}

static gboolean
step_cb (GtkWidget *widget, GVariant *args, gpointer user_data)
{
  SpwSparkline *self = SPW_SPARKLINE (widget);

  pick (self, fmax (self->picked_age_s, 0) + g_variant_get_double (args));

  return TRUE;
}

static void
spw_sparkline_dispose (GObject *object)
{
  spw_sparkline_set_series (SPW_SPARKLINE (object), NULL);

  G_OBJECT_CLASS (spw_sparkline_parent_class)->dispose (object);
}

static void
spw_sparkline_class_init (SpwSparklineClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_sparkline_dispose;
  widget_class->snapshot = spw_sparkline_snapshot;

  point_picked_signal = g_signal_new ("point-picked", SPW_TYPE_SPARKLINE, G_SIGNAL_RUN_LAST, 0,
                                      NULL, NULL, NULL, G_TYPE_NONE, 0);

  gtk_widget_class_add_binding (widget_class, GDK_KEY_Left, 0, step_cb, "d", KEY_STEP_S);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_Right, 0, step_cb, "d", -KEY_STEP_S);
  gtk_widget_class_set_css_name (widget_class, "sparkline");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void
spw_sparkline_init (SpwSparkline *self)
{
  self->ceiling = self->picked_age_s = NAN;
  spw_widget_add_cursor (GTK_WIDGET (self), G_CALLBACK (motion_cb), G_CALLBACK (leave_cb));
}

void
spw_sparkline_set_series (SpwSparkline *self, SpwSeries *series)
{
  g_return_if_fail (SPW_IS_SPARKLINE (self));

  if (self->series == series)
    return;

  g_clear_signal_handler (&self->changed_id, self->series);
  g_set_object (&self->series, series);
  if (series != NULL)
    self->changed_id =
        g_signal_connect_swapped (series, "changed", G_CALLBACK (gtk_widget_queue_draw), self);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

/* The value at its top, from the series' next change on. */
void
spw_sparkline_set_ceiling (SpwSparkline *self, double ceiling)
{
  self->ceiling = ceiling;
}

/* Returns FALSE if nothing is picked. In a gap, @value is NAN. */
gboolean
spw_sparkline_get_picked (SpwSparkline *self, double *age_s, double *value)
{
  const SpwPoint *point;

  if (self->series == NULL || isnan (self->picked_age_s))
    return FALSE;

  point = spw_series_find (self->series, self->picked_age_s, PICK_TOLERANCE_S);
  *age_s = point != NULL ? spw_series_find (self->series, 0, 0)->time_s - point->time_s
                         : self->picked_age_s;
  *value = point != NULL ? point->value : NAN;

  return TRUE;
}
