/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/spw-views.h"

#include "app/compact/spw-machines-window.h"
#include "app/spw-demo-desktop.h"
#include "settings/spw-settings.h"
#include "watcher/desktop/spw-activation-token.h"

struct _SpwViews
{
  GtkApplication *application; /* owns this */
  GSettings *settings;
  GPtrArray *views; /* of SpwMachineView, oldest first */
  SpwWatchlist *watchlist;
  GtkWindow *list; /* of the machines; NULL unless it is open. GTK owns it */
  SpwDemoDesktop *demo;
  char *sysroot; /* of the first live machine, whose watcher also watches the hosts; nullable */
  gboolean has_chosen_watcher;
};

static SpwSource *
get_source (SpwMachineView *view)
{
  return spw_machine_get_source (spw_machine_view_get_machine (view));
}

SpwMachineView *
spw_views_find (SpwViews *self, const char *key)
{
  for (guint i = 0; i < self->views->len; i++)
    if (g_str_equal (spw_source_get_key (get_source (self->views->pdata[i])), key))
      return self->views->pdata[i];

  return NULL;
}

/* The one that is shown when none is named: the most real of those there are. */
SpwMachineView *
spw_views_get_main (SpwViews *self)
{
  SpwMonitor *monitor = spw_watchlist_get (self->watchlist, 0);

  return monitor != NULL
             ? spw_views_find (self, spw_source_get_key (spw_monitor_get_source (monitor)))
             : NULL;
}

static void
update_demo (SpwViews *self)
{
  SpwMachineView *view = spw_views_find (self, "demo");
  SpwSession *demo =
      view != NULL ? spw_machine_get_session (spw_machine_view_get_machine (view)) : NULL;

  spw_demo_desktop_show (self->demo, demo, view == spw_views_get_main (self));
}

static void
remove_view (SpwViews *self, SpwMachineView *view, gboolean stays_watched)
{
  g_autoptr (SpwMachine) machine = g_object_ref (spw_machine_view_get_machine (view));

  spw_watchlist_remove (self->watchlist, spw_machine_get_monitor (machine));
  g_ptr_array_remove (self->views, view);
  update_demo (self);
  spw_machine_close (machine, stays_watched);
}

static void
view_closed_cb (SpwViews *self, SpwMachineView *view)
{
  remove_view (self, view, FALSE);
  if (self->views->len == 0)
    g_application_quit (G_APPLICATION (self->application));
}

static void
machine_chosen_cb (SpwViews *self, SpwMonitor *monitor)
{
  spw_machine_view_expand (
      spw_views_find (self, spw_source_get_key (spw_monitor_get_source (monitor))));
}

static gboolean
list_close_request_cb (SpwViews *self)
{
  for (guint i = 0; i < self->views->len; i++)
    if (spw_machine_view_ask_before_closing (self->views->pdata[i], self->list))
      return GDK_EVENT_STOP;

  return GDK_EVENT_PROPAGATE;
}

/* Goes backwards, since a view that only the list has kept is removed. */
static void
tell_views_of_list (SpwViews *self)
{
  for (guint i = self->views->len; i > 0; i--)
    spw_machine_view_set_in_list (self->views->pdata[i - 1], self->list != NULL);
}

static void
window_removed_cb (SpwViews *self, GtkWindow *window)
{
  if (window != self->list)
    return;

  g_signal_handlers_disconnect_by_data (self->watchlist, window);
  self->list = NULL;
  tell_views_of_list (self);
}

void
spw_views_present_list (SpwViews *self)
{
  g_autofree char *token = spw_activation_token_take ();

  if (self->list == NULL)
    {
      self->list = spw_machines_window_new (self->application, self->watchlist);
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
view_compacting_cb (SpwViews *self)
{
  if (self->list == NULL && spw_watchlist_get (self->watchlist, 1) == NULL)
    return FALSE;

  spw_views_present_list (self);
  return TRUE;
}

/* Has the compact window show a machine that has just been added to the watchlist. */
static void
update_compact_window (SpwViews *self)
{
  tell_views_of_list (self);
  for (guint i = 0; spw_watchlist_get (self->watchlist, 1) != NULL && i < self->views->len; i++)
    if (spw_machine_view_is_compact (self->views->pdata[i]))
      spw_machine_view_present (self->views->pdata[i], NULL);
}

/* The sysroot whose watcher is asked for @source; NULL for this machine's. */
static const char *
choose_watcher (SpwViews *self, SpwSource *source)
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
SpwMachineView *
spw_views_ensure (SpwViews *self, SpwSource *source, const SpwOptions *options)
{
  SpwMachineView *view = spw_views_find (self, spw_source_get_key (source));
  g_autoptr (SpwMachine) machine = NULL;

  if (view != NULL)
    {
      spw_machine_apply_options (spw_machine_view_get_machine (view), options);
      return view;
    }

  machine = spw_machine_new (source, choose_watcher (self, source), self->settings, options);
  view = spw_machine_view_new (self->application, machine, self->settings);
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
void
spw_views_watch_hosts (SpwViews *self)
{
  g_auto (GStrv) hosts = g_settings_get_strv (self->settings, "watched-hosts");

  for (guint i = 0; hosts[i] != NULL; i++)
    {
      g_auto (SpwOptions) options = { .connect = g_strdup (hosts[i]) };
      g_autoptr (GError) error = NULL;
      g_autoptr (SpwSource) source = spw_options_create_source (&options, NULL, &error);

      if (source != NULL)
        spw_views_ensure (self, source, &options);
      else
        g_message ("Ignoring a watched host: %s", error->message);
    }
}

/* Closes the list, and leaves its machines watched. */
static void
hide_list (SpwViews *self)
{
  for (guint i = 0; i < self->views->len; i++)
    if (!spw_machine_view_has_window (self->views->pdata[i]))
      spw_machine_view_hide (self->views->pdata[i]);

  gtk_window_destroy (self->list);
}

void
spw_views_toggle_window (SpwViews *self)
{
  SpwMachineView *view = spw_views_get_main (self);

  if (view == NULL)
    return;

  if (self->list != NULL && !spw_machine_view_has_window (view))
    hide_list (self);
  else
    spw_machine_view_toggle_window (view);
}

/* Sends @request to the watcher of each machine. */
void
spw_views_request (SpwViews *self, const char *request)
{
  for (guint i = 0; i < self->views->len; i++)
    spw_machine_request (spw_machine_view_get_machine (self->views->pdata[i]), request);
}

SpwWatchlist *
spw_views_get_watchlist (SpwViews *self)
{
  return self->watchlist;
}

SpwViews *
spw_views_new (GtkApplication *application, GSettings *settings)
{
  SpwViews *self = g_new0 (SpwViews, 1);

  self->application = application;
  self->settings = g_object_ref (settings);
  self->views = g_ptr_array_new_with_free_func (g_object_unref);
  self->watchlist = spw_watchlist_new ();
  self->demo = spw_demo_desktop_new (G_APPLICATION (application));

  g_signal_connect_data (application, "window-removed", G_CALLBACK (window_removed_cb), self, NULL,
                         G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  g_signal_connect_swapped (settings, "changed::watched-hosts", G_CALLBACK (spw_views_watch_hosts),
                            self);
  return self;
}

/* Closes every window. A machine stays watched if its settings say so. */
void
spw_views_free (SpwViews *self)
{
  while (self->views->len > 0)
    remove_view (self, self->views->pdata[0],
                 spw_machine_view_outlives_window (self->views->pdata[0]));
  if (self->list != NULL)
    gtk_window_destroy (self->list);

  g_signal_handlers_disconnect_by_data (self->application, self);
  g_signal_handlers_disconnect_by_data (self->settings, self);
  spw_demo_desktop_free (self->demo);
  g_ptr_array_unref (self->views);
  g_object_unref (self->watchlist);
  g_object_unref (self->settings);
  g_free (self->sysroot);
  g_free (self);
}
