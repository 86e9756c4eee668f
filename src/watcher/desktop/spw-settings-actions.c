/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/desktop/spw-settings-actions.h"

#include "settings/spw-settings.h"

/* Timers stand still while the machine sleeps, so the clock is looked at from time to time. */
#define CHECK_EVERY_S 20

typedef struct
{
  GSimpleAction *action; /* owns this */
  GSettings *settings;
  guint timer_id;
} Mute;

static gint64
get_now (void)
{
  return g_get_real_time () / G_USEC_PER_SEC;
}

static gboolean
update_state (gpointer data)
{
  Mute *self = data;
  gint64 until = g_settings_get_int64 (self->settings, "muted-until"), now = get_now ();

  g_simple_action_set_state (self->action, g_variant_new_boolean (until > now));
  g_clear_handle_id (&self->timer_id, g_source_remove);
  if (until > now)
    self->timer_id =
        g_timeout_add_seconds ((guint) MIN (until - now, CHECK_EVERY_S), update_state, self);

  return G_SOURCE_REMOVE;
}

static void
change_state_cb (Mute *self, GVariant *muted)
{
  spw_settings_set_muted (self->settings, g_variant_get_boolean (muted));
}

static void
mute_free (gpointer data)
{
  Mute *self = data;

  g_signal_handlers_disconnect_by_data (self->settings, self);
  g_clear_handle_id (&self->timer_id, g_source_remove);
  g_object_unref (self->settings);
  g_free (self);
}

static GAction *
create_mute (GSettings *settings)
{
  Mute *self = g_new0 (Mute, 1);

  self->action = g_simple_action_new_stateful ("mute", NULL, g_variant_new_boolean (FALSE));
  self->settings = g_object_ref (settings);
  g_object_set_data_full (G_OBJECT (self->action), "spw-mute", self, mute_free);
  g_signal_connect_swapped (self->action, "change-state", G_CALLBACK (change_state_cb), self);
  g_signal_connect_swapped (settings, "changed::muted-until", G_CALLBACK (update_state), self);
  update_state (self);

  return G_ACTION (self->action);
}

static void
expect_app_cb (GSettings *settings, GVariant *name)
{
  if (*g_variant_get_string (name, NULL) != '\0')
    spw_settings_set_listed (settings, "expected-apps", g_variant_get_string (name, NULL), TRUE);
}

void
spw_settings_actions_add (GActionMap *map, GSettings *settings)
{
  g_autoptr (GAction) mute = create_mute (settings);
  g_autoptr (GSimpleAction) expect = g_simple_action_new ("expect-app", G_VARIANT_TYPE_STRING);

  g_signal_connect_object (expect, "activate", G_CALLBACK (expect_app_cb), settings,
                           G_CONNECT_SWAPPED);
  g_action_map_add_action (map, mute);
  g_action_map_add_action (map, G_ACTION (expect));
}
