/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/preferences/spw-gpu-preferences.h"

#include <glib/gi18n.h>

#include "app/widgets/spw-marked-bar.h"
#include "base/spw-format.h"
#include "rules/spw-policy.h"
#include "settings/spw-settings.h"
#include "snapshot/wording/spw-phrases.h"

/* Long enough that "1" on the way to "15%" is neither stored nor complained of. */
#define TYPING_PAUSE_MS 500

struct _SpwGpuPreferences
{
  SpwDeviceBin parent_instance;

  GtkEditable *low;
  GtkEditable *critical;
  SpwMarkedBar *preview;
  GtkLabel *outcome;
  GtkSwitch *notify;

  GSettings *settings;
  char *id; /* as the settings have it */
  guint pause_id;
};

G_DEFINE_FINAL_TYPE (SpwGpuPreferences, spw_gpu_preferences, SPW_TYPE_DEVICE_BIN)

static void
set_title (SpwGpuPreferences *self, SpwSource *source, SpwDevice *device)
{
  g_autofree char *name =
      spw_describe_gpu_at (spw_source_get_host (source), spw_device_get_snapshot (device),
                           spw_device_get_sample (device));
  g_autofree char *title = g_markup_escape_text (name, -1);
  g_autofree char *description = g_markup_escape_text (spw_device_get_id (device), -1);

  g_object_set (adw_bin_get_child (ADW_BIN (self)), "title", title, "description", description,
                NULL);
}

static char *
get_typed (GtkEditable *entry)
{
  return g_strstrip (g_strdup (gtk_editable_get_text (entry)));
}

static gboolean
parse_entry (GtkEditable *entry, SpwSize *size, GError **error)
{
  g_autofree char *text = get_typed (entry);

  return *text == '\0' || spw_size_parse (text, size, error);
}

static gboolean
read_thresholds (SpwGpuPreferences *self, SpwThresholds *thresholds, GError **error)
{
  return parse_entry (self->low, &thresholds->low, error) &&
         parse_entry (self->critical, &thresholds->critical, error) &&
         spw_thresholds_check (
             thresholds, spw_device_get_sample (spw_device_bin_get_device (self))->capacity, error);
}

static char *
describe_marks (gint64 low, gint64 critical)
{
  g_autofree char *low_text = spw_format_size (low);
  g_autofree char *critical_text = spw_format_size (critical);

  if (!spw_is_known (low))
    return g_strdup (_ ("The GPU’s size is not known at the moment."));

  /* Translators: two sizes */
  return g_strdup_printf (_ ("Low under %s free, critical under %s."), low_text, critical_text);
}

static void
spw_gpu_preferences_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwGpuPreferences *self = SPW_GPU_PREFERENCES (bin);
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  SpwSegment used = { "accent", NULL, spw_size_subtract (sample->capacity, sample->free) };
  SpwThresholds thresholds = { 0 };
  g_autoptr (GError) error = NULL;
  g_autofree char *text = NULL;
  gint64 low, critical;

  spw_bar_set_segments (spw_marked_bar_get_bar (self->preview), &used, 1, used.size,
                        sample->capacity);

  if (read_thresholds (self, &thresholds, &error))
    {
      spw_thresholds_resolve (&thresholds, sample->capacity, &low, &critical);
      spw_marked_bar_set_marks (self->preview, low, critical, sample->capacity);
      text = describe_marks (low, critical);
    }
  else if (self->pause_id == 0)
    /* Translators: %s is what is wrong with a threshold */
    text = g_strdup_printf (_ ("Not saved. %s."), error->message);
  else
    return;

  gtk_label_set_label (self->outcome, text);
  spw_widget_set_variant (self->outcome, error != NULL ? "error" : "dim-label");
}

static void
store (gpointer user_data)
{
  SpwGpuPreferences *self = user_data;
  g_autofree char *low = get_typed (self->low);
  g_autofree char *critical = get_typed (self->critical);
  SpwThresholds thresholds = { 0 };

  self->pause_id = 0;
  if (read_thresholds (self, &thresholds, NULL))
    spw_settings_set_thresholds (self->settings, self->id, low, critical);
  spw_device_bin_refresh (self);
}

static void
typed_cb (SpwGpuPreferences *self)
{
  g_clear_handle_id (&self->pause_id, g_source_remove);
  self->pause_id = g_timeout_add_once (TYPING_PAUSE_MS, store, self);
  spw_device_bin_refresh (self);
}

static void
switched_cb (SpwGpuPreferences *self)
{
  spw_settings_set_listed (self->settings, "muted-gpus", self->id,
                           !gtk_switch_get_active (self->notify));
}

static void
show_muted (SpwGpuPreferences *self)
{
  gtk_switch_set_active (self->notify,
                         !spw_settings_is_listed (self->settings, "muted-gpus", self->id));
}

/* What was typed just before the window closed is not lost. */
static void
spw_gpu_preferences_unmap (GtkWidget *widget)
{
  SpwGpuPreferences *self = SPW_GPU_PREFERENCES (widget);

  GTK_WIDGET_CLASS (spw_gpu_preferences_parent_class)->unmap (widget);

  if (self->pause_id != 0 && g_source_remove (self->pause_id))
    store (self);
}

static void
spw_gpu_preferences_dispose (GObject *object)
{
  SpwGpuPreferences *self = SPW_GPU_PREFERENCES (object);

  g_clear_handle_id (&self->pause_id, g_source_remove);
  g_clear_object (&self->settings);
  g_clear_pointer (&self->id, g_free);

  G_OBJECT_CLASS (spw_gpu_preferences_parent_class)->dispose (object);
}

static void
spw_gpu_preferences_class_init (SpwGpuPreferencesClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_gpu_preferences_dispose;
  widget_class->unmap = spw_gpu_preferences_unmap;
  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_gpu_preferences_refresh;

  g_type_ensure (SPW_TYPE_MARKED_BAR);
  spw_widget_class_set_template (widget_class, "spw-gpu-preferences");
  gtk_widget_class_bind_template_child (widget_class, SpwGpuPreferences, low);
  gtk_widget_class_bind_template_child (widget_class, SpwGpuPreferences, critical);
  gtk_widget_class_bind_template_child (widget_class, SpwGpuPreferences, preview);
  gtk_widget_class_bind_template_child (widget_class, SpwGpuPreferences, outcome);
  gtk_widget_class_bind_template_child (widget_class, SpwGpuPreferences, notify);
}

static void
spw_gpu_preferences_init (SpwGpuPreferences *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
spw_gpu_preferences_new (SpwSource *source, SpwDevice *device, GSettings *settings)
{
  SpwGpuPreferences *self = g_object_new (SPW_TYPE_GPU_PREFERENCES, "device", device, NULL);
  g_autofree char *low = NULL, *critical = NULL;

  self->settings = g_object_ref (settings);
  self->id = spw_settings_name_gpu (spw_source_get_key (source), spw_device_get_id (device));
  set_title (self, source, device);

  spw_settings_get_thresholds (settings, self->id, &low, &critical);
  gtk_editable_set_text (self->low, low);
  gtk_editable_set_text (self->critical, critical);
  show_muted (self);

  g_signal_connect_swapped (self->low, "changed", G_CALLBACK (typed_cb), self);
  g_signal_connect_swapped (self->critical, "changed", G_CALLBACK (typed_cb), self);
  g_signal_connect_swapped (self->notify, "notify::active", G_CALLBACK (switched_cb), self);
  g_signal_connect_object (settings, "changed::muted-gpus", G_CALLBACK (show_muted), self,
                           G_CONNECT_SWAPPED);

  return GTK_WIDGET (self);
}
