/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/spw-start-offer.h"

#include "app/widgets/spw-widgets.h"

struct _SpwStartOffer
{
  AdwBin parent_instance;

  GSettings *settings;
};

G_DEFINE_FINAL_TYPE (SpwStartOffer, spw_start_offer, ADW_TYPE_BIN)

static void
accept_cb (SpwStartOffer *self)
{
  g_settings_set_boolean (self->settings, "run-in-background", TRUE);
  g_settings_set_boolean (self->settings, "start-at-login", TRUE);
  gtk_widget_hide (GTK_WIDGET (self));
}

/* It counts as made once it could be seen, which takes a GPU. */
static void
spw_start_offer_map (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (spw_start_offer_parent_class)->map (widget);

  g_settings_set_boolean (SPW_START_OFFER (widget)->settings, "start-offered", TRUE);
}

static void
spw_start_offer_finalize (GObject *object)
{
  g_clear_object (&SPW_START_OFFER (object)->settings);

  G_OBJECT_CLASS (spw_start_offer_parent_class)->finalize (object);
}

static void
spw_start_offer_class_init (SpwStartOfferClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = spw_start_offer_finalize;
  widget_class->map = spw_start_offer_map;

  spw_widget_class_set_template (widget_class, "spw-start-offer");
  gtk_widget_class_bind_template_callback (widget_class, accept_cb);
  gtk_widget_class_bind_template_callback (widget_class, gtk_widget_hide);
}

static void
spw_start_offer_init (SpwStartOffer *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

/* Call it once. */
void
spw_start_offer_set_up (SpwStartOffer *self, SpwMachine *machine, GSettings *settings)
{
  gboolean has_both = g_settings_get_boolean (settings, "run-in-background") &&
                      g_settings_get_boolean (settings, "start-at-login");

  self->settings = g_object_ref (settings);
  gtk_widget_set_visible (GTK_WIDGET (self),
                          spw_source_is_live (spw_machine_get_source (machine)) &&
                              spw_source_get_host (spw_machine_get_source (machine)) == NULL &&
                              !has_both && !g_settings_get_boolean (settings, "start-offered"));
}
