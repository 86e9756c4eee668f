/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/now/spw-graph-card.h"

#include <glib/gi18n.h>

#include "app/widgets/spw-sparkline.h"
#include "base/spw-format.h"

struct _SpwGraphCard
{
  SpwDeviceBin parent_instance;

  GtkLabel *title;
  GtkLabel *value;
  SpwSparkline *sparkline;

  SpwGraph graph;
  SpwGraph shown; /* SPW_N_GRAPHS at first */
};

enum
{
  PROP_GRAPH = 1,
};

static const char *const titles[SPW_N_GRAPHS] = { N_ ("GPU busy"), N_ ("VRAM"), N_ ("GTT"),
                                                  N_ ("Power"), N_ ("Temperature") };

G_DEFINE_FINAL_TYPE (SpwGraphCard, spw_graph_card, SPW_TYPE_DEVICE_BIN)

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

static char *
format_title (SpwGraph graph, const SpwDeviceSample *sample)
{
  double celsius = spw_device_sample_get_temperature (sample);
  g_autofree char *temperature = spw_format_celsius (celsius);

  if (graph == SPW_GRAPH_POWER && spw_device_sample_tells_gtt (sample) && !isnan (celsius))
    return g_strjoin (" · ", _ (titles[graph]), temperature, NULL);

  return g_strdup (_ (titles[graph]));
}

/* A GPU without GTT, like NVIDIA's, has its temperature in that place. */
static SpwGraph
choose_graph (SpwGraphCard *self, const SpwDeviceSample *sample)
{
  return self->graph == SPW_GRAPH_GTT && !spw_device_sample_tells_gtt (sample)
             ? SPW_GRAPH_TEMPERATURE
             : self->graph;
}

static void
name_graph (SpwGraphCard *self, SpwGraph graph)
{
  g_autofree char *label = NULL;

  if (self->shown == graph)
    return;

  self->shown = graph;
  /* Translators: %s is what a graph shows, such as “VRAM” */
  label = g_strdup_printf (_ ("%s over the last 2 minutes"), _ (titles[graph]));
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->sparkline), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  label, -1);
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->title), label);
}

static void
spw_graph_card_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwGraphCard *self = SPW_GRAPH_CARD (bin);
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  SpwGraph graph = choose_graph (self, sample);
  SpwSeries *series = spw_device_get_series (device, graph);
  double age_s, value = spw_series_find (series, 0, 0)->value;
  g_autofree char *title = NULL;
  g_autofree char *text = NULL;

  name_graph (self, graph);
  spw_sparkline_set_series (self->sparkline, series);
  title = spw_sparkline_get_picked (self->sparkline, &age_s, &value) ? spw_format_age (age_s)
                                                                     : format_title (graph, sample);
  text = spw_format_estimate (format_value (graph, value),
                              (graph == SPW_GRAPH_BUSY && sample->busy_is_estimate) ||
                                  (graph == SPW_GRAPH_GTT && sample->spill_is_estimate));

  if (!g_str_equal (gtk_label_get_label (self->value), text))
    gtk_accessible_update_property (GTK_ACCESSIBLE (self->sparkline),
                                    GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text, -1);
  gtk_label_set_label (self->title, title);
  gtk_label_set_label (self->value, text);
}

static void
spw_graph_card_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  SPW_GRAPH_CARD (object)->graph = g_value_get_uint (value);
}

static void
spw_graph_card_class_init (SpwGraphCardClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  object_class->set_property = spw_graph_card_set_property;
  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_graph_card_refresh;

  g_object_class_install_property (
      object_class, PROP_GRAPH,
      g_param_spec_uint ("graph", NULL, NULL, 0, SPW_N_GRAPHS - 1, 0,
                         G_PARAM_WRITABLE | G_PARAM_CONSTRUCT_ONLY | G_PARAM_STATIC_STRINGS));

  g_type_ensure (SPW_TYPE_SPARKLINE);
  spw_widget_class_set_template (widget_class, "spw-graph-card");
  gtk_widget_class_bind_template_child (widget_class, SpwGraphCard, title);
  gtk_widget_class_bind_template_child (widget_class, SpwGraphCard, value);
  gtk_widget_class_bind_template_child (widget_class, SpwGraphCard, sparkline);
  gtk_widget_class_bind_template_callback (widget_class, spw_device_bin_refresh);
}

static void
spw_graph_card_init (SpwGraphCard *self)
{
  self->shown = SPW_N_GRAPHS;
  gtk_widget_init_template (GTK_WIDGET (self));
}
