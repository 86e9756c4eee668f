/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/spw-application.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "app/compact/spw-machines-window.h"
#include "app/preferences/spw-preferences.h"
#include "app/spw-about.h"
#include "app/spw-demo-desktop.h"
#include "app/spw-invocation.h"
#include "app/spw-machine-view.h"
#include "app/spw-shortcuts.h"
#include "base/platform/spw-loop.h"
#include "base/platform/spw-program.h"
#include "base/platform/spw-session-bus.h"
#include "base/spw-text.h"
#include "client/protocol/spw-socket.h"
#include "client/remote/spw-connection.h"
#include "history/store/spw-store-path.h"
#include "settings/spw-settings.h"
#include "watcher/desktop/spw-activation-token.h"
#include "watcher/desktop/spw-autostart.h"
#include "watcher/desktop/spw-notifications.h"
#include "watcher/desktop/spw-settings-actions.h"

struct _SpwApplication
{
  AdwApplication parent_instance;

  GDBusConnection *bus; /* nullable; held so that GApplication need not connect again */
  GSettings *settings;
  GPtrArray *views; /* of SpwMachineView, oldest first */
  SpwWatchlist *watchlist;
  GtkWindow *list; /* of the machines; NULL unless it is open. GTK owns it */
  SpwDemoDesktop *demo;
  char *sysroot; /* of the first live machine, whose watcher also watches the hosts; nullable */
  gboolean has_chosen_watcher;
};

G_DEFINE_FINAL_TYPE (SpwApplication, spw_application, ADW_TYPE_APPLICATION)

static SpwSource *
get_source (SpwMachineView *view)
{
  return spw_machine_get_source (spw_machine_view_get_machine (view));
}

static SpwMachineView *
find_view (SpwApplication *self, const char *key)
{
  for (guint i = 0; i < self->views->len; i++)
    if (g_str_equal (spw_source_get_key (get_source (self->views->pdata[i])), key))
      return self->views->pdata[i];

  return NULL;
}

/* The one that is shown when none is named: the most real of those there are. */
static SpwMachineView *
find_main_view (SpwApplication *self)
{
  SpwMonitor *monitor = spw_watchlist_get (self->watchlist, 0);

  return monitor != NULL ? find_view (self, spw_source_get_key (spw_monitor_get_source (monitor)))
                         : NULL;
}

static void
update_demo (SpwApplication *self)
{
  SpwMachineView *view = find_view (self, "demo");
  SpwSession *demo =
      view != NULL ? spw_machine_get_session (spw_machine_view_get_machine (view)) : NULL;

  spw_demo_desktop_show (self->demo, demo, view == find_main_view (self));
}

static void
remove_view (SpwApplication *self, SpwMachineView *view, gboolean stays_watched)
{
  g_autoptr (SpwMachine) machine = g_object_ref (spw_machine_view_get_machine (view));

  spw_watchlist_remove (self->watchlist, spw_machine_get_monitor (machine));
  g_ptr_array_remove (self->views, view);
  update_demo (self);
  spw_machine_close (machine, stays_watched);
}

static void
view_closed_cb (SpwApplication *self, SpwMachineView *view)
{
  remove_view (self, view, FALSE);
  if (self->views->len == 0)
    g_application_quit (G_APPLICATION (self));
}

static void
machine_chosen_cb (SpwApplication *self, SpwMonitor *monitor)
{
  spw_machine_view_expand (find_view (self, spw_source_get_key (spw_monitor_get_source (monitor))));
}

static gboolean
list_close_request_cb (SpwApplication *self)
{
  for (guint i = 0; i < self->views->len; i++)
    if (spw_machine_view_ask_before_closing (self->views->pdata[i], self->list))
      return GDK_EVENT_STOP;

  return GDK_EVENT_PROPAGATE;
}

/* Goes backwards, since a view that only the list has kept is removed. */
static void
tell_views_of_list (SpwApplication *self)
{
  for (guint i = self->views->len; i > 0; i--)
    spw_machine_view_set_in_list (self->views->pdata[i - 1], self->list != NULL);
}

static void
window_removed_cb (SpwApplication *self, GtkWindow *window)
{
  if (window != self->list)
    return;

  g_signal_handlers_disconnect_by_data (self->watchlist, window);
  self->list = NULL;
  tell_views_of_list (self);
}

static void
present_list (SpwApplication *self)
{
  g_autofree char *token = spw_activation_token_take ();

  if (self->list == NULL)
    {
      self->list = spw_machines_window_new (GTK_APPLICATION (self), self->watchlist);
      g_signal_connect_swapped (self->list, "chosen", G_CALLBACK (machine_chosen_cb), self);
      g_signal_connect_swapped (self->list, "close-request", G_CALLBACK (list_close_request_cb),
                                self);
      tell_views_of_list (self);
    }

  if (token != NULL)
    gtk_window_set_startup_id (self->list, token);
  gtk_window_present (self->list);
}

/* With several machines, the list of them is the compact window. */
static gboolean
view_compacting_cb (SpwApplication *self)
{
  if (self->list == NULL && spw_watchlist_get (self->watchlist, 1) == NULL)
    return FALSE;

  present_list (self);
  return TRUE;
}

/* Has the compact window show a machine that has just been added to the watchlist. */
static void
update_compact_window (SpwApplication *self)
{
  tell_views_of_list (self);
  for (guint i = 0; spw_watchlist_get (self->watchlist, 1) != NULL && i < self->views->len; i++)
    if (spw_machine_view_is_compact (self->views->pdata[i]))
      spw_machine_view_present (self->views->pdata[i], NULL);
}

/* The sysroot whose watcher is asked for @source; NULL for this machine's. */
static const char *
choose_watcher (SpwApplication *self, SpwSource *source)
{
  const char *own = spw_source_get_sysroot (source);

  if (!self->has_chosen_watcher && spw_source_is_live (source))
    {
      self->has_chosen_watcher = TRUE;
      self->sysroot = g_strdup (own);
    }

  return spw_source_get_host (source) != NULL ? self->sysroot : own;
}

/* Finds the view of @source, or makes one. */
static SpwMachineView *
ensure_view (SpwApplication *self, SpwSource *source, const SpwOptions *options)
{
  SpwMachineView *view = find_view (self, spw_source_get_key (source));
  g_autoptr (SpwMachine) machine = NULL;

  if (view != NULL)
    {
      spw_machine_apply_options (spw_machine_view_get_machine (view), options);
      return view;
    }

  machine = spw_machine_new (source, choose_watcher (self, source), self->settings, options);
  view = spw_machine_view_new (GTK_APPLICATION (self), machine, self->settings);
  g_signal_connect_swapped (view, "closed", G_CALLBACK (view_closed_cb), self);
  g_signal_connect_swapped (view, "compacting", G_CALLBACK (view_compacting_cb), self);
  g_ptr_array_add (self->views, view);
  spw_watchlist_add (self->watchlist, spw_machine_get_monitor (machine));
  update_demo (self);
  update_compact_window (self);
  if (options->connect != NULL)
    spw_settings_set_listed (self->settings, "hosts", options->connect, TRUE);

  return view;
}

/* Gives each watched host a view without a window, so that Preferences has its GPUs. */
static void
watch_hosts (SpwApplication *self)
{
  g_auto (GStrv) hosts = g_settings_get_strv (self->settings, "watched-hosts");

  for (guint i = 0; hosts[i] != NULL; i++)
    {
      g_auto (SpwOptions) options = { .connect = g_strdup (hosts[i]) };
      g_autoptr (GError) error = NULL;
      g_autoptr (SpwSource) source = spw_options_create_source (&options, NULL, &error);

      if (source != NULL)
        ensure_view (self, source, &options);
      else
        g_message ("Ignoring a watched host: %s", error->message);
    }
}

/* Takes what @options points at. */
static void
present_source (SpwApplication *self, SpwOptions *options)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (SpwSource) source = spw_options_create_source (options, NULL, &error);

  if (source != NULL)
    spw_machine_view_present (ensure_view (self, source, options), NULL);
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
  SpwMachineView *view = find_view (self, "local");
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

/* Closes the list, and leaves its machines watched. */
static void
hide_list (SpwApplication *self)
{
  for (guint i = 0; i < self->views->len; i++)
    if (!spw_machine_view_has_window (self->views->pdata[i]))
      spw_machine_view_hide (self->views->pdata[i]);

  gtk_window_destroy (self->list);
}

static void
toggle_window_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  SpwApplication *self = user_data;
  SpwMachineView *view = find_main_view (self);

  if (view == NULL)
    return;

  if (self->list != NULL && !spw_machine_view_has_window (view))
    hide_list (self);
  else
    spw_machine_view_toggle_window (view);
}

/* For "preferences", and for "PAGE-preferences". */
static void
preferences_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  SpwApplication *self = user_data;
  const char *name = g_action_get_name (G_ACTION (action));
  g_autofree char *page = strchr (name, '-') != NULL ? g_strndup (name, strcspn (name, "-")) : NULL;

  spw_preferences_show (GTK_APPLICATION (self), self->settings, self->watchlist, page);
}

/* The view of the source with the @key. The request can be what has started the app. Nullable. */
static SpwMachineView *
reach_view (SpwApplication *self, const char *key)
{
  if (find_view (self, key) == NULL && g_str_has_prefix (key, "ssh:"))
    present_source (self, &(SpwOptions){ .connect = g_strdup (key + strlen ("ssh:")) });
  else if (find_view (self, key) == NULL)
    g_application_activate (G_APPLICATION (self));

  return find_view (self, key);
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
  SpwMonitor *monitor = spw_watchlist_get (SPW_APPLICATION (user_data)->watchlist, 0);

  spw_about_show (gtk_application_get_active_window (user_data),
                  monitor != NULL ? spw_monitor_get_snapshot (monitor) : NULL);
}

/* Ends the watching too, in the background or not. */
static void
quit_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  SpwApplication *self = user_data;

  for (guint i = 0; i < self->views->len; i++)
    spw_machine_request (spw_machine_view_get_machine (self->views->pdata[i]), "quit");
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
  self->demo = spw_demo_desktop_new (application);
  g_signal_connect_after (self, "window-removed", G_CALLBACK (window_removed_cb), NULL);
  g_signal_connect_object (self->settings, "changed::watched-hosts", G_CALLBACK (watch_hosts), self,
                           G_CONNECT_SWAPPED);
}

static void
spw_application_shutdown (GApplication *application)
{
  SpwApplication *self = SPW_APPLICATION (application);

  spw_preferences_close (GTK_APPLICATION (self));
  while (self->views->len > 0)
    remove_view (self, self->views->pdata[0],
                 spw_machine_view_outlives_window (self->views->pdata[0]));
  if (self->list != NULL)
    gtk_window_destroy (self->list);
  g_clear_pointer (&self->demo, spw_demo_desktop_free);

  G_APPLICATION_CLASS (spw_application_parent_class)->shutdown (application);
}

static void
spw_application_activate (GApplication *application)
{
  SpwApplication *self = SPW_APPLICATION (application);
  SpwMachineView *view = find_main_view (self);
  SpwOptions options = { 0 };

  /* A host that is watched on the side does not stand in for this machine. */
  if (view != NULL && !spw_machine_view_is_watched_host (view))
    {
      spw_machine_view_present (view, NULL);
      return;
    }

  spw_options_read_environment (&options, spw_program_get_environment (), NULL);
  present_source (self, &options);
  watch_hosts (self);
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
      SpwMachineView *view = ensure_view (self, source, &options);

      if (invocation->background)
        spw_machine_view_stay_in_background (view);
    }

  watch_hosts (self);
  if (!invocation->background)
    present_list (self);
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

  view = ensure_view (SPW_APPLICATION (application), invocation.source, &invocation.options);
  if (invocation.background)
    spw_machine_view_stay_in_background (view);
  else if (invocation.action == NULL)
    spw_machine_view_present (view, invocation.options.gpu);

  if (spw_source_is_live (get_source (view)))
    watch_hosts (SPW_APPLICATION (application));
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

  g_ptr_array_unref (self->views);
  g_object_unref (self->watchlist);
  g_clear_object (&self->settings);
  g_clear_object (&self->bus);
  g_free (self->sysroot);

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
  self->views = g_ptr_array_new_with_free_func (g_object_unref);
  self->watchlist = spw_watchlist_new ();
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
