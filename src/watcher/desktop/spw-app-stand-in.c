/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/desktop/spw-app-stand-in.h"

#include <glib/gi18n.h>

#include "base/platform/spw-program.h"
#include "base/platform/spw-session-bus.h"
#include "watcher/desktop/spw-action-notice.h"
#include "watcher/desktop/spw-activation-token.h"
#include "watcher/desktop/spw-autostart.h"
#include "watcher/desktop/spw-notifications.h"
#include "watcher/desktop/spw-settings-actions.h"
#include "watcher/desktop/tray/spw-bus.h"

struct _SpwAppStandIn
{
  GSettings *settings;
  SpwWatchlist *watchlist;
  void (*quit) (gpointer user_data);
  gpointer user_data;
  GSimpleActionGroup *actions;
  GStrv environment; /* nullable */

  GDBusConnection *connection; /* NULL until it is exported */
  guint actions_id;
  guint application_id;
  guint watch_id;
};

/* Takes @words, the app's arguments. If the app is running, the new process hands them over and
 * exits. */
static void
start_app (SpwAppStandIn *self, GStrvBuilder *words)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_SILENCE);
  g_autofree char *token = spw_activation_token_take ();
  g_auto (GStrv) command = g_strv_builder_end (words);
  g_autoptr (GSubprocess) process = NULL;
  g_autoptr (GError) error = NULL;

  spw_subprocess_launcher_detach (launcher);
  g_subprocess_launcher_set_environ (launcher, self->environment != NULL
                                                   ? self->environment
                                                   : (GStrv) spw_program_get_environment ());
  spw_activation_token_put (launcher, token);

  process = g_subprocess_launcher_spawnv (launcher, (const char *const *) command, &error);
  if (process == NULL)
    spw_notifications_send_text ("app", _ ("Cannot Open It"), error->message, NULL);
  g_strv_builder_unref (words);
}

static GStrvBuilder *
begin_command (void)
{
  g_autofree char *program = spw_program_get_sibling ("spillway");
  GStrvBuilder *words = g_strv_builder_new ();

  g_strv_builder_add (words, program);
  return words;
}

/* Starts the app to carry the action out. It is told of the first machine that is watched, so that
 * it starts watching no other. */
static void
forward_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  SpwAppStandIn *self = user_data;
  SpwMonitor *first = spw_watchlist_get (self->watchlist, 0);
  SpwSource *source = first != NULL ? spw_monitor_get_source (first) : NULL;
  g_autofree char *detailed =
      g_action_print_detailed_name (g_action_get_name (G_ACTION (action)), parameter);
  GStrvBuilder *words = begin_command ();

  g_strv_builder_add_many (words, "--action", detailed, NULL);
  if (source != NULL && spw_source_get_place (source) != NULL)
    g_strv_builder_add_many (words,
                             spw_source_get_host (source) != NULL ? "--connect" : "--sysroot",
                             spw_source_get_place (source), NULL);

  start_app (self, words);
}

/* For "unload", "pause" and "resume". */
static void
act_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  SpwAppStandIn *self = user_data;
  SpwMonitor *monitor;
  const char *key;

  g_variant_get_child (parameter, 0, "&s", &key);
  monitor = spw_watchlist_find (self->watchlist, key);
  if (monitor != NULL)
    spw_act_and_notify (monitor, g_action_get_name (G_ACTION (action)), parameter);
}

static void
quit_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  SpwAppStandIn *self = user_data;

  self->quit (self->user_data);
}

/* @settings is nullable, and must outlive it, as must @watchlist. */
SpwAppStandIn *
spw_app_stand_in_new (GSettings *settings,
                      SpwWatchlist *watchlist,
                      void (*quit) (gpointer user_data),
                      gpointer user_data)
{
  static const GActionEntry entries[] = {
    { "unload", act_cb, "(sss)" },
    { "pause", act_cb, "(sxx)" },
    { "resume", act_cb, "(sxx)" },
    { "quit", quit_cb },
    { "show", forward_cb },
    { "show-gpu", forward_cb, "(ss)" },
    { "show-history", forward_cb, "(ss)" },
    { "toggle-window", forward_cb },
    { "end", forward_cb, "(sxx)" },
    { "connect", forward_cb, "s" },
    { "clear-history", forward_cb },
    { "preferences", forward_cb },
    { "guard-preferences", forward_cb },
    { "gpu-preferences", forward_cb },
    { "indicator-preferences", forward_cb },
    { "demo", forward_cb },
    { "about", forward_cb },
  };
  SpwAppStandIn *self = g_new (SpwAppStandIn, 1);

  *self = (SpwAppStandIn){ .settings = settings,
                           .watchlist = watchlist,
                           .quit = quit,
                           .user_data = user_data,
                           .actions = g_simple_action_group_new () };
  g_action_map_add_action_entries (G_ACTION_MAP (self->actions), entries, G_N_ELEMENTS (entries),
                                   self);
  if (settings != NULL)
    spw_settings_actions_add (G_ACTION_MAP (self->actions), settings);

  return self;
}

/* Activates an action after checking its name and parameter, since a caller on the bus can send
 * anything. */
static void
activate_action (SpwAppStandIn *self, GVariant *parameters)
{
  g_autoptr (GVariantIter) list = NULL;
  g_autoptr (GVariant) parameter = NULL;
  const GVariantType *type;
  const char *name;

  g_variant_get (parameters, "(&sav@a{sv})", &name, &list, NULL);
  g_variant_iter_next (list, "v", &parameter);
  if (!g_action_group_query_action (G_ACTION_GROUP (self->actions), name, NULL, &type, NULL, NULL,
                                    NULL))
    return;

  if (type == NULL ? parameter == NULL
                   : parameter != NULL && g_variant_is_of_type (parameter, type))
    g_action_group_activate_action (G_ACTION_GROUP (self->actions), name, parameter);
}

static void
open_files (SpwAppStandIn *self, GVariant *parameters)
{
  g_autofree const char **uris = NULL;

  g_variant_get_child (parameters, 0, "^a&s", &uris);
  for (guint i = 0; uris[i] != NULL; i++)
    {
      g_autofree char *path = g_filename_from_uri (uris[i], NULL, NULL);
      GStrvBuilder *words = begin_command ();

      g_strv_builder_add_many (words, "--replay", path != NULL ? path : uris[i], NULL);
      start_app (self, words);
    }
}

/* Serves org.freedesktop.Application, by which launchers and the portal reach the app. */
static void
method_call_cb (GDBusConnection *connection,
                const char *sender,
                const char *path,
                const char *interface,
                const char *method,
                GVariant *parameters,
                GDBusMethodInvocation *invocation,
                gpointer self)
{
  g_autoptr (GVariant) platform =
      g_variant_get_child_value (parameters, g_variant_n_children (parameters) - 1);
  const char *token;

  if (g_variant_lookup (platform, "activation-token", "&s", &token) ||
      g_variant_lookup (platform, "desktop-startup-id", "&s", &token))
    spw_activation_token_set (token);

  if (g_str_equal (method, "ActivateAction"))
    activate_action (self, parameters);
  else if (g_str_equal (method, "Open"))
    open_files (self, parameters);
  else
    g_action_group_activate_action (spw_app_stand_in_get_actions (self), "show", NULL);

  g_dbus_method_invocation_return_value (invocation, NULL);
}

/* Follows the setting start-at-login while this process has the app's name. Otherwise the app
 * does. */
static void
owner_changed_cb (GDBusConnection *connection,
                  const char *name,
                  const char *owner,
                  gpointer user_data)
{
  SpwAppStandIn *self = user_data;

  spw_autostart_unfollow (self->settings);
  if (g_str_equal (owner, g_dbus_connection_get_unique_name (connection)))
    spw_autostart_follow (self->settings, connection);
}

/* Queues for the app's name on the bus, and gives way to an app that starts. It needs settings. */
void
spw_app_stand_in_export (SpwAppStandIn *self, GDBusConnection *connection)
{
  static const GDBusInterfaceVTable vtable = { .method_call = method_call_cb };

  g_return_if_fail (self->settings != NULL);

  self->connection = g_object_ref (connection);
  self->actions_id = g_dbus_connection_export_action_group (connection, APP_PATH,
                                                            G_ACTION_GROUP (self->actions), NULL);
  self->application_id =
      spw_bus_export (connection, APP_PATH, "org.freedesktop.Application", &vtable, self);
  self->watch_id = g_bus_watch_name_on_connection (
      connection, APP_ID, G_BUS_NAME_WATCHER_FLAGS_NONE, owner_changed_cb, NULL, self, NULL);
  spw_session_bus_request_name (connection, APP_ID, G_BUS_NAME_OWNER_FLAGS_ALLOW_REPLACEMENT);
}

void
spw_app_stand_in_free (SpwAppStandIn *self)
{
  if (self->connection != NULL)
    {
      spw_autostart_unfollow (self->settings);
      g_bus_unwatch_name (self->watch_id);
      g_dbus_connection_unregister_object (self->connection, self->application_id);
      g_dbus_connection_unexport_action_group (self->connection, self->actions_id);
      g_object_unref (self->connection);
    }

  g_object_unref (self->actions);
  g_strfreev (self->environment);
  g_free (self);
}

/* @environment is nullable. */
void
spw_app_stand_in_set_environment (SpwAppStandIn *self, GStrv environment)
{
  g_strfreev (self->environment);
  self->environment = g_strdupv (environment);
}

/* Nullable. */
GStrv
spw_app_stand_in_get_environment (SpwAppStandIn *self)
{
  return self->environment;
}

GActionGroup *
spw_app_stand_in_get_actions (SpwAppStandIn *self)
{
  return G_ACTION_GROUP (self->actions);
}
