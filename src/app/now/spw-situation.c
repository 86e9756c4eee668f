/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/now/spw-situation.h"

#include <glib/gi18n.h>

#include "app/spw-action-dialogs.h"
#include "snapshot/wording/spw-trouble-phrases.h"

struct _SpwSituation
{
  SpwDeviceBin parent_instance;

  GtkWidget *box;
  GtkImage *icon;
  GtkLabel *sentence;
  GtkWidget *remedy;
  GtkLabel *remedy_label;
};

G_DEFINE_FINAL_TYPE (SpwSituation, spw_situation, SPW_TYPE_DEVICE_BIN)

/* While all is well: who has grown, or else who holds the most. */
static char *
describe_calm (SpwDevice *device)
{
  const SpwSnapshot *snapshot = spw_device_get_snapshot (device);
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  char *text = spw_describe_culprit (snapshot, sample, spw_device_get_verdict (device));

  if (text == NULL)
    text = spw_describe_top_holder (snapshot, sample);

  return text != NULL ? text : g_strdup (_ ("No program is seen to hold memory."));
}

static void
refresh_sentence (SpwSituation *self, SpwDevice *device)
{
  const char *trouble_class = spw_get_severity_class (spw_device_get_verdict (device));
  g_autofree char *text = NULL;

  g_object_get (device, "trouble", &text, NULL);
  if (text == NULL)
    text = describe_calm (device);

  gtk_label_set_label (self->sentence, text);
  spw_widget_set_tooltip (self->sentence, text);
  spw_image_set_icon (self->icon,
                      trouble_class != NULL ? "dialog-warning-symbolic" : "help-about-symbolic");
  spw_widget_set_variant (self->icon, trouble_class);
}

/* Ending loses work, and looks it. The others do no harm. */
static void
refresh_remedy (SpwSituation *self, SpwDevice *device)
{
  const SpwOffer *offer = &spw_device_get_verdict (device)->offer;
  g_autofree char *label = spw_label_offer (spw_device_get_snapshot (device), offer);
  g_autofree char *effect = spw_describe_offer (spw_device_get_snapshot (device), offer);

  spw_offer_remedy (self->remedy, offer);
  spw_widget_set_variant (self->remedy, offer->kind == SPW_REMEDY_END ? "destructive-action"
                                                                      : "suggested-action");
  spw_widget_set_tooltip (self->remedy, effect);
  if (label == NULL || g_str_equal (label, gtk_label_get_label (self->remedy_label)))
    return;

  gtk_label_set_label (self->remedy_label, label);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->remedy), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  label, -1);
}

static void
spw_situation_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwSituation *self = SPW_SITUATION (bin);

  spw_box_set_horizontal (self->box, !spw_device_bin_is_narrow (self));
  spw_widget_set_variant (self, spw_device_bin_is_narrow (self) ? "narrow" : NULL);
  refresh_sentence (self, device);
  refresh_remedy (self, device);
}

static void
spw_situation_class_init (SpwSituationClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_situation_refresh;

  spw_widget_class_set_template (widget_class, "spw-situation");
  gtk_widget_class_bind_template_child (widget_class, SpwSituation, box);
  gtk_widget_class_bind_template_child (widget_class, SpwSituation, icon);
  gtk_widget_class_bind_template_child (widget_class, SpwSituation, sentence);
  gtk_widget_class_bind_template_child (widget_class, SpwSituation, remedy);
  gtk_widget_class_bind_template_child (widget_class, SpwSituation, remedy_label);
}

static void
spw_situation_init (SpwSituation *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
