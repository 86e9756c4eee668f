/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/now/spw-gpu-row.h"

#include <glib/gi18n.h>

#include "app/widgets/spw-fullness.h"
#include "base/spw-format.h"
#include "snapshot/wording/spw-phrases.h"

struct _SpwGpuRow
{
  SpwDeviceBin parent_instance;

  GtkWidget *warning;
  GtkLabel *summary;
  SpwBar *bar;
  GtkLabel *facts;
};

G_DEFINE_FINAL_TYPE (SpwGpuRow, spw_gpu_row, SPW_TYPE_DEVICE_BIN)

static char *
format_index (SpwGpuRow *self, gint64 index)
{
  return g_strdup_printf ("%d", (int) index);
}

static char *
format_name (SpwGpuRow *self, const char *name, gboolean integrated)
{
  /* Translators: %s is the name of a GPU that shares the system's RAM */
  return integrated ? g_strdup_printf (_ ("%s · shared"), name) : g_strdup (name);
}

/* "44 % busy · 67 °C · Blender", as far as that is known. */
static char *
describe_work (SpwDevice *device)
{
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  const SpwHolders *holders = spw_device_get_holders (device);
  double celsius = spw_device_sample_get_temperature (sample);
  g_autofree char *percent = spw_format_percent (sample->busy_percent);
  g_autoptr (GPtrArray) facts = g_ptr_array_new_with_free_func (g_free);

  if (!isnan (sample->busy_percent))
    /* Translators: %s is a percentage */
    g_ptr_array_add (facts, g_strdup_printf (_ ("%s busy"), percent));
  if (!isnan (celsius))
    g_ptr_array_add (facts, spw_format_celsius (celsius));
  if (holders->n_top > 0)
    g_ptr_array_add (facts, g_strdup (holders->top[0].label));

  g_ptr_array_add (facts, NULL);
  return g_strjoinv (" · ", (GStrv) facts->pdata);
}

static void
spw_gpu_row_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwGpuRow *self = SPW_GPU_ROW (bin);
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  const SpwDeviceVerdict *verdict = spw_device_get_verdict (device);
  const char *trouble_class = spw_get_severity_class (verdict);
  const char *condition = spw_describe_condition (sample, verdict);
  g_autofree char *figure = spw_describe_free (sample);
  g_autofree char *free_text = spw_mark_if_stale (figure, sample->stale);
  g_autofree char *facts = describe_work (device);

  gtk_label_set_label (
      self->summary,
      sample->state != SPW_STATE_ACTIVE || !spw_is_known (sample->free) ? condition : free_text);
  spw_widget_set_variant (self->summary, trouble_class != NULL ? trouble_class : "secondary");
  spw_widget_set_variant (self->warning, trouble_class);
  spw_widget_set_tooltip (self->warning, condition);
  gtk_widget_set_visible (self->warning, trouble_class != NULL);
  gtk_label_set_label (self->facts, facts);
  spw_bar_show_fullness (self->bar, device);
}

static void
spw_gpu_row_class_init (SpwGpuRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_gpu_row_refresh;

  g_type_ensure (SPW_TYPE_BAR);
  spw_widget_class_set_template (widget_class, "spw-gpu-row");
  gtk_widget_class_bind_template_child (widget_class, SpwGpuRow, warning);
  gtk_widget_class_bind_template_child (widget_class, SpwGpuRow, summary);
  gtk_widget_class_bind_template_child (widget_class, SpwGpuRow, bar);
  gtk_widget_class_bind_template_child (widget_class, SpwGpuRow, facts);
  gtk_widget_class_bind_template_callback (widget_class, format_index);
  gtk_widget_class_bind_template_callback (widget_class, format_name);
}

static void
spw_gpu_row_init (SpwGpuRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
