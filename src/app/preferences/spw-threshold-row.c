/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/preferences/spw-threshold-row.h"

#include <glib/gi18n.h>

#include "app/widgets/spw-widgets.h"
#include "base/spw-format.h"
#include "rules/spw-policy.h"
#include "settings/spw-settings.h"
#include "snapshot/wording/spw-phrases.h"

struct _SpwThresholdRow
{
  AdwExpanderRow parent_instance;

  GtkSpinButton *low;
  GtkSpinButton *critical;
  GtkWidget *reset;
  GtkSwitch *notify;

  GSettings *settings;
  SpwDevice *device;
  char *id;        /* as the settings have it */
  gint64 capacity; /* that the row shows */
  gboolean is_showing;
};

G_DEFINE_FINAL_TYPE (SpwThresholdRow, spw_threshold_row, ADW_TYPE_EXPANDER_ROW)

/* A text that is empty or no size stands for the default. */
static SpwThresholds
parse_thresholds (const char *low, const char *critical)
{
  SpwThresholds thresholds = { 0 };

  spw_size_parse (low, &thresholds.low, NULL);
  spw_size_parse (critical, &thresholds.critical, NULL);
  return thresholds;
}

static char *
describe_thresholds (gint64 low, gint64 critical)
{
  g_autofree char *low_text = spw_format_size (low);
  g_autofree char *critical_text = spw_format_size (critical);

  if (!spw_is_known (low))
    return g_strdup (_ ("The GPU’s size is not known at the moment."));

  /* Translators: two sizes */
  return g_strdup_printf (_ ("Low under %s free, critical under %s."), low_text, critical_text);
}

/* The value is rounded to the digits that show, since the button would otherwise take its own text
 * for a change when it loses the focus. */
static void
show_size (GtkSpinButton *button, gint64 size, gint64 capacity)
{
  gtk_widget_set_sensitive (GTK_WIDGET (button), spw_is_known (capacity));
  if (!spw_is_known (capacity))
    return;

  gtk_spin_button_set_range (button, 0, floor (10.0 * (double) capacity / SPW_GIB) / 10);
  gtk_spin_button_set_value (button, round (10.0 * (double) size / SPW_GIB) / 10);
}

static void
show_settings (SpwThresholdRow *self)
{
  g_autofree char *low_text = NULL, *critical_text = NULL, *subtitle = NULL;
  gboolean is_muted = spw_settings_is_listed (self->settings, "muted-gpus", self->id);
  SpwThresholds thresholds;
  gint64 low, critical;

  spw_settings_get_thresholds (self->settings, self->id, &low_text, &critical_text);
  thresholds = parse_thresholds (low_text, critical_text);
  spw_thresholds_resolve (&thresholds, self->capacity, &low, &critical);

  self->is_showing = TRUE;
  show_size (self->low, low, self->capacity);
  show_size (self->critical, critical, self->capacity);
  gtk_switch_set_active (self->notify, !is_muted);
  self->is_showing = FALSE;

  subtitle =
      is_muted ? g_strdup (_ ("Notifications are off.")) : describe_thresholds (low, critical);
  adw_expander_row_set_subtitle (ADW_EXPANDER_ROW (self), subtitle);
  gtk_widget_set_visible (self->reset, *low_text != '\0' || *critical_text != '\0');
}

/* Stores the threshold of @button. The other stays as it is stored, unless it must be pushed along
 * to keep critical at or under low. */
static void
spun_cb (SpwThresholdRow *self, GtkSpinButton *button)
{
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  g_autofree char *size = NULL, *stored_low = NULL, *stored_critical = NULL;
  const char *low, *critical;
  SpwThresholds thresholds;

  if (self->is_showing)
    return;

  g_ascii_formatd (number, sizeof number, "%.1f", gtk_spin_button_get_value (button));
  size = g_strconcat (number, "G", NULL);
  spw_settings_get_thresholds (self->settings, self->id, &stored_low, &stored_critical);
  low = button == self->low ? size : stored_low;
  critical = button == self->critical ? size : stored_critical;

  thresholds = parse_thresholds (low, critical);
  if (!spw_thresholds_check (&thresholds, self->capacity, NULL))
    low = critical = size;
  spw_settings_set_thresholds (self->settings, self->id, low, critical);
}

static void
reset_cb (SpwThresholdRow *self)
{
  spw_settings_set_thresholds (self->settings, self->id, "", "");
}

static void
switched_cb (SpwThresholdRow *self)
{
  spw_settings_set_listed (self->settings, "muted-gpus", self->id,
                           !gtk_switch_get_active (self->notify));
}

static void
spw_threshold_row_dispose (GObject *object)
{
  SpwThresholdRow *self = SPW_THRESHOLD_ROW (object);

  if (self->settings != NULL)
    g_signal_handlers_disconnect_by_data (self->settings, self);
  g_clear_object (&self->settings);
  g_clear_object (&self->device);
  g_clear_pointer (&self->id, g_free);

  G_OBJECT_CLASS (spw_threshold_row_parent_class)->dispose (object);
}

static void
spw_threshold_row_class_init (SpwThresholdRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_threshold_row_dispose;

  spw_widget_class_set_template (widget_class, "spw-threshold-row");
  gtk_widget_class_bind_template_child (widget_class, SpwThresholdRow, low);
  gtk_widget_class_bind_template_child (widget_class, SpwThresholdRow, critical);
  gtk_widget_class_bind_template_child (widget_class, SpwThresholdRow, reset);
  gtk_widget_class_bind_template_child (widget_class, SpwThresholdRow, notify);
  gtk_widget_class_bind_template_callback (widget_class, spun_cb);
  gtk_widget_class_bind_template_callback (widget_class, reset_cb);
  gtk_widget_class_bind_template_callback (widget_class, switched_cb);
}

static void
spw_threshold_row_init (SpwThresholdRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
spw_threshold_row_new (SpwSource *source, SpwDevice *device, GSettings *settings)
{
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  g_autofree char *name =
      spw_describe_gpu_at (spw_source_get_host (source), spw_device_get_snapshot (device), sample);
  g_autofree char *title = g_markup_escape_text (name, -1);
  SpwThresholdRow *self = g_object_new (SPW_TYPE_THRESHOLD_ROW, "title", title, NULL);

  self->settings = g_object_ref (settings);
  self->device = g_object_ref (device);
  self->id = spw_settings_name_gpu (spw_source_get_key (source), spw_device_get_id (device));
  self->capacity = sample->capacity;

  g_signal_connect_swapped (settings, "changed::thresholds", G_CALLBACK (show_settings), self);
  g_signal_connect_swapped (settings, "changed::muted-gpus", G_CALLBACK (show_settings), self);
  show_settings (self);
  return GTK_WIDGET (self);
}

SpwDevice *
spw_threshold_row_get_device (SpwThresholdRow *self)
{
  return self->device;
}

/* Call it after each sample. It leaves a half-typed number alone unless the GPU's size changes. */
void
spw_threshold_row_update (SpwThresholdRow *self)
{
  gint64 capacity = spw_device_get_sample (self->device)->capacity;

  if (self->capacity == capacity)
    return;

  self->capacity = capacity;
  show_settings (self);
}
