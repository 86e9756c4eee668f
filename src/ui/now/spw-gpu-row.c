/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "ui/now/spw-gpu-row.h"

#include <glib/gi18n.h>

#include "ui/widgets/spw-bar.h"
#include "wording/spw-phrases.h"

struct _SpwGpuRow
{
  SpwDeviceBin parent_instance;

  GtkWidget *warning;
  GtkLabel *summary;
  SpwBar *bar;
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

static void
spw_gpu_row_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwGpuRow *self = SPW_GPU_ROW (bin);
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  const SpwDeviceVerdict *verdict = spw_device_get_verdict (device);
  const char *trouble_class = spw_get_severity_class (verdict);
  const char *condition = spw_describe_condition (sample, verdict);
  g_autofree char *free_text = spw_describe_free (sample);
  SpwSegment used = { trouble_class != NULL ? trouble_class : "accent", NULL,
                      spw_size_subtract (sample->capacity, sample->free) };

  gtk_label_set_label (
      self->summary,
      sample->state != SPW_STATE_ACTIVE || !spw_is_known (sample->free) ? condition : free_text);
  spw_widget_set_variant (self->summary, trouble_class != NULL ? trouble_class : "dim-label");
  spw_widget_set_variant (self->warning, trouble_class);
  spw_widget_set_tooltip (self->warning, condition);
  gtk_widget_set_visible (self->warning, trouble_class != NULL);
  spw_bar_set_segments (self->bar, &used, 1, used.size, sample->capacity);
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
  gtk_widget_class_bind_template_callback (widget_class, format_index);
  gtk_widget_class_bind_template_callback (widget_class, format_name);
}

static void
spw_gpu_row_init (SpwGpuRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
