/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/spw-watch.h"

#include <glib/gi18n.h>
#include <malloc.h>

#include "desktop/spw-alert-command.h"
#include "desktop/spw-notifications.h"
#include "desktop/spw-notifier.h"
#include "history/store/spw-store.h"
#include "ui/spw-window.h"
#include "wording/spw-history-phrases.h"

#define TRIM_AFTER_MS 3000

struct _SpwWatch
{
  GObject parent_instance;

  GtkApplication *application; /* outlives the watch */
  GSettings *settings;
  SpwMonitor *monitor;
  SpwHistory *history;   /* on disk for this machine, and for any other source in memory */
  SpwNotifier *notifier; /* NULL for a recording, whose alerts are long past */
  SpwWindow *window;     /* NULL while there is none; GTK owns it */

  gboolean stays; /* after its window, whatever the settings say */
  gboolean is_hiding;
};

static guint closed_signal;
static guint hidden_signal;

G_DEFINE_FINAL_TYPE (SpwWatch, spw_watch, G_TYPE_OBJECT)

static void
trim_cb (gpointer user_data)
{
#ifdef __GLIBC__
  malloc_trim (0);
#endif
}

/* Building a window and closing one each free megabytes, which glibc would keep. */
static void
trim_soon (void)
{
  g_timeout_add_once (TRIM_AFTER_MS, trim_cb, NULL);
}

static void
window_removed_cb (SpwWatch *self, GtkWindow *window)
{
  if (window != (GtkWindow *) self->window)
    return;

  self->window = NULL;
  trim_soon ();
  if (self->stays || self->is_hiding ||
      (spw_source_is_live (spw_watch_get_source (self)) &&
       g_settings_get_boolean (self->settings, "run-in-background")))
    g_signal_emit (self, hidden_signal, 0);
  else
    g_signal_emit (self, closed_signal, 0);
}

static void
updated_cb (SpwWatch *self)
{
  spw_history_record (self->history, spw_monitor_get_snapshot (self->monitor),
                      spw_monitor_get_verdict (self->monitor));
}

static void
follow_history_setting (SpwWatch *self)
{
  spw_history_set_on (self->history,
                      spw_source_get_kind (spw_watch_get_source (self)) != SPW_SOURCE_MACHINE ||
                          g_settings_get_boolean (self->settings, "keep-history"));
}

/* A window opens those minutes by itself. */
static void
frozen_cb (SpwWatch *self)
{
  g_autofree char *body = spw_describe_freeze (spw_history_get_freeze_ms (self->history));
  g_autoptr (GNotification) notification =
      spw_notification_new (_ ("See what filled the GPU"), body);

  g_notification_set_default_action (notification, "app.show");
  if (self->window == NULL)
    g_application_send_notification (G_APPLICATION (self->application), "freeze", notification);
}

static void
start_history (SpwWatch *self)
{
  g_autofree char *path = spw_source_get_kind (spw_watch_get_source (self)) == SPW_SOURCE_MACHINE
                              ? spw_store_get_default_path ()
                              : NULL;

  self->history = spw_history_new (path);
  g_signal_connect_object (self->history, "frozen", G_CALLBACK (frozen_cb), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->monitor, "updated", G_CALLBACK (updated_cb), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->settings, "changed::keep-history",
                           G_CALLBACK (follow_history_setting), self, G_CONNECT_SWAPPED);
  follow_history_setting (self);
}

static void
spw_watch_dispose (GObject *object)
{
  SpwWatch *self = SPW_WATCH (object);

  if (self->window != NULL)
    gtk_window_destroy (GTK_WINDOW (g_steal_pointer (&self->window)));
  if (self->monitor != NULL)
    {
      if (spw_source_is_live (spw_watch_get_source (self)))
        spw_alert_command_finish (self->settings, self->monitor);
      spw_source_stop (spw_watch_get_source (self));
      spw_history_close (self->history);
      g_application_release (G_APPLICATION (self->application));
    }
  g_clear_object (&self->notifier);
  g_clear_object (&self->history);
  g_clear_object (&self->monitor);
  g_clear_object (&self->settings);

  G_OBJECT_CLASS (spw_watch_parent_class)->dispose (object);
}

static void
spw_watch_class_init (SpwWatchClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = spw_watch_dispose;

  closed_signal = g_signal_new ("closed", SPW_TYPE_WATCH, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                G_TYPE_NONE, 0);
  hidden_signal = g_signal_new ("hidden", SPW_TYPE_WATCH, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                G_TYPE_NONE, 0);
}

static void
spw_watch_init (SpwWatch *self)
{
}

/* Starts @source. There is no window until one is presented. */
SpwWatch *
spw_watch_new (GtkApplication *application,
               SpwSource *source,
               GSettings *settings,
               const SpwOptions *options)
{
  SpwWatch *self = g_object_new (SPW_TYPE_WATCH, NULL);

  self->application = application;
  self->settings = g_object_ref (settings);
  self->monitor = spw_monitor_new (source, settings, options);
  if (spw_source_get_kind (source) != SPW_SOURCE_RECORDING)
    self->notifier = spw_notifier_new (G_APPLICATION (application), self->monitor);
  if (spw_source_is_live (source))
    g_signal_connect_object (self->monitor, "updated", G_CALLBACK (spw_alert_command_run), settings,
                             G_CONNECT_SWAPPED);

  start_history (self);
  g_application_hold (G_APPLICATION (application));

  g_signal_connect_object (application, "window-removed", G_CALLBACK (window_removed_cb), self,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  spw_source_start (source, SPW_PACE_STEADY);

  return self;
}

SpwMonitor *
spw_watch_get_monitor (SpwWatch *self)
{
  return self->monitor;
}

SpwHistory *
spw_watch_get_history (SpwWatch *self)
{
  return self->history;
}

SpwSource *
spw_watch_get_source (SpwWatch *self)
{
  return spw_monitor_get_source (self->monitor);
}

/* @gpu is an id or an index, or NULL to leave the choice as it is. */
void
spw_watch_present (SpwWatch *self, const char *gpu)
{
  g_return_if_fail (SPW_IS_WATCH (self));

  if (self->window == NULL)
    self->window = spw_window_new (self->application, self->monitor, self->history, self->settings);
  if (gpu != NULL)
    spw_window_select_gpu (self->window, gpu);

  gtk_window_present (GTK_WINDOW (self->window));
  trim_soon ();
}

/* A window that goes this way leaves the watch running. */
void
spw_watch_toggle_window (SpwWatch *self)
{
  g_return_if_fail (SPW_IS_WATCH (self));

  if (self->window == NULL)
    {
      spw_watch_present (self, NULL);
      return;
    }

  self->is_hiding = TRUE;
  gtk_window_destroy (GTK_WINDOW (self->window));
  self->is_hiding = FALSE;
}

/* From now on only quitting ends it. */
void
spw_watch_stay_in_background (SpwWatch *self)
{
  g_return_if_fail (SPW_IS_WATCH (self));

  self->stays = TRUE;
  if (self->window == NULL)
    g_signal_emit (self, hidden_signal, 0);
}
