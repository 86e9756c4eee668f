/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/spw-demo-desktop.h"

#include "watcher/desktop/spw-notifier.h"
#include "watcher/desktop/tray/spw-tray.h"

struct _SpwDemoDesktop
{
  SpwWatchlist *watchlist;
  SpwTray *tray;    /* NULL without a session bus */
  SpwSession *demo; /* this and the next are NULL while it does not play */
  SpwNotifier *notifier;
};

/* @application must outlive it. */
SpwDemoDesktop *
spw_demo_desktop_new (GApplication *application)
{
  SpwDemoDesktop *self = g_new0 (SpwDemoDesktop, 1);
  GDBusConnection *connection = g_application_get_dbus_connection (application);

  self->watchlist = spw_watchlist_new ();
  if (connection != NULL)
    self->tray = spw_tray_new (connection, G_ACTION_GROUP (application), self->watchlist);

  return self;
}

/* @demo is nullable. It has a tray icon only while it @is_alone, with no live machine beside it. */
void
spw_demo_desktop_show (SpwDemoDesktop *self, SpwSession *demo, gboolean is_alone)
{
  if (self->demo != NULL && (demo != self->demo || !is_alone))
    spw_watchlist_remove (self->watchlist, spw_session_get_monitor (self->demo));
  if (demo != self->demo)
    g_clear_object (&self->notifier);

  if (g_set_object (&self->demo, demo) && demo != NULL)
    self->notifier = spw_notifier_new (demo);
  if (demo != NULL && is_alone)
    spw_watchlist_add (self->watchlist, spw_session_get_monitor (demo));
}

void
spw_demo_desktop_free (SpwDemoDesktop *self)
{
  spw_demo_desktop_show (self, NULL, FALSE);
  g_clear_object (&self->tray);
  g_object_unref (self->watchlist);
  g_free (self);
}
