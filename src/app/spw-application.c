/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/spw-application.h"

#include <glib/gi18n.h>

#include "app/preferences/spw-preferences.h"
#include "app/spw-about.h"
#include "app/spw-invocation.h"
#include "app/spw-session-host.h"
#include "app/spw-session-view.h"
#include "app/spw-shortcuts.h"
#include "base/platform/spw-program.h"
#include "base/platform/spw-session-bus.h"
#include "base/spw-text.h"
#include "history/store/spw-store-path.h"
#include "settings/spw-settings.h"
#include "watcher/desktop/spw-action-notice.h"
#include "watcher/desktop/spw-autostart.h"
#include "watcher/desktop/spw-background.h"
#include "watcher/desktop/spw-mute.h"
#include "watcher/desktop/spw-portal-status.h"

struct _SpwApplication
{
  AdwApplication parent_instance;

  GDBusConnection *bus; /* nullable; held so that GApplication need not connect again */
  GSettings *settings;
  GPtrArray *views; /* of SpwSessionView, oldest first */
  SpwWatchlist *watchlist;
  SpwTray *tray; /* NULL without a session bus */
  SpwBackground *background;
  SpwSessionHost *host;
};

G_DEFINE_FINAL_TYPE (SpwApplication, spw_application, ADW_TYPE_APPLICATION)

static SpwSessionView *
find_view (SpwApplication *self, const char *key)
{
  for (guint i = 0; i < self->views->len; i++)
    if (g_str_equal (
            spw_session_proxy_get_key (spw_session_view_get_session (self->views->pdata[i])), key))
      return self->views->pdata[i];

  return NULL;
}

/* The one that is shown when none is named: the most real of those there are. */
static SpwSessionView *
find_main_view (SpwApplication *self)
{
  SpwSessionProxy *session = spw_watchlist_get (self->watchlist, 0);

  return session != NULL ? find_view (self, spw_session_proxy_get_key (session)) : NULL;
}

static void
remove_view (SpwApplication *self, SpwSessionView *view)
{
  g_autoptr (SpwSessionProxy) session = g_object_ref (spw_session_view_get_session (view));

  spw_watchlist_remove (self->watchlist, session);
  g_ptr_array_remove (self->views, view);
  spw_session_host_close (self->host, session);
}

static void
view_closed_cb (SpwApplication *self, SpwSessionView *view)
{
  remove_view (self, view);
  if (self->views->len == 0)
    g_application_quit (G_APPLICATION (self));
}

/* Finds the view of @source, or starts a session for it. @source goes unused in the first case. */
static SpwSessionView *
ensure_view (SpwApplication *self, SpwSource *source, const SpwOptions *options)
{
  SpwSessionView *view = find_view (self, spw_source_get_key (source));
  g_autoptr (SpwSessionProxy) session = NULL;

  if (view != NULL)
    {
      spw_session_proxy_apply_options (spw_session_view_get_session (view), options);
      return view;
    }

  session = spw_session_host_open (self->host, source, options);
  view = spw_session_view_new (GTK_APPLICATION (self), session, self->settings);
  g_signal_connect_swapped (view, "closed", G_CALLBACK (view_closed_cb), self);
  g_signal_connect_swapped (view, "hidden", G_CALLBACK (spw_background_enter), self->background);
  g_ptr_array_add (self->views, view);
  spw_watchlist_add (self->watchlist, session);
  if (options->connect != NULL)
    spw_settings_set_listed (self->settings, "hosts", options->connect, TRUE);

  return view;
}

/* Starts a session without a window for each host that is to be watched and is not. */
static void
watch_hosts (SpwApplication *self)
{
  g_auto (GStrv) hosts = g_settings_get_strv (self->settings, "watched-hosts");

  for (guint i = 0; hosts[i] != NULL; i++)
    {
      g_auto (SpwOptions) options = { .connect = g_strdup (hosts[i]), .insists = TRUE };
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
    spw_session_view_present (ensure_view (self, source, options), NULL);
  else
    spw_show_message (gtk_application_get_active_window (GTK_APPLICATION (self)),
                      _ ("Cannot Open It"), error->message);

  spw_options_clear (options);
}

/* The view of @host while that is not connected; else NULL. */
static SpwSessionView *
find_lost_view (SpwApplication *self, const char *host)
{
  for (guint i = 0; i < self->views->len; i++)
    {
      SpwSessionProxy *session = spw_session_view_get_session (self->views->pdata[i]);
      const SpwSnapshot *snapshot = spw_session_proxy_get_snapshot (session);

      if (g_strcmp0 (spw_session_proxy_get_host (session), host) == 0 && snapshot != NULL &&
          spw_snapshot_get_loss (snapshot) != NULL)
        return self->views->pdata[i];
    }

  return NULL;
}

/* A host that is not connected starts anew, since its remote command may have been changed. */
static void
connect_cb (GSimpleAction *action, GVariant *host, gpointer self)
{
  SpwSessionView *lost = find_lost_view (self, g_variant_get_string (host, NULL));

  if (lost != NULL)
    remove_view (self, lost);
  present_source (self,
                  &(SpwOptions){ .connect = g_variant_dup_string (host, NULL), .insists = TRUE });
}

/* Clears this machine's history, also while that is not being watched. */
static void
clear_history_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  SpwSessionView *view = find_view (self, "local");
  g_autofree char *path = spw_store_path_adopt ();
  g_autoptr (SpwHistory) history = view == NULL ? spw_history_new (path) : NULL;

  if (view != NULL)
    spw_session_proxy_clear_history (spw_session_view_get_session (view));
  else
    spw_history_clear (history);
}

static void
show_cb (GSimpleAction *action, GVariant *parameter, gpointer application)
{
  g_application_activate (application);
}

static void
toggle_window_cb (GSimpleAction *action, GVariant *parameter, gpointer application)
{
  if (find_main_view (application) != NULL)
    spw_session_view_toggle_window (find_main_view (application));
}

static void
expect_app_cb (GSimpleAction *action, GVariant *name, gpointer application)
{
  if (*g_variant_get_string (name, NULL) != '\0')
    spw_settings_set_listed (SPW_APPLICATION (application)->settings, "expected-apps",
                             g_variant_get_string (name, NULL), TRUE);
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

/* The request can be what has started the app, while `serve` does the watching. Nullable. */
static SpwSessionView *
reach_view (SpwApplication *self, const char *source)
{
  if (find_view (self, source) == NULL)
    g_application_activate (G_APPLICATION (self));

  return find_view (self, source);
}

static void
show_gpu_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  SpwApplication *self = user_data;
  const char *source, *gpu;
  SpwSessionView *view;

  g_variant_get (parameter, "(&s&s)", &source, &gpu);
  view = reach_view (self, source);
  if (view != NULL)
    spw_session_view_present (view, *gpu != '\0' ? gpu : NULL);
}

static void
unload_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  const char *source, *server, *model;
  SpwSessionView *view;
  SpwSessionProxy *session;
  SpwAction unloading;

  g_variant_get (parameter, "(&s&s&s)", &source, &server, &model);
  view = reach_view (self, source);
  if (view == NULL)
    return;

  session = spw_session_view_get_session (view);
  unloading = spw_action_for_unloading (spw_session_proxy_get_snapshot (session), server, model);
  spw_act_and_notify (session, &unloading, model);
}

/* For "end", "pause" and "resume". */
static void
signal_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  SpwAction request = { 0 };
  SpwSessionView *view;
  const char *source;

  spw_action_kind_parse (g_action_get_name (G_ACTION (action)), &request.kind);
  g_variant_get (parameter, "(&sxx)", &source, &request.pid, &request.start_ticks);
  view = reach_view (self, source);
  if (view != NULL)
    spw_session_view_signal (view, &request);
}

static void
demo_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  present_source (user_data, &(SpwOptions){ .demo = TRUE });
}

static void
about_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  spw_about_show (gtk_application_get_active_window (user_data),
                  spw_watchlist_get (SPW_APPLICATION (user_data)->watchlist, 0));
}

static void
quit_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  g_application_quit (user_data);
}

static void
spw_application_startup (GApplication *application)
{
  static const GActionEntry actions[] = {
    { "show", show_cb },
    { "show-gpu", show_gpu_cb, "(ss)" },
    { "toggle-window", toggle_window_cb },
    { "expect-app", expect_app_cb, "s" },
    { "unload", unload_cb, "(sss)" },
    { "end", signal_cb, "(sxx)" },
    { "pause", signal_cb, "(sxx)" },
    { "resume", signal_cb, "(sxx)" },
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

  g_autoptr (GAction) mute = spw_mute_action_new (self->settings);
  GDBusConnection *connection = g_application_get_dbus_connection (application);

  G_APPLICATION_CLASS (spw_application_parent_class)->startup (application);

  gtk_window_set_default_icon_name (APP_ID);
  g_action_map_add_action_entries (G_ACTION_MAP (self), actions, G_N_ELEMENTS (actions), self);
  g_action_map_add_action (G_ACTION_MAP (self), mute);
  spw_shortcuts_install (GTK_APPLICATION (self));

  self->host = spw_session_host_new (application, self->settings);
  spw_autostart_follow (self->settings);
  if (connection != NULL)
    self->tray = spw_tray_new (connection, G_ACTION_GROUP (self), self->watchlist);
  if (connection != NULL && spw_program_is_sandboxed ())
    spw_portal_status_follow (connection, self->watchlist);
  self->background = spw_background_new (self->settings, self->tray);
  g_signal_connect_object (self->settings, "changed::watched-hosts", G_CALLBACK (watch_hosts), self,
                           G_CONNECT_SWAPPED);
}

static void
spw_application_shutdown (GApplication *application)
{
  SpwApplication *self = SPW_APPLICATION (application);

  /* First, since closing a window waits for the display. */
  spw_session_host_stop (self->host);

  spw_preferences_close (GTK_APPLICATION (self));
  while (self->views->len > 0)
    remove_view (self, self->views->pdata[0]);
  g_clear_pointer (&self->background, spw_background_free);
  g_clear_object (&self->tray);

  G_APPLICATION_CLASS (spw_application_parent_class)->shutdown (application);
}

static void
spw_application_activate (GApplication *application)
{
  SpwApplication *self = SPW_APPLICATION (application);
  SpwSessionView *view = find_main_view (self);
  SpwOptions options = { 0 };

  /* A host that is watched on the side does not stand in for this machine. */
  if (view != NULL && !spw_session_view_is_watched_host (view))
    {
      spw_session_view_present (view, NULL);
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

static int
spw_application_command_line (GApplication *application, GApplicationCommandLine *command_line)
{
  g_auto (GStrv) arguments = g_application_command_line_get_arguments (command_line, NULL);
  const char *cwd = g_application_command_line_get_cwd (command_line);
  g_auto (SpwInvocation) invocation = { 0 };
  g_autoptr (GError) error = NULL;
  SpwSessionView *view;

  if (!spw_invocation_parse (&invocation, arguments, cwd != NULL ? cwd : "/",
                             g_application_command_line_get_environ (command_line), &error))
    {
      g_application_command_line_printerr (command_line, "%s: %s\n", g_get_prgname (),
                                           error->message);
      return SPW_EXIT_USAGE;
    }

  view = ensure_view (SPW_APPLICATION (application), invocation.source, &invocation.options);
  if (invocation.background)
    spw_session_view_stay_in_background (view);
  else
    spw_session_view_present (view, invocation.options.gpu);

  if (spw_session_proxy_is_live (spw_session_view_get_session (view)))
    watch_hosts (SPW_APPLICATION (application));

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

GApplication *
spw_application_new (void)
{
  return g_object_new (SPW_TYPE_APPLICATION, "application-id", APP_ID, "flags",
                       G_APPLICATION_HANDLES_COMMAND_LINE | G_APPLICATION_HANDLES_OPEN |
                           G_APPLICATION_SEND_ENVIRONMENT,
                       NULL);
}
