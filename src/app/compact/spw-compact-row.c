/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/compact/spw-compact-row.h"

#include "app/compact/spw-culprit-line.h"
#include "app/widgets/spw-fullness.h"
#include "snapshot/wording/spw-phrases.h"

struct _SpwCompactRow
{
  SpwDeviceBin parent_instance;

  GtkLabel *name;
  GtkLabel *headline;
  GtkLabel *condition;
  SpwBar *bar;
  SpwCulpritLine *culprit;

  char *origin; /* nullable */
};

G_DEFINE_FINAL_TYPE (SpwCompactRow, spw_compact_row, SPW_TYPE_DEVICE_BIN)

static void
spw_compact_row_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwCompactRow *self = SPW_COMPACT_ROW (bin);
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  const SpwDeviceVerdict *verdict = spw_device_get_verdict (device);
  const char *trouble_class = spw_get_severity_class (verdict);
  gboolean is_exact = spw_is_known (sample->free) && !sample->free_is_estimate;
  g_autofree char *name =
      spw_describe_gpu_at (self->origin, spw_device_get_snapshot (device), sample);
  g_autofree char *headline = spw_describe_free (sample);
  g_autofree char *condition =
      spw_mark_if_stale (spw_describe_condition (sample, verdict), sample->stale);

  gtk_label_set_label (self->name, name);
  gtk_label_set_label (self->headline, headline);
  /* Any other headline is longer, and must leave room for the condition. */
  spw_widget_set_variant (self->headline, is_exact ? "title-1" : "title-2");
  gtk_label_set_label (self->condition, condition);
  spw_widget_set_variant (self->condition, trouble_class != NULL ? trouble_class : "secondary");
  spw_bar_show_fullness (self->bar, device);
}

static void
spw_compact_row_finalize (GObject *object)
{
  g_free (SPW_COMPACT_ROW (object)->origin);

  G_OBJECT_CLASS (spw_compact_row_parent_class)->finalize (object);
}

static void
spw_compact_row_class_init (SpwCompactRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = spw_compact_row_finalize;
  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_compact_row_refresh;

  g_type_ensure (SPW_TYPE_BAR);
  g_type_ensure (SPW_TYPE_CULPRIT_LINE);
  spw_widget_class_set_template (widget_class, "spw-compact-row");
  gtk_widget_class_bind_template_child (widget_class, SpwCompactRow, name);
  gtk_widget_class_bind_template_child (widget_class, SpwCompactRow, headline);
  gtk_widget_class_bind_template_child (widget_class, SpwCompactRow, condition);
  gtk_widget_class_bind_template_child (widget_class, SpwCompactRow, bar);
  gtk_widget_class_bind_template_child (widget_class, SpwCompactRow, culprit);
}

static void
spw_compact_row_init (SpwCompactRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
spw_compact_row_new (SpwMonitor *monitor)
{
  SpwCompactRow *self = g_object_new (SPW_TYPE_COMPACT_ROW, NULL);

  self->origin = g_strdup (spw_source_get_title (spw_monitor_get_source (monitor)));
  spw_culprit_line_set_monitor (self->culprit, monitor);
  return GTK_WIDGET (self);
}
