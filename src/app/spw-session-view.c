/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/spw-session-view.h"

#include <glib/gi18n.h>
#include <malloc.h>

#include "app/compact/spw-compact-window.h"
#include "app/spw-close-question.h"
#include "app/spw-window.h"
#include "base/spw-format.h"
#include "history/spw-history-phrases.h"
#include "settings/spw-settings.h"
#include "watcher/desktop/spw-action-notice.h"
#include "watcher/desktop/spw-notifications.h"

#define TRIM_AFTER_MS 3000

struct _SpwSessionView
{
  GObject parent_instance;

  GtkApplication *application; /* outlives the view */
  GSettings *settings;
  SpwSessionProxy *session;
  GtkWindow *window; /* the full one or the compact one; NULL while there is none. GTK owns it */

  gboolean stays;     /* after its window, whatever the settings say */
  gboolean is_listed; /* among the watched hosts */
  gboolean is_hiding;
  SpwAction pending; /* for a process, until the first sample; its PID is 0 for none */
};

static guint closed_signal;
static guint hidden_signal;

G_DEFINE_FINAL_TYPE (SpwSessionView, spw_session_view, G_TYPE_OBJECT)

static void show_window (SpwSessionView *self, gboolean is_compact);

static void
trim_cb (gpointer user_data)
{
#ifdef __GLIBC__
  malloc_trim (0);
#endif
}

/* Gives freed memory back soon. Building a window and closing one each free megabytes, which glibc
 * would keep. */
static void
trim_soon (void)
{
  g_timeout_add_once (TRIM_AFTER_MS, trim_cb, NULL);
}

static gboolean
outlives_window (SpwSessionView *self)
{
  const char *host = spw_session_proxy_get_host (self->session);

  return self->stays ||
         (host != NULL && spw_settings_is_listed (self->settings, "watched-hosts", host)) ||
         (spw_session_proxy_is_live (self->session) &&
          g_settings_get_boolean (self->settings, "run-in-background"));
}

static void
set_has_window_cb (SpwSession *session, gpointer has_window)
{
  spw_session_set_has_window (session, GPOINTER_TO_INT (has_window));
}

static void
window_removed_cb (SpwSessionView *self, GtkWindow *window)
{
  if (window != self->window)
    return;

  self->window = NULL;
  trim_soon ();
  spw_session_proxy_set_viewed (self->session, FALSE);
  spw_session_proxy_call (self->session, set_has_window_cb, GINT_TO_POINTER (FALSE));
  if (self->is_hiding || outlives_window (self))
    g_signal_emit (self, hidden_signal, 0);
  else
    g_signal_emit (self, closed_signal, 0);
}

/* A machine that is taken off the list, and has no window, is no longer watched. */
static void
hosts_changed_cb (SpwSessionView *self)
{
  const char *host = spw_session_proxy_get_host (self->session);
  gboolean was_listed = self->is_listed;

  self->is_listed = host != NULL && spw_settings_is_listed (self->settings, "watched-hosts", host);
  if (was_listed && !self->is_listed && self->window == NULL)
    g_signal_emit (self, closed_signal, 0);
}

/* Closing the window must not end this machine's protection unless the user has chosen that. */
static gboolean
close_request_cb (SpwSessionView *self)
{
  if (!spw_session_proxy_is_live (self->session) ||
      spw_session_proxy_get_host (self->session) != NULL || outlives_window (self) ||
      g_settings_get_boolean (self->settings, "close-answered"))
    return GDK_EVENT_PROPAGATE;

  spw_ask_before_closing (self->window, self->settings);
  return GDK_EVENT_STOP;
}

/* Only this machine's window is remembered as compact. */
static gboolean
is_this_machine (SpwSessionView *self)
{
  return spw_session_proxy_is_live (self->session) &&
         spw_session_proxy_get_host (self->session) == NULL;
}

static void
compact_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  SpwSessionView *self = user_data;

  if (is_this_machine (self))
    g_settings_set_boolean (self->settings, "compact", SPW_IS_WINDOW (self->window));
  show_window (self, SPW_IS_WINDOW (self->window));
}

static GtkWindow *
create_window (SpwSessionView *self, gboolean is_compact)
{
  static const GActionEntry entry = { "compact", compact_cb };
  GtkWindow *window =
      is_compact ? spw_compact_window_new (self->application, self->session)
                 : GTK_WINDOW (spw_window_new (self->application, self->session, self->settings));

  if (spw_session_proxy_get_kind (self->session) != SPW_SOURCE_RECORDING)
    g_action_map_add_action_entries (G_ACTION_MAP (window), &entry, 1, self);
  g_signal_connect_object (window, "close-request", G_CALLBACK (close_request_cb), self,
                           G_CONNECT_SWAPPED);
  return window;
}

/* It takes the place of a window of the other kind. */
static void
show_window (SpwSessionView *self, gboolean is_compact)
{
  GtkWindow *before = self->window;

  spw_session_proxy_set_viewed (self->session, !is_compact);
  spw_session_proxy_call (self->session, set_has_window_cb, GINT_TO_POINTER (TRUE));
  if (before == NULL || SPW_IS_WINDOW (before) == is_compact)
    self->window = create_window (self, is_compact);

  gtk_window_present (self->window);
  if (before != NULL && before != self->window)
    gtk_window_destroy (before);
  trim_soon ();
}

/* Notifies, unless the full window is open, which shows the freeze by itself. */
static void
frozen_cb (SpwSessionView *self)
{
  g_autofree char *body = spw_describe_freeze (spw_session_proxy_get_freeze_ms (self->session));

  if (!SPW_IS_WINDOW (self->window))
    spw_notifications_send_text ("freeze", _ ("See what filled the GPU"), body, "show");
}

static void
updated_cb (SpwSessionView *self)
{
  SpwAction action = self->pending;

  self->pending.pid = 0;
  if (action.pid != 0)
    spw_session_view_signal (self, &action);
}

static void
spw_session_view_dispose (GObject *object)
{
  SpwSessionView *self = SPW_SESSION_VIEW (object);

  if (self->window != NULL)
    gtk_window_destroy (g_steal_pointer (&self->window));
  if (self->session != NULL)
    g_application_release (G_APPLICATION (self->application));
  g_clear_object (&self->session);
  g_clear_object (&self->settings);

  G_OBJECT_CLASS (spw_session_view_parent_class)->dispose (object);
}

static void
spw_session_view_class_init (SpwSessionViewClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = spw_session_view_dispose;

  closed_signal = g_signal_new ("closed", SPW_TYPE_SESSION_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                NULL, G_TYPE_NONE, 0);
  hidden_signal = g_signal_new ("hidden", SPW_TYPE_SESSION_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                NULL, G_TYPE_NONE, 0);
}

static void
spw_session_view_init (SpwSessionView *self)
{
}

/* There is no window until one is presented. */
SpwSessionView *
spw_session_view_new (GtkApplication *application, SpwSessionProxy *session, GSettings *settings)
{
  SpwSessionView *self = g_object_new (SPW_TYPE_SESSION_VIEW, NULL);

  self->application = application;
  self->session = g_object_ref (session);
  self->settings = g_object_ref (settings);
  g_application_hold (G_APPLICATION (application));

  g_signal_connect_object (session, "updated", G_CALLBACK (updated_cb), self,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  g_signal_connect_object (session, "frozen", G_CALLBACK (frozen_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (application, "window-removed", G_CALLBACK (window_removed_cb), self,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  g_signal_connect_object (settings, "changed::watched-hosts", G_CALLBACK (hosts_changed_cb), self,
                           G_CONNECT_SWAPPED);
  hosts_changed_cb (self);

  return self;
}

SpwSessionProxy *
spw_session_view_get_session (SpwSessionView *self)
{
  return self->session;
}

static gboolean
prefers_compact (SpwSessionView *self)
{
  if (self->window != NULL)
    return !SPW_IS_WINDOW (self->window);

  return is_this_machine (self) && g_settings_get_boolean (self->settings, "compact");
}

/* @gpu is an id or an index, or NULL to leave the choice as it is. Only the full window can show
 * one, or a freeze. */
void
spw_session_view_present (SpwSessionView *self, const char *gpu)
{
  g_return_if_fail (SPW_IS_SESSION_VIEW (self));

  show_window (self, gpu == NULL && spw_session_proxy_get_freeze_ms (self->session) <= 0 &&
                         prefers_compact (self));
  if (gpu != NULL)
    spw_window_select_gpu (SPW_WINDOW (self->window), gpu);
}

/* Ends, pauses or resumes a process for a notification or the tray. Ending asks first, in the
 * window. */
void
spw_session_view_signal (SpwSessionView *self, const SpwAction *action)
{
  const SpwSnapshot *snapshot = spw_session_proxy_get_snapshot (self->session);
  const SpwProcessSample *process =
      snapshot != NULL ? spw_snapshot_find_process (snapshot, action->pid) : NULL;

  if (snapshot == NULL)
    {
      self->pending = *action;
      return;
    }
  if (action->kind != SPW_ACTION_END)
    {
      spw_act_and_notify (self->session, action, process != NULL ? process->label : SPW_DASH);
      return;
    }

  show_window (self, FALSE);
  gtk_widget_activate_action (GTK_WIDGET (self->window), "win.end-process", "(xx)", action->pid,
                              action->start_ticks);
}

gboolean
spw_session_view_is_watched_host (SpwSessionView *self)
{
  return self->is_listed;
}

/* Shows the window, or closes it and leaves the session running. */
void
spw_session_view_toggle_window (SpwSessionView *self)
{
  g_return_if_fail (SPW_IS_SESSION_VIEW (self));

  if (self->window == NULL)
    {
      spw_session_view_present (self, NULL);
      return;
    }

  self->is_hiding = TRUE;
  gtk_window_destroy (self->window);
  self->is_hiding = FALSE;
}

/* Keeps the session from now on, until the app quits. */
void
spw_session_view_stay_in_background (SpwSessionView *self)
{
  g_return_if_fail (SPW_IS_SESSION_VIEW (self));

  self->stays = TRUE;
  if (self->window == NULL)
    g_signal_emit (self, hidden_signal, 0);
}
