/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One session in the app, with the window that it has now and then. It keeps the application
 * running. When its window closes it emits ::hidden if the session goes on, else ::closed. */

#pragma once

#include <gtk/gtk.h>

#include "watcher/spw-session-proxy.h"

#define SPW_TYPE_SESSION_VIEW (spw_session_view_get_type ())
G_DECLARE_FINAL_TYPE (SpwSessionView, spw_session_view, SPW, SESSION_VIEW, GObject)

/* Returns: (transfer full) */
SpwSessionView *
spw_session_view_new (GtkApplication *application, SpwSessionProxy *session, GSettings *settings);

/* Returns: (transfer none) */
SpwSessionProxy *spw_session_view_get_session (SpwSessionView *self);

void spw_session_view_present (SpwSessionView *self, const char *gpu);
void spw_session_view_signal (SpwSessionView *self, const SpwAction *action);
gboolean spw_session_view_is_watched_host (SpwSessionView *self);
void spw_session_view_toggle_window (SpwSessionView *self);
void spw_session_view_stay_in_background (SpwSessionView *self);
