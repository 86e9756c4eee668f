/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/history/spw-chart.h"

#include "app/history/spw-plot.h"
#include "app/widgets/spw-compat.h"
#include "app/widgets/spw-widgets.h"

/* Less is a click. */
#define MIN_DRAG_PX 8

/* What the chart leaves of the window's height, for the bars above it and a first row below. */
#define SPARED_HEIGHT_PX 360

struct _SpwChart
{
  GtkWidget parent_instance;

  SpwHistoryRange *range; /* nullable */
  SpwPalette palette;
  gint64 cursor_ms; /* unknown for none */
  double pointer_x; /* NAN unless the pointer has placed the cursor */
  double drag_x;    /* where a drag began; NAN without one */
};

static guint cursor_moved_signal;
static guint zoomed_signal;

G_DEFINE_FINAL_TYPE (SpwChart, spw_chart, GTK_TYPE_WIDGET)

static void
draw_selection (SpwChart *self, GtkSnapshot *snapshot)
{
  float height = (float) gtk_widget_get_height (GTK_WIDGET (self));
  double x = CLAMP (self->pointer_x, 0, gtk_widget_get_width (GTK_WIDGET (self)));
  GdkRGBA color;

  spw_compat_lookup_color (GTK_WIDGET (self), "selection_color", &color);
  gtk_snapshot_append_color (
      snapshot, &color,
      &GRAPHENE_RECT_INIT (fmin (self->drag_x, x), 0, fabs (self->drag_x - x), height));
}

static void
spw_chart_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SpwChart *self = SPW_CHART (widget);
  cairo_t *cr;

  if (self->range == NULL)
    return;

  cr =
      gtk_snapshot_append_cairo (snapshot, &GRAPHENE_RECT_INIT (0, 0, gtk_widget_get_width (widget),
                                                                gtk_widget_get_height (widget)));
  spw_plot_range (widget, cr, self->range, &self->palette, self->cursor_ms);
  cairo_destroy (cr);
  if (fabs (self->drag_x - self->pointer_x) >= MIN_DRAG_PX)
    draw_selection (self, snapshot);
}

static GdkSurface *
get_surface (GtkWidget *widget)
{
  return gtk_native_get_surface (gtk_widget_get_native (widget));
}

/* The page scrolls, so there is no spare height to expand into. */
static void
follow_window_height (GtkWidget *widget)
{
  gtk_widget_set_size_request (
      widget, -1, MAX (gdk_surface_get_height (get_surface (widget)) - SPARED_HEIGHT_PX, -1));
}

static void
spw_chart_realize (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (spw_chart_parent_class)->realize (widget);

  g_signal_connect_swapped (get_surface (widget), "notify::height",
                            G_CALLBACK (follow_window_height), widget);
  follow_window_height (widget);
}

static void
spw_chart_unrealize (GtkWidget *widget)
{
  g_signal_handlers_disconnect_by_data (get_surface (widget), widget);

  GTK_WIDGET_CLASS (spw_chart_parent_class)->unrealize (widget);
}

/* @time_ms is unknown for no cursor. */
void
spw_chart_set_cursor_ms (SpwChart *self, gint64 time_ms)
{
  self->cursor_ms = time_ms;
  gtk_widget_queue_draw (GTK_WIDGET (self));
  g_signal_emit (self, cursor_moved_signal, 0);
}

static gint64
get_time_at (SpwChart *self, double x)
{
  double share = CLAMP (x / MAX (gtk_widget_get_width (GTK_WIDGET (self)), 1), 0, 1);

  return MAX (self->range->from_ms +
                  (gint64) (share * (double) (self->range->to_ms - self->range->from_ms)),
              0);
}

static void
motion_cb (SpwChart *self, double x)
{
  self->pointer_x = x;
  if (self->range != NULL)
    spw_chart_set_cursor_ms (self, get_time_at (self, x));
}

static void
drag_begin_cb (SpwChart *self, double x)
{
  self->drag_x = x;
}

static void
drag_end_cb (SpwChart *self, double offset)
{
  double from = fmin (self->drag_x, self->drag_x + offset);

  self->drag_x = NAN;
  gtk_widget_queue_draw (GTK_WIDGET (self));
  if (self->range != NULL && fabs (offset) >= MIN_DRAG_PX)
    g_signal_emit (self, zoomed_signal, 0, get_time_at (self, from),
                   get_time_at (self, from + fabs (offset)));
}

/* Scales the view by the @factor around the cursor, or without one around its end. */
static gboolean
zoom_cb (GtkWidget *widget, GVariant *factor, gpointer user_data)
{
  SpwChart *self = SPW_CHART (widget);
  double scale = g_variant_get_double (factor);
  gint64 pivot_ms;

  if (self->range == NULL)
    return TRUE;

  pivot_ms = spw_is_known (self->cursor_ms) ? self->cursor_ms : self->range->to_ms;
  g_signal_emit (self, zoomed_signal, 0,
                 pivot_ms - (gint64) ((double) (pivot_ms - self->range->from_ms) * scale),
                 pivot_ms + (gint64) ((double) (self->range->to_ms - pivot_ms) * scale));
  return TRUE;
}

static void
leave_cb (SpwChart *self)
{
  self->pointer_x = NAN;
  spw_chart_set_cursor_ms (self, SPW_UNKNOWN);
}

/* From bucket to bucket, so that a gap takes one press. */
static gboolean
step_cb (GtkWidget *widget, GVariant *steps, gpointer user_data)
{
  SpwChart *self = SPW_CHART (widget);
  const GArray *buckets = self->range != NULL ? self->range->buckets : NULL;
  gint64 index;

  if (buckets == NULL || buckets->len == 0)
    return TRUE;

  for (index = buckets->len; index > 0 && spw_is_known (self->cursor_ms) &&
                             (index == buckets->len ||
                              g_array_index (buckets, SpwBucket, index).time_ms > self->cursor_ms);)
    index--;

  index = CLAMP (index + g_variant_get_int32 (steps), 0, (gint64) buckets->len - 1);
  self->pointer_x = NAN;
  spw_chart_set_cursor_ms (self, g_array_index (buckets, SpwBucket, index).time_ms);
  return TRUE;
}

static void
spw_chart_finalize (GObject *object)
{
  g_clear_pointer (&SPW_CHART (object)->range, spw_history_range_unref);

  G_OBJECT_CLASS (spw_chart_parent_class)->finalize (object);
}

static void
spw_chart_class_init (SpwChartClass *klass)
{
  static const int keys[][2] = {
    { GDK_KEY_Left, -1 },      { GDK_KEY_Right, 1 },        { GDK_KEY_Page_Up, -20 },
    { GDK_KEY_Page_Down, 20 }, { GDK_KEY_Home, -G_MAXINT }, { GDK_KEY_End, G_MAXINT },
  };
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = spw_chart_finalize;
  widget_class->realize = spw_chart_realize;
  widget_class->unrealize = spw_chart_unrealize;
  widget_class->snapshot = spw_chart_snapshot;

  cursor_moved_signal = g_signal_new ("cursor-moved", SPW_TYPE_CHART, G_SIGNAL_RUN_LAST, 0, NULL,
                                      NULL, NULL, G_TYPE_NONE, 0);
  zoomed_signal = g_signal_new ("zoomed", SPW_TYPE_CHART, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                G_TYPE_NONE, 2, G_TYPE_INT64, G_TYPE_INT64);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_plus, 0, zoom_cb, "d", 0.5);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_equal, 0, zoom_cb, "d", 0.5);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_minus, 0, zoom_cb, "d", 2.0);
  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    gtk_widget_class_add_binding (widget_class, keys[i][0], 0, step_cb, "i", keys[i][1]);

  gtk_widget_class_set_css_name (widget_class, "chart");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void
spw_chart_init (SpwChart *self)
{
  GtkGesture *drag = gtk_gesture_drag_new ();

  self->cursor_ms = SPW_UNKNOWN;
  self->pointer_x = self->drag_x = NAN;
  g_signal_connect_swapped (drag, "drag-begin", G_CALLBACK (drag_begin_cb), self);
  g_signal_connect_swapped (drag, "drag-end", G_CALLBACK (drag_end_cb), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (drag));
  spw_widget_add_cursor (GTK_WIDGET (self), G_CALLBACK (motion_cb), G_CALLBACK (leave_cb));
}

void
spw_chart_set_range (SpwChart *self, SpwHistoryRange *range, const SpwPalette *palette)
{
  self->palette = *palette;
  g_clear_pointer (&self->range, spw_history_range_unref);
  self->range = spw_history_range_ref (range);
  if (!isnan (self->pointer_x))
    motion_cb (self, self->pointer_x);
  else
    spw_chart_set_cursor_ms (self,
                             self->cursor_ms + range->step_ms + SPW_MINUTE_MS >= range->from_ms &&
                                     self->cursor_ms <= range->to_ms
                                 ? self->cursor_ms
                                 : SPW_UNKNOWN);
}

/* Nullable. */
const SpwHistoryRange *
spw_chart_get_range (SpwChart *self)
{
  return self->range;
}

const SpwPalette *
spw_chart_get_palette (SpwChart *self)
{
  return &self->palette;
}

/* Unknown while there is none. */
gint64
spw_chart_get_cursor_ms (SpwChart *self)
{
  return self->cursor_ms;
}
