/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The one process that watches for a user. It has a session for each machine that its clients name,
 * for as long as any of them wants it, and puts those on the desktop while one asks for that.
 *
 * ::displaced is emitted when its socket has been taken away; close it then. ::desktop-ended is
 * emitted when nobody wants the desktop any more. */

#pragma once

#include "client/protocol/spw-socket.h"
#include "client/spw-options.h"
#include "watcher/spw-session.h"

#define SPW_TYPE_WATCHER (spw_watcher_get_type ())
G_DECLARE_FINAL_TYPE (SpwWatcher, spw_watcher, SPW, WATCHER, GObject)

/* Returns: (transfer full) */
SpwWatcher *spw_watcher_new (SpwSocket *listener,
                             const char *sysroot,
                             GSettings *settings,
                             const SpwClock *clock);
void spw_watcher_offer_on_bus (SpwWatcher *self);
gboolean spw_watcher_has_desktop (SpwWatcher *self);
void spw_watcher_close (SpwWatcher *self);

/* Returns: (transfer none) */
SpwSession *spw_watcher_subscribe (SpwWatcher *self, const SpwSubscription *subscription);

/* Returns: (transfer full) (nullable) */
SpwSubscription *spw_watcher_copy_background (SpwWatcher *self);
