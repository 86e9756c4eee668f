/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/desktop/spw-notification.h"

#include <glib/gi18n.h>

#include <gio/gio.h>

#include "base/spw-text.h"

#define URGENCY_NORMAL 1
#define URGENCY_CRITICAL 2

static void
action_clear (gpointer data)
{
  SpwNotificationAction *action = data;

  g_free (action->label);
  g_free (action->action);
  g_clear_pointer (&action->target, g_variant_unref);
}

SpwNotification *
spw_notification_new (const char *title, const char *body)
{
  SpwNotification *self = g_new (SpwNotification, 1);

  *self = (SpwNotification){ g_strdup (title), g_strdup (body), FALSE,
                             g_array_new (FALSE, FALSE, sizeof (SpwNotificationAction)) };
  g_array_set_clear_func (self->actions, action_clear);
  return self;
}

/* @origin is the title of the source that it is about, or NULL for this machine. */
SpwNotification *
spw_notification_new_from (const char *origin, const char *headline, const char *body)
{
  g_autofree char *title = origin != NULL ? g_strdup_printf (_ ("%s: %s"), origin, headline) : NULL;

  return spw_notification_new (title != NULL ? title : headline, body);
}

void
spw_notification_free (SpwNotification *self)
{
  g_free (self->title);
  g_free (self->body);
  g_array_unref (self->actions);
  g_free (self);
}

/* Adds a button, or with NULL for @label what a click does. @target is floating or NULL. */
void
spw_notification_add_action (SpwNotification *self,
                             const char *label,
                             const char *action,
                             GVariant *target)
{
  SpwNotificationAction added = { g_strdup (label), g_strdup (action),
                                  target != NULL ? g_variant_ref_sink (target) : NULL };

  g_array_append_val (self->actions, added);
}

/* Returns a button's key. It names the target too, so a click on a button that has been replaced
 * does nothing. */
static char *
format_key (const SpwNotificationAction *action)
{
  if (action->label == NULL)
    return g_strdup ("default");

  return g_action_print_detailed_name (action->action, action->target);
}

/* The action that the daemon's ActionInvoked means by @key. */
const SpwNotificationAction *
spw_notification_find_action (const SpwNotification *self, const char *key)
{
  for (guint i = 0; i < self->actions->len; i++)
    {
      const SpwNotificationAction *action =
          &g_array_index (self->actions, SpwNotificationAction, i);
      g_autofree char *own_key = format_key (action);

      if (g_str_equal (own_key, key))
        return action;
    }

  return NULL;
}

/* For Notify of org.freedesktop.Notifications. @replaced_id is 0 for a new one. */
GVariant *
spw_notification_format_for_daemon (const SpwNotification *self,
                                    guint32 replaced_id,
                                    gboolean body_is_markup)
{
  g_autofree char *body =
      body_is_markup ? spw_text_escape_markup (self->body) : g_strdup (self->body);
  GVariantBuilder actions = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_STRING_ARRAY);
  GVariantDict hints = G_VARIANT_DICT_INIT (NULL);

  for (guint i = 0; i < self->actions->len; i++)
    {
      const SpwNotificationAction *action =
          &g_array_index (self->actions, SpwNotificationAction, i);

      g_variant_builder_add_value (&actions, g_variant_new_take_string (format_key (action)));
      g_variant_builder_add (&actions, "s", action->label != NULL ? action->label : "");
    }

  g_variant_dict_insert (&hints, "desktop-entry", "s", APP_ID);
  g_variant_dict_insert (&hints, "urgency", "y",
                         self->is_urgent ? URGENCY_CRITICAL : URGENCY_NORMAL);

  return g_variant_new ("(susss@as@a{sv}i)", "Spillway", replaced_id, APP_ID, self->title, body,
                        g_variant_builder_end (&actions), g_variant_dict_end (&hints), -1);
}

static void
put_action (GVariantDict *dict,
            const char *name_key,
            const char *target_key,
            const SpwNotificationAction *action)
{
  g_variant_dict_insert_value (dict, name_key, g_variant_new_printf ("app.%s", action->action));
  if (action->target != NULL)
    g_variant_dict_insert_value (dict, target_key, action->target);
}

/* For AddNotification of the portal, which activates the application's actions by itself. */
GVariant *
spw_notification_format_for_portal (const SpwNotification *self, const char *id)
{
  g_autoptr (GIcon) icon = g_themed_icon_new (APP_ID);
  g_autoptr (GVariant) serialized_icon = g_icon_serialize (icon);
  GVariantBuilder buttons = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  GVariantDict whole = G_VARIANT_DICT_INIT (NULL);

  for (guint i = 0; i < self->actions->len; i++)
    {
      const SpwNotificationAction *action =
          &g_array_index (self->actions, SpwNotificationAction, i);
      g_auto (GVariantDict) button = G_VARIANT_DICT_INIT (NULL);

      if (action->label == NULL)
        {
          put_action (&whole, "default-action", "default-action-target", action);
          continue;
        }

      g_variant_dict_insert (&button, "label", "s", action->label);
      put_action (&button, "action", "target", action);
      g_variant_builder_add_value (&buttons, g_variant_dict_end (&button));
    }

  g_variant_dict_insert (&whole, "title", "s", self->title);
  g_variant_dict_insert (&whole, "body", "s", self->body);
  g_variant_dict_insert (&whole, "priority", "s", self->is_urgent ? "urgent" : "normal");
  g_variant_dict_insert_value (&whole, "icon", serialized_icon);
  g_variant_dict_insert_value (&whole, "buttons", g_variant_builder_end (&buttons));

  return g_variant_new ("(s@a{sv})", id, g_variant_dict_end (&whole));
}
