/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The watcher on a desktop: its notifications, its tray icon, and the app's actions. */

#pragma once

#include "watcher/spw-session.h"
#include "watcher/spw-watchlist.h"

typedef struct
{
  const char *bus_address; /* NULL without a bus, where it shows nothing */
  gboolean offers_monitor; /* the D-Bus interface is not on that bus yet */
  GSettings *settings;     /* nullable */
  SpwWatchlist *watchlist;
  void (*quit) (gpointer user_data);       /* the user has asked for that */
  void (*logged_out) (gpointer user_data); /* the bus has closed */
  gpointer user_data;
} SpwDesktopOptions;

typedef struct _SpwDesktop SpwDesktop;

/* Returns: (transfer full). There can be only one at a time. */
SpwDesktop *spw_desktop_new (const SpwDesktopOptions *options);
void spw_desktop_free (SpwDesktop *self);

gboolean spw_desktop_is_on_bus (SpwDesktop *self, const char *address);
void spw_desktop_set_environment (SpwDesktop *self, GStrv environment);
void spw_desktop_add_session (SpwDesktop *self, SpwSession *session);
void spw_desktop_remove_session (SpwDesktop *self, SpwSession *session);
void spw_desktop_enter_background (SpwDesktop *self);

/* Returns: (transfer none) (nullable) */
GStrv spw_desktop_get_environment (SpwDesktop *self);
