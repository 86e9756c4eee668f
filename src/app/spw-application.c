/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/spw-application.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "app/preferences/spw-preferences.h"
#include "app/spw-about.h"
#include "app/spw-invocation.h"
#include "app/spw-shortcuts.h"
#include "app/spw-views.h"
#include "base/platform/spw-loop.h"
#include "base/platform/spw-program.h"
#include "base/platform/spw-session-bus.h"
#include "base/spw-text.h"
#include "client/protocol/spw-socket.h"
#include "client/remote/spw-connection.h"
#include "history/store/spw-store-path.h"
#include "settings/spw-settings.h"
#include "watcher/desktop/spw-autostart.h"
#include "watcher/desktop/spw-notifications.h"
#include "watcher/desktop/spw-settings-actions.h"

struct _SpwApplication
{
  AdwApplication parent_instance;

  GDBusConnection *bus; /* nullable; held so that GApplication need not connect again */
  GSettings *settings;
  SpwViews *views; /* from startup to shutdown */
};

G_DEFINE_FINAL_TYPE (SpwApplication, spw_application, ADW_TYPE_APPLICATION)

/* Takes what @options points at. */
static void
present_source (SpwApplication *self, SpwOptions *options)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (SpwSource) source = spw_options_create_source (options, NULL, &error);

  if (source != NULL)
    spw_machine_view_present (spw_views_ensure (self->views, source, options), NULL);
  else
    spw_show_message (gtk_application_get_active_window (GTK_APPLICATION (self)),
                      _ ("Cannot Open It"), error->message);

  spw_options_clear (options);
}

/* The remote command may have been changed, which a host that is lost is then tried with. */
static void
connect_cb (GSimpleAction *action, GVariant *host, gpointer self)
{
  present_source (self, &(SpwOptions){ .connect = g_variant_dup_string (host, NULL) });
}

/* Has this machine's watcher clear the history, if there is one. Its reply is not waited for. */
static void
ask_watcher_to_clear (void)
{
  SpwSocketId id;
  int fd = spw_socket_connect (NULL, &id);
  g_autoptr (SpwConnection) connection = fd >= 0 ? spw_connection_new_for_socket (fd, 1) : NULL;
  g_autoptr (SpwSubscription) viewer = spw_subscription_new (SPW_ROLE_VIEWER);

  if (connection == NULL)
    return;

  spw_connection_send (connection, spw_subscription_to_message (viewer));
  spw_connection_send (connection, spw_message_new_request ("clear-history"));
}

/* Clears this machine's history, also while nobody watches it. A watcher must drop what it has yet
 * to write. */
static void
clear_history_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  SpwMachineView *view = spw_views_find (SPW_APPLICATION (self)->views, "local");
  SpwMachine *machine = view != NULL ? spw_machine_view_get_machine (view) : NULL;
  g_autofree char *path = NULL;
  g_autoptr (SpwHistory) history = NULL;

  if (machine != NULL && spw_machine_get_snapshot (machine) != NULL)
    {
      spw_machine_request (machine, "clear-history");
      return;
    }

  ask_watcher_to_clear ();
  path = spw_store_path_adopt ();
  history = spw_history_new (path, FALSE);
  spw_history_clear (history);
  spw_history_close (history);
}

static void
show_cb (GSimpleAction *action, GVariant *parameter, gpointer application)
{
  g_application_activate (application);
}

static void
toggle_window_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  spw_views_toggle_window (SPW_APPLICATION (self)->views);
}

/* For "preferences", and for "PAGE-preferences". */
static void
preferences_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  SpwApplication *self = user_data;
  const char *name = g_action_get_name (G_ACTION (action));
  g_autofree char *page = strchr (name, '-') != NULL ? g_strndup (name, strcspn (name, "-")) : NULL;

  spw_preferences_show (GTK_APPLICATION (self), self->settings,
                        spw_views_get_watchlist (self->views), page);
}

/* The view of the source with the @key. The request can be what has started the app. Nullable. */
static SpwMachineView *
reach_view (SpwApplication *self, const char *key)
{
  if (spw_views_find (self->views, key) == NULL && g_str_has_prefix (key, "ssh:"))
    present_source (self, &(SpwOptions){ .connect = g_strdup (key + strlen ("ssh:")) });
  else if (spw_views_find (self->views, key) == NULL)
    g_application_activate (G_APPLICATION (self));

  return spw_views_find (self->views, key);
}

static void
show_gpu_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  SpwApplication *self = user_data;
  const char *source, *gpu;
  SpwMachineView *view;

  g_variant_get (parameter, "(&s&s)", &source, &gpu);
  view = reach_view (self, source);
  if (view != NULL)
    spw_machine_view_present (view, *gpu != '\0' ? gpu : NULL);
}

static void
show_history_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  const char *source, *gpu;
  SpwMachineView *view;

  g_variant_get (parameter, "(&s&s)", &source, &gpu);
  view = reach_view (self, source);
  if (view != NULL)
    spw_machine_view_present_history (view, gpu);
}

/* For "unload", "end", "pause" and "resume". */
static void
act_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  SpwMachineView *view;
  const char *key;

  g_variant_get_child (parameter, 0, "&s", &key);
  view = reach_view (self, key);
  if (view != NULL)
    spw_machine_view_act (view, g_action_get_name (G_ACTION (action)), parameter);
}

static void
demo_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  present_source (user_data, &(SpwOptions){ .demo = TRUE });
}

static void
about_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  SpwMonitor *monitor =
      spw_watchlist_get (spw_views_get_watchlist (SPW_APPLICATION (user_data)->views), 0);

  spw_about_show (gtk_application_get_active_window (user_data),
                  monitor != NULL ? spw_monitor_get_snapshot (monitor) : NULL);
}

/* Ends the watching too, in the background or not. */
static void
quit_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  spw_views_request (SPW_APPLICATION (user_data)->views, "quit");
  g_application_quit (user_data);
}

static gboolean
stop_cb (gpointer application)
{
  g_application_quit (application);
  return G_SOURCE_CONTINUE;
}

static void
spw_application_startup (GApplication *application)
{
  static const GActionEntry actions[] = {
    { "show", show_cb },
    { "show-gpu", show_gpu_cb, "(ss)" },
    { "show-history", show_history_cb, "(ss)" },
    { "toggle-window", toggle_window_cb },
    { "unload", act_cb, "(sss)" },
    { "end", act_cb, "(sxx)" },
    { "pause", act_cb, "(sxx)" },
    { "resume", act_cb, "(sxx)" },
    { "connect", connect_cb, "s" },
    { "clear-history", clear_history_cb },
    { "preferences", preferences_cb },
    { "guard-preferences", preferences_cb },
    { "gpu-preferences", preferences_cb },
    { "indicator-preferences", preferences_cb },
    { "demo", demo_cb },
    { "about", about_cb },
    { "quit", quit_cb },
  };
  SpwApplication *self = SPW_APPLICATION (application);

  GDBusConnection *connection = g_application_get_dbus_connection (application);

  G_APPLICATION_CLASS (spw_application_parent_class)->startup (application);

  gtk_window_set_default_icon_name (APP_ID);
  g_action_map_add_action_entries (G_ACTION_MAP (self), actions, G_N_ELEMENTS (actions), self);
  spw_settings_actions_add (G_ACTION_MAP (self), self->settings);
  spw_shortcuts_install (GTK_APPLICATION (self));

  spw_loop_add_stop_signals (stop_cb, self);
  if (connection != NULL)
    spw_notifications_start (connection, G_ACTION_GROUP (self));
  spw_autostart_follow (self->settings, connection);
  self->views = spw_views_new (GTK_APPLICATION (self), self->settings);
}

static void
spw_application_shutdown (GApplication *application)
{
  SpwApplication *self = SPW_APPLICATION (application);

  spw_preferences_close (GTK_APPLICATION (self));
  g_clear_pointer (&self->views, spw_views_free);
  spw_notifications_stop ();

  G_APPLICATION_CLASS (spw_application_parent_class)->shutdown (application);
}

static void
spw_application_activate (GApplication *application)
{
  SpwApplication *self = SPW_APPLICATION (application);
  SpwMachineView *view = spw_views_get_main (self->views);
  SpwOptions options = { 0 };

  /* A host that is watched on the side does not stand in for this machine. */
  if (view != NULL && !spw_machine_view_is_watched_host (view))
    {
      spw_machine_view_present (view, NULL);
      return;
    }

  spw_options_read_environment (&options, spw_program_get_environment (), NULL);
  present_source (self, &options);
  spw_views_watch_hosts (self->views);
}

static void
spw_application_open (GApplication *application, GFile **files, int n_files, const char *hint)
{
  for (int i = 0; i < n_files; i++)
    present_source (SPW_APPLICATION (application),
                    &(SpwOptions){ .replay = g_file_is_native (files[i])
                                                 ? g_file_get_path (files[i])
                                                 : g_file_get_uri (files[i]) });
}

/* @detailed is an action's name with its parameter. */
static void
activate_forwarded (GApplication *application, const char *detailed)
{
  g_autofree char *name = NULL;
  g_autoptr (GVariant) parameter = NULL;

  if (g_action_parse_detailed_name (detailed, &name, &parameter, NULL))
    g_action_group_activate_action (G_ACTION_GROUP (application), name, parameter);
}

/* For a command line with several hosts, which parsing has checked. */
static void
open_hosts (SpwApplication *self, const SpwInvocation *invocation)
{
  for (guint i = 0; invocation->options.hosts[i] != NULL; i++)
    {
      SpwOptions options =
          spw_options_for_host (&invocation->options, invocation->options.hosts[i]);
      g_autoptr (SpwSource) source = spw_options_create_source (&options, NULL, NULL);
      SpwMachineView *view = spw_views_ensure (self->views, source, &options);

      if (invocation->background)
        spw_machine_view_stay_in_background (view);
    }

  spw_views_watch_hosts (self->views);
  if (!invocation->background)
    spw_views_present_list (self->views);
}

static int
spw_application_command_line (GApplication *application, GApplicationCommandLine *command_line)
{
  g_auto (GStrv) arguments = g_application_command_line_get_arguments (command_line, NULL);
  const char *cwd = g_application_command_line_get_cwd (command_line);
  g_auto (SpwInvocation) invocation = { 0 };
  g_autoptr (GError) error = NULL;
  SpwMachineView *view;

  if (!spw_invocation_parse (&invocation, arguments, cwd != NULL ? cwd : "/",
                             g_application_command_line_get_environ (command_line), &error))
    {
      g_application_command_line_printerr (command_line, "%s: %s\n", g_get_prgname (),
                                           error->message);
      return SPW_EXIT_USAGE;
    }

  if (spw_options_has_several_hosts (&invocation.options))
    {
      open_hosts (SPW_APPLICATION (application), &invocation);
      return SPW_EXIT_DONE;
    }

  view = spw_views_ensure (SPW_APPLICATION (application)->views, invocation.source,
                           &invocation.options);
  if (invocation.background)
    spw_machine_view_stay_in_background (view);
  else if (invocation.action == NULL)
    spw_machine_view_present (view, invocation.options.gpu);

  if (spw_source_is_live (invocation.source))
    spw_views_watch_hosts (SPW_APPLICATION (application)->views);
  if (invocation.action != NULL)
    activate_forwarded (application, invocation.action);

  return SPW_EXIT_DONE;
}

static gboolean
finish_locally (int *exit_status, int status, const char *message)
{
  g_autofree char *shown = spw_text_clean (message, SPW_TEXT_MAX);

  g_printerr ("%s: %s\n", g_get_prgname (), shown);
  *exit_status = status;

  return TRUE;
}

static gboolean
has_display (void)
{
  static const char *const names[] = { "DISPLAY", "WAYLAND_DISPLAY", "GDK_BACKEND" };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_getenv (names[i]) != NULL && *g_getenv (names[i]) != '\0')
      return TRUE;

  return FALSE;
}

/* GTK derives the paths of its accessible objects from the app's own on the session bus. Without
 * one it would use NULL for each, where the accessibility bus can still be reached. */
static void
connect_to_bus (SpwApplication *self)
{
  self->bus = spw_session_bus_connect_or_tell ();
  if (self->bus == NULL)
    g_setenv ("GTK_A11Y", "none", TRUE);
}

/* Whether the app runs, or a watcher that stands in for it. */
static gboolean
is_running (SpwApplication *self)
{
  g_autoptr (GVariant) owner = NULL;

  if (self->bus != NULL)
    owner = g_dbus_connection_call_sync (self->bus, "org.freedesktop.DBus", "/org/freedesktop/DBus",
                                         "org.freedesktop.DBus", "GetNameOwner",
                                         g_variant_new ("(s)", APP_ID), NULL,
                                         G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL);

  return owner != NULL;
}

/* Watching without a window needs no GTK, so this process turns into the watcher, which takes the
 * same options, with one host at most. Returns only if that fails. */
static void
become_watcher (char **arguments)
{
  g_autofree char *ctl = spw_program_get_sibling ("spillwayctl");
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  g_auto (GStrv) command = NULL;

  g_strv_builder_add_many (words, ctl, "serve", NULL);
  g_strv_builder_addv (words, (const char **) arguments + 1);
  command = g_strv_builder_end (words);
  execve (ctl, command, (char *const *) spw_program_get_environment ());
}

/* Checks the command line where it was typed. GApplication's own parsing would exit with 1. */
static gboolean
spw_application_local_command_line (GApplication *application, char ***arguments, int *exit_status)
{
  SpwApplication *self = SPW_APPLICATION (application);
  g_auto (SpwInvocation) invocation = { 0 };
  g_autoptr (GError) error = NULL;

  if (!spw_invocation_parse (&invocation, *arguments, NULL, spw_program_get_environment (), &error))
    return finish_locally (exit_status, SPW_EXIT_USAGE, error->message);

  if (invocation.options.version)
    {
      g_print ("spillway " VERSION "\n");
      *exit_status = SPW_EXIT_DONE;
      return TRUE;
    }

  if (!has_display ())
    return finish_locally (exit_status, SPW_EXIT_FAILED,
                           _ ("There is no display. In a terminal, use spillwayctl."));

  connect_to_bus (self);
  if (invocation.background && spw_source_is_live (invocation.source) &&
      !spw_options_has_several_hosts (&invocation.options) && !is_running (self))
    become_watcher (*arguments);

  self->settings = spw_settings_open ();
  if (self->settings == NULL)
    return finish_locally (exit_status, SPW_EXIT_FAILED,
                           _ ("The settings schema is missing. Install Spillway again."));
  if (!invocation.is_service)
    return FALSE;

  g_application_set_flags (application,
                           g_application_get_flags (application) | G_APPLICATION_IS_SERVICE);
  if (!g_application_register (application, NULL, &error))
    return finish_locally (exit_status, SPW_EXIT_FAILED, error->message);

  *exit_status = SPW_EXIT_DONE;
  return TRUE;
}

static void
spw_application_finalize (GObject *object)
{
  SpwApplication *self = SPW_APPLICATION (object);

  g_clear_object (&self->settings);
  g_clear_object (&self->bus);

  G_OBJECT_CLASS (spw_application_parent_class)->finalize (object);
}

static void
spw_application_class_init (SpwApplicationClass *klass)
{
  GApplicationClass *application_class = G_APPLICATION_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = spw_application_finalize;
  application_class->local_command_line = spw_application_local_command_line;
  application_class->startup = spw_application_startup;
  application_class->activate = spw_application_activate;
  application_class->open = spw_application_open;
  application_class->command_line = spw_application_command_line;
  application_class->shutdown = spw_application_shutdown;
}

static void
spw_application_init (SpwApplication *self)
{
}

/* It replaces a watcher that stands in for it, but never another app, which does not allow that. */
GApplication *
spw_application_new (void)
{
  return g_object_new (SPW_TYPE_APPLICATION, "application-id", APP_ID, "flags",
                       G_APPLICATION_HANDLES_COMMAND_LINE | G_APPLICATION_HANDLES_OPEN |
                           G_APPLICATION_SEND_ENVIRONMENT | G_APPLICATION_REPLACE,
                       NULL);
}
