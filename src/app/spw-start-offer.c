/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/spw-start-offer.h"

#include <glib/gi18n.h>

#include "app/widgets/spw-widgets.h"
#include "settings/spw-settings.h"
#include "watcher/desktop/spw-indicator.h"

struct _SpwStartOffer
{
  AdwBin parent_instance;

  GtkLabel *label;

  GSettings *settings;
  SpwIndicator *indicator; /* nullable */
};

G_DEFINE_FINAL_TYPE (SpwStartOffer, spw_start_offer, ADW_TYPE_BIN)

/* Where the Shell cannot do it at once, Preferences says what to do. */
static void
turn_on_indicator (SpwStartOffer *self)
{
  SpwIndicatorState state = spw_indicator_get_state (self->indicator);

  if (state == SPW_INDICATOR_OFF)
    spw_indicator_set_enabled (self->indicator, TRUE);
  else if (state != SPW_INDICATOR_ON)
    gtk_widget_activate_action (GTK_WIDGET (self), "app.indicator-preferences", NULL);
}

static void
accept_cb (SpwStartOffer *self)
{
  spw_settings_keep_watching (self->settings, TRUE);
  if (self->indicator != NULL)
    turn_on_indicator (self);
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
  g_clear_object (&SPW_START_OFFER (object)->indicator);

  G_OBJECT_CLASS (spw_start_offer_parent_class)->finalize (object);
}

static void
spw_start_offer_class_init (SpwStartOfferClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = spw_start_offer_finalize;
  widget_class->map = spw_start_offer_map;

  spw_widget_class_set_template (widget_class, "spw-start-offer");
  gtk_widget_class_bind_template_child (widget_class, SpwStartOffer, label);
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
  SpwSource *source = spw_machine_get_source (machine);
  gboolean has_both = g_settings_get_boolean (settings, "run-in-background") &&
                      g_settings_get_boolean (settings, "start-at-login");

  self->settings = g_object_ref (settings);
  if (!spw_source_is_live (source) || spw_source_get_host (source) != NULL || has_both ||
      g_settings_get_boolean (settings, "start-offered"))
    return;

  self->indicator =
      spw_indicator_new (g_application_get_dbus_connection (g_application_get_default ()));
  if (self->indicator != NULL)
    gtk_label_set_label (
        self->label,
        _ ("Spillway can show in the top bar, keep watching when this window is closed, and start at login."));
  gtk_widget_show (GTK_WIDGET (self));
}
