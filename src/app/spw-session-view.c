/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/spw-session-view.h"

#include <glib/gi18n.h>
#include <malloc.h>

#include "desktop/spw-action-notice.h"
#include "desktop/spw-notifications.h"
#include "ui/spw-window.h"
#include "util/spw-format.h"
#include "wording/spw-history-phrases.h"

#define TRIM_AFTER_MS 3000

struct _SpwSessionView
{
  GObject parent_instance;

  GtkApplication *application; /* outlives the view */
  GSettings *settings;
  SpwSessionProxy *session;
  SpwWindow *window; /* NULL while there is none; GTK owns it */

  gboolean stays; /* after its window, whatever the settings say */
  gboolean is_hiding;
};

static guint closed_signal;
static guint hidden_signal;

G_DEFINE_FINAL_TYPE (SpwSessionView, spw_session_view, G_TYPE_OBJECT)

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

static void
window_removed_cb (SpwSessionView *self, GtkWindow *window)
{
  if (window != (GtkWindow *) self->window)
    return;

  self->window = NULL;
  trim_soon ();
  spw_session_proxy_set_viewed (self->session, FALSE);
  if (self->stays || self->is_hiding ||
      (spw_session_proxy_is_live (self->session) &&
       g_settings_get_boolean (self->settings, "run-in-background")))
    g_signal_emit (self, hidden_signal, 0);
  else
    g_signal_emit (self, closed_signal, 0);
}

/* With no window open, notifies; a window shows the freeze by itself. */
static void
frozen_cb (SpwSessionView *self)
{
  g_autofree char *body = spw_describe_freeze (spw_session_proxy_get_freeze_ms (self->session));

  if (self->window == NULL)
    spw_notifications_send_text ("freeze", _ ("See what filled the GPU"), body, "show");
}

static void
spw_session_view_dispose (GObject *object)
{
  SpwSessionView *self = SPW_SESSION_VIEW (object);

  if (self->window != NULL)
    gtk_window_destroy (GTK_WINDOW (g_steal_pointer (&self->window)));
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

  g_signal_connect_object (session, "frozen", G_CALLBACK (frozen_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (application, "window-removed", G_CALLBACK (window_removed_cb), self,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);

  return self;
}

SpwSessionProxy *
spw_session_view_get_session (SpwSessionView *self)
{
  return self->session;
}

/* @gpu is an id or an index, or NULL to leave the choice as it is. */
void
spw_session_view_present (SpwSessionView *self, const char *gpu)
{
  g_return_if_fail (SPW_IS_SESSION_VIEW (self));

  spw_session_proxy_set_viewed (self->session, TRUE);
  if (self->window == NULL)
    self->window = spw_window_new (self->application, self->session, self->settings);
  if (gpu != NULL)
    spw_window_select_gpu (self->window, gpu);

  gtk_window_present (GTK_WINDOW (self->window));
  trim_soon ();
}

/* Ends, pauses or resumes a process for a notification or the tray. Ending asks first, in the
 * window. */
void
spw_session_view_signal (SpwSessionView *self, const SpwAction *action)
{
  const SpwSnapshot *snapshot = spw_session_proxy_get_snapshot (self->session);
  const SpwProcessSample *process =
      snapshot != NULL ? spw_snapshot_find_process (snapshot, action->pid) : NULL;

  if (action->kind != SPW_ACTION_END)
    {
      spw_act_and_notify (self->session, action, process != NULL ? process->label : SPW_DASH);
      return;
    }

  spw_session_view_present (self, NULL);
  gtk_widget_activate_action (GTK_WIDGET (self->window), "win.end-process", "(xx)", action->pid,
                              action->start_ticks);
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
  gtk_window_destroy (GTK_WINDOW (self->window));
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
