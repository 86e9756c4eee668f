/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/now/spw-graph-row.h"

#include <glib/gi18n.h>

#include "app/widgets/spw-sparkline.h"
#include "base/spw-format.h"

#define MIN_RAM_CEILING (2 * SPW_GIB)
#define POWER_STEP_W 50

struct _SpwGraphRow
{
  SpwDeviceBin parent_instance;

  GtkLabel *title;
  GtkLabel *note;
  GtkLabel *value;
  GtkWidget *plot;
  SpwSparkline *sparkline;
  GtkLabel *ceiling;

  SpwGraph graph;
};

enum
{
  PROP_GRAPH = 1,
};

static const char *const titles[SPW_N_GRAPHS] = {
  [SPW_GRAPH_BUSY] = N_ ("GPU busy"),           [SPW_GRAPH_VRAM] = N_ ("VRAM"),
  [SPW_GRAPH_GTT] = N_ ("In system RAM"),       [SPW_GRAPH_POWER] = N_ ("Power"),
  [SPW_GRAPH_TEMPERATURE] = N_ ("Temperature"),
};

G_DEFINE_FINAL_TYPE (SpwGraphRow, spw_graph_row, SPW_TYPE_DEVICE_BIN)

static char *
format_value (SpwGraph graph, double value)
{
  if (graph == SPW_GRAPH_BUSY)
    return spw_format_percent (value);
  if (graph == SPW_GRAPH_POWER)
    return spw_format_watts (value);
  if (graph == SPW_GRAPH_TEMPERATURE)
    return spw_format_celsius (value);

  return spw_format_size (isnan (value) ? SPW_UNKNOWN : (gint64) value);
}

/* A round figure, so that the scale seldom changes. A spill would not show against all of RAM. */
static double
choose_ceiling (SpwGraph graph, SpwSeries *series)
{
  double ceiling = spw_series_get_ceiling (series);

  if (graph == SPW_GRAPH_GTT)
    return fmin (exp2 (ceil (log2 (fmax (spw_series_get_max (series), MIN_RAM_CEILING)))), ceiling);
  if (graph == SPW_GRAPH_POWER)
    return ceil (ceiling / POWER_STEP_W) * POWER_STEP_W;

  return ceiling;
}

static void
refresh_scale (SpwGraphRow *self, SpwSeries *series)
{
  double ceiling = choose_ceiling (self->graph, series);
  g_autofree char *text =
      format_value (self->graph, isnan (spw_series_get_max (series)) ? NAN : ceiling);

  spw_sparkline_set_series (self->sparkline, series);
  spw_sparkline_set_ceiling (self->sparkline, ceiling);
  gtk_label_set_label (self->ceiling, text);
}

static void
spw_graph_row_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwGraphRow *self = SPW_GRAPH_ROW (bin);
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  SpwSeries *series = spw_device_get_series (device, self->graph);
  double age_s, value = spw_series_find (series, 0, 0)->value;
  g_autofree char *note = NULL, *text = NULL;

  refresh_scale (self, series);
  if (spw_sparkline_get_picked (self->sparkline, &age_s, &value))
    note = spw_format_age (age_s);
  else if (self->graph == SPW_GRAPH_GTT)
    g_object_get (device, "gtt-move", &note, NULL);

  text = spw_format_estimate (format_value (self->graph, value),
                              (self->graph == SPW_GRAPH_BUSY && sample->busy_is_estimate) ||
                                  (self->graph == SPW_GRAPH_GTT && sample->spill_is_estimate));
  if (!g_str_equal (gtk_label_get_label (self->value), text))
    gtk_accessible_update_property (GTK_ACCESSIBLE (self->sparkline),
                                    GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text, -1);
  gtk_widget_set_visible (GTK_WIDGET (self->note), note != NULL);
  gtk_label_set_label (self->note, note != NULL ? note : "");
  gtk_label_set_label (self->value, text);
}

static void
spw_graph_row_constructed (GObject *object)
{
  SpwGraphRow *self = SPW_GRAPH_ROW (object);
  /* Translators: %s is what a graph shows, such as “VRAM” */
  g_autofree char *label =
      g_strdup_printf (_ ("%s over the last 2 minutes"), _ (titles[self->graph]));

  G_OBJECT_CLASS (spw_graph_row_parent_class)->constructed (object);

  gtk_label_set_label (self->title, _ (titles[self->graph]));
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->sparkline), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  label, -1);
}

static void
spw_graph_row_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  SPW_GRAPH_ROW (object)->graph = g_value_get_enum (value);
}

static void
spw_graph_row_class_init (SpwGraphRowClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  object_class->constructed = spw_graph_row_constructed;
  object_class->set_property = spw_graph_row_set_property;
  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_graph_row_refresh;

  g_object_class_install_property (
      object_class, PROP_GRAPH,
      g_param_spec_enum ("graph", NULL, NULL, SPW_TYPE_GRAPH, SPW_GRAPH_BUSY,
                         G_PARAM_WRITABLE | G_PARAM_CONSTRUCT_ONLY | G_PARAM_STATIC_STRINGS));

  g_type_ensure (SPW_TYPE_SPARKLINE);
  spw_widget_class_set_template (widget_class, "spw-graph-row");
  gtk_widget_class_bind_template_child (widget_class, SpwGraphRow, title);
  gtk_widget_class_bind_template_child (widget_class, SpwGraphRow, note);
  gtk_widget_class_bind_template_child (widget_class, SpwGraphRow, value);
  gtk_widget_class_bind_template_child (widget_class, SpwGraphRow, plot);
  gtk_widget_class_bind_template_child (widget_class, SpwGraphRow, sparkline);
  gtk_widget_class_bind_template_child (widget_class, SpwGraphRow, ceiling);
  gtk_widget_class_bind_template_callback (widget_class, spw_device_bin_refresh);
}

static void
spw_graph_row_init (SpwGraphRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_widget_set_direction (self->plot, GTK_TEXT_DIR_LTR);
}
