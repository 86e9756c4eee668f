/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Runs the app's live sessions, their notifiers and the D-Bus interface on a thread that no display
 * can block. It also ends them in good order on a signal, or when the display goes. */

#pragma once

#include "watcher/spw-session-proxy.h"

typedef struct _SpwSessionHost SpwSessionHost;

/* Each returns: (transfer full) */
SpwSessionHost *spw_session_host_new (GApplication *application, GSettings *settings);
SpwSessionProxy *
spw_session_host_open (SpwSessionHost *self, SpwSource *source, const SpwOptions *options);

void spw_session_host_close (SpwSessionHost *self, SpwSessionProxy *proxy);
void spw_session_host_stop (SpwSessionHost *self);
