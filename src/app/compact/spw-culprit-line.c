/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/compact/spw-culprit-line.h"

#include "snapshot/wording/spw-trouble-phrases.h"
#include "watcher/desktop/spw-offer-action.h"

struct _SpwCulpritLine
{
  SpwDeviceBin parent_instance;

  GtkInscription *sentence;
  GtkWidget *button;
  GtkLabel *button_label;

  SpwMonitor *monitor;
};

G_DEFINE_FINAL_TYPE (SpwCulpritLine, spw_culprit_line, SPW_TYPE_DEVICE_BIN)

/* Both texts are nullable. */
static void
set_sentence (SpwCulpritLine *self, const char *text, const char *tooltip)
{
  spw_widget_set_tooltip (self->sentence, tooltip);
  if (g_strcmp0 (text, gtk_inscription_get_text (self->sentence)) == 0)
    return;

  gtk_inscription_set_text (self->sentence, text);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->sentence), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  text != NULL ? text : "", -1);
}

/* There is little room, so the tooltip has the whole of the trouble. */
static void
show_sentence (SpwCulpritLine *self, SpwDevice *device)
{
  const SpwSnapshot *snapshot = spw_device_get_snapshot (device);
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  const SpwDeviceVerdict *verdict = spw_device_get_verdict (device);
  g_autofree char *trouble = spw_describe_trouble (snapshot, sample, verdict);
  g_autofree char *text = NULL;

  if (trouble != NULL)
    text = spw_describe_culprit (snapshot, sample, verdict);
  if (text == NULL)
    text = spw_describe_top_holder (snapshot, sample);

  set_sentence (self, text, trouble);
}

/* The demo shows its button as it would be, and a press says that nothing there is real. */
static gboolean
can_take_up (SpwCulpritLine *self, const SpwOffer *offer)
{
  if (offer->kind == SPW_REMEDY_NONE)
    return FALSE;

  return spw_monitor_is_demo (self->monitor) ||
         spw_source_can_act (spw_monitor_get_source (self->monitor),
                             spw_action_kind_for_remedy (offer->kind));
}

static void
show_offer (SpwCulpritLine *self, SpwDevice *device)
{
  const SpwOffer *offer = &spw_device_get_verdict (device)->offer;
  g_autofree char *label = spw_label_offer_briefly (spw_device_get_snapshot (device), offer);
  g_autofree char *effect = spw_describe_offer (spw_device_get_snapshot (device), offer);

  gtk_widget_set_visible (self->button, can_take_up (self, offer));
  spw_widget_set_tooltip (self->button, effect);
  if (label == NULL || g_str_equal (label, gtk_label_get_label (self->button_label)))
    return;

  gtk_label_set_label (self->button_label, label);
  spw_widget_set_variant (self->button, offer->kind == SPW_REMEDY_END ? "destructive-action"
                                                                      : "suggested-action");
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->button), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  label, -1);
}

static void
spw_culprit_line_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  show_sentence (SPW_CULPRIT_LINE (bin), device);
  show_offer (SPW_CULPRIT_LINE (bin), device);
}

static void
clicked_cb (SpwCulpritLine *self)
{
  SpwDevice *device = spw_device_bin_get_device (self);
  const SpwOffer *offer = device != NULL ? &spw_device_get_verdict (device)->offer : NULL;
  const char *action;
  GVariant *target;

  if (offer == NULL || !can_take_up (self, offer))
    return;

  action = spw_offer_get_action (offer, spw_source_get_key (spw_monitor_get_source (self->monitor)),
                                 &target);
  g_action_group_activate_action (G_ACTION_GROUP (g_application_get_default ()), action, target);
}

static void
spw_culprit_line_finalize (GObject *object)
{
  g_clear_object (&SPW_CULPRIT_LINE (object)->monitor);

  G_OBJECT_CLASS (spw_culprit_line_parent_class)->finalize (object);
}

static void
spw_culprit_line_class_init (SpwCulpritLineClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = spw_culprit_line_finalize;
  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_culprit_line_refresh;

  spw_widget_class_set_template (widget_class, "spw-culprit-line");
  gtk_widget_class_bind_template_child (widget_class, SpwCulpritLine, sentence);
  gtk_widget_class_bind_template_child (widget_class, SpwCulpritLine, button);
  gtk_widget_class_bind_template_child (widget_class, SpwCulpritLine, button_label);
  gtk_widget_class_bind_template_callback (widget_class, clicked_cb);
}

static void
spw_culprit_line_init (SpwCulpritLine *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

/* Call it before the line is given a device, which is one of @monitor's. */
void
spw_culprit_line_set_monitor (SpwCulpritLine *self, SpwMonitor *monitor)
{
  g_return_if_fail (SPW_IS_CULPRIT_LINE (self));

  g_set_object (&self->monitor, monitor);
}

/* Shows @note, which may be NULL, while it has no device. */
void
spw_culprit_line_show_note (SpwCulpritLine *self, const char *note)
{
  g_return_if_fail (SPW_IS_CULPRIT_LINE (self));

  gtk_widget_set_visible (self->button, FALSE);
  set_sentence (self, note, note);
}
