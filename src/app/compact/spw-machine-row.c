/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/compact/spw-machine-row.h"

#include <glib/gi18n.h>

#include "app/compact/spw-culprit-line.h"
#include "app/widgets/spw-fullness.h"
#include "base/spw-format.h"
#include "snapshot/wording/spw-phrases.h"

struct _SpwMachineRow
{
  GtkListBoxRow parent_instance;

  GtkLabel *name;
  GtkLabel *condition;
  GtkLabel *room;
  GtkBox *bars;
  SpwCulpritLine *culprit;

  SpwMonitor *monitor;
};

G_DEFINE_FINAL_TYPE (SpwMachineRow, spw_machine_row, GTK_TYPE_LIST_BOX_ROW)

static void
show_gpu (GtkWidget *bar, SpwDevice *device)
{
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  g_autofree char *name = spw_describe_gpu (spw_device_get_snapshot (device), sample);
  g_autofree char *summary = spw_summarize_gpu (sample, spw_device_get_verdict (device));
  g_autofree char *text = g_strdup_printf (_ ("%s: %s"), name, summary);

  spw_bar_show_fullness (SPW_BAR (bar), device);
  if (g_strcmp0 (text, gtk_widget_get_tooltip_text (bar)) == 0)
    return;

  spw_widget_set_tooltip (bar, text);
  gtk_accessible_update_property (GTK_ACCESSIBLE (bar), GTK_ACCESSIBLE_PROPERTY_LABEL, text, -1);
}

static void
show_bars (SpwMachineRow *self, const GPtrArray *devices)
{
  GtkWidget *bar = gtk_widget_get_first_child (GTK_WIDGET (self->bars));

  for (guint i = 0; i < devices->len; i++)
    {
      if (bar == NULL)
        {
          bar = g_object_new (SPW_TYPE_BAR, NULL);
          gtk_box_append (self->bars, bar);
        }
      show_gpu (bar, devices->pdata[i]);
      bar = gtk_widget_get_next_sibling (bar);
    }

  while (bar != NULL)
    {
      GtkWidget *next = gtk_widget_get_next_sibling (bar);

      gtk_box_remove (self->bars, bar);
      bar = next;
    }
}

static gboolean
is_troubled (SpwDevice *device)
{
  return spw_device_verdict_is_troubled (spw_device_get_verdict (device));
}

static double
get_pressure (SpwDevice *device)
{
  return spw_device_verdict_get_pressure (spw_device_get_verdict (device),
                                          spw_device_get_sample (device));
}

static gboolean
is_worse (SpwDevice *device, SpwDevice *other)
{
  if (is_troubled (device) != is_troubled (other))
    return is_troubled (device);

  return get_pressure (device) > get_pressure (other);
}

/* Tells of the GPU that is worst off, since a bar has only its colour. */
static void
show_worst (SpwMachineRow *self, const GPtrArray *devices)
{
  SpwDevice *worst = NULL;
  const SpwDeviceVerdict *verdict;

  for (guint i = 0; i < devices->len; i++)
    if (worst == NULL || is_worse (devices->pdata[i], worst))
      worst = devices->pdata[i];

  g_object_set (self->culprit, "device", worst, NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->condition), worst != NULL && is_troubled (worst));
  if (worst == NULL || !is_troubled (worst))
    return;

  verdict = spw_device_get_verdict (worst);
  gtk_label_set_label (self->condition,
                       spw_describe_condition (spw_device_get_sample (worst), verdict));
  spw_widget_set_variant (self->condition, spw_get_severity_class (verdict));
}

/* What is free on the GPU that has most, or why there is no such figure. */
static char *
describe_room (const SpwSnapshot *snapshot)
{
  const SpwDeviceSample *best = NULL;
  g_autofree char *size = NULL;

  if (spw_snapshot_get_loss (snapshot) != NULL)
    return g_strdup (_ ("Not Connected"));

  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = snapshot->devices->pdata[i];

      if (best == NULL || device->free > best->free)
        best = device;
    }

  if (best == NULL)
    return g_strdup (_ ("No GPU Found"));
  if (snapshot->devices->len == 1 || !spw_is_known (best->free))
    return spw_describe_free (best);

  size = spw_format_estimate (spw_format_size (best->free), best->free_is_estimate);
  /* Translators: %s is the most that any one GPU of a machine has free */
  return g_strdup_printf (_ ("Up to %s free"), size);
}

static void
updated_cb (SpwMachineRow *self)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->monitor);
  const char *loss = spw_snapshot_get_loss (snapshot);
  g_autoptr (GPtrArray) devices = spw_monitor_list_devices (self->monitor, NULL);
  g_autofree char *room = describe_room (snapshot);

  /* Empty bars would pass for free GPUs. */
  if (loss != NULL)
    g_ptr_array_set_size (devices, 0);

  gtk_label_set_label (self->room, room);
  spw_widget_set_variant (self->room, devices->len == 0 ? "secondary" : NULL);
  show_worst (self, devices);
  show_bars (self, devices);
  if (devices->len == 0)
    spw_culprit_line_show_note (self->culprit, loss);
}

static void
spw_machine_row_dispose (GObject *object)
{
  SpwMachineRow *self = SPW_MACHINE_ROW (object);

  if (self->monitor != NULL)
    g_signal_handlers_disconnect_by_data (self->monitor, self);
  g_clear_object (&self->monitor);

  G_OBJECT_CLASS (spw_machine_row_parent_class)->dispose (object);
}

static void
spw_machine_row_class_init (SpwMachineRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_machine_row_dispose;

  g_type_ensure (SPW_TYPE_CULPRIT_LINE);
  spw_widget_class_set_template (widget_class, "spw-machine-row");
  gtk_widget_class_bind_template_child (widget_class, SpwMachineRow, name);
  gtk_widget_class_bind_template_child (widget_class, SpwMachineRow, condition);
  gtk_widget_class_bind_template_child (widget_class, SpwMachineRow, room);
  gtk_widget_class_bind_template_child (widget_class, SpwMachineRow, bars);
  gtk_widget_class_bind_template_child (widget_class, SpwMachineRow, culprit);
}

static void
spw_machine_row_init (SpwMachineRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  spw_widget_set_variant (self->room, "secondary");
}

GtkWidget *
spw_machine_row_new (SpwMonitor *monitor)
{
  SpwMachineRow *self = g_object_new (SPW_TYPE_MACHINE_ROW, NULL);
  const char *title = spw_source_get_title (spw_monitor_get_source (monitor));

  self->monitor = g_object_ref (monitor);
  spw_culprit_line_set_monitor (self->culprit, monitor);
  gtk_label_set_label (self->name, title != NULL ? title : _ ("This Machine"));
  g_signal_connect_swapped (monitor, "updated", G_CALLBACK (updated_cb), self);
  if (spw_monitor_get_snapshot (monitor) != NULL)
    updated_cb (self);

  return GTK_WIDGET (self);
}

SpwMonitor *
spw_machine_row_get_monitor (SpwMachineRow *self)
{
  return self->monitor;
}
