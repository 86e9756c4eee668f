/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/spw-guard-offer.h"

#include "app/widgets/spw-widgets.h"

struct _SpwGuardOffer
{
  AdwBin parent_instance;

  SpwMachine *machine;
  GSettings *settings;
  gboolean is_wanted; /* as far as the settings go */
};

G_DEFINE_FINAL_TYPE (SpwGuardOffer, spw_guard_offer, ADW_TYPE_BIN)

static void
update (SpwGuardOffer *self)
{
  gtk_widget_set_visible (GTK_WIDGET (self),
                          self->is_wanted && spw_machine_has_overflowed (self->machine));
}

static void
read_settings (SpwGuardOffer *self)
{
  g_autofree char *name = g_settings_get_string (self->settings, "guard");
  SpwGuardMode mode;

  spw_guard_mode_parse (name, &mode);
  self->is_wanted =
      !g_settings_get_boolean (self->settings, "guard-offered") && mode == SPW_GUARD_OFF;
  update (self);
}

static void
decline_cb (SpwGuardOffer *self)
{
  g_settings_set_boolean (self->settings, "guard-offered", TRUE);
}

static void
spw_guard_offer_finalize (GObject *object)
{
  g_clear_object (&SPW_GUARD_OFFER (object)->machine);
  g_clear_object (&SPW_GUARD_OFFER (object)->settings);

  G_OBJECT_CLASS (spw_guard_offer_parent_class)->finalize (object);
}

static void
spw_guard_offer_class_init (SpwGuardOfferClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_guard_offer_finalize;

  spw_widget_class_set_template (GTK_WIDGET_CLASS (klass), "spw-guard-offer");
  gtk_widget_class_bind_template_callback (GTK_WIDGET_CLASS (klass), decline_cb);
}

static void
spw_guard_offer_init (SpwGuardOffer *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

/* Call it once. It stays hidden for a source that the guard's setting is not about. */
void
spw_guard_offer_set_up (SpwGuardOffer *self, SpwMachine *machine, GSettings *settings)
{
  if (!spw_source_is_live (spw_machine_get_source (machine)) ||
      spw_source_get_kind (spw_machine_get_source (machine)) == SPW_SOURCE_REMOTE)
    return;

  self->machine = g_object_ref (machine);
  self->settings = g_object_ref (settings);
  g_signal_connect_object (machine, "updated", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (settings, "changed", G_CALLBACK (read_settings), self,
                           G_CONNECT_SWAPPED);
  read_settings (self);
}
