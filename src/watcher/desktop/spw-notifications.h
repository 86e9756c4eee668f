/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Shows notifications through the desktop's daemon, or in a sandbox through the portal. One that
 * nobody was there to show waits, and is shown when a daemon appears.
 *
 * GApplication's own way will not do, since it does not tell whether a notification has arrived. */

#pragma once

#include <gio/gio.h>

#include "watcher/desktop/spw-notification.h"

void spw_notifications_start (GDBusConnection *connection, GActionGroup *action_group);
void spw_notifications_stop (void);
void spw_notifications_send (const char *id, SpwNotification *notification);
void spw_notifications_reword (const char *id, SpwNotification *notification);
void spw_notifications_send_text (const char *id,
                                  const char *title,
                                  const char *body,
                                  const char *action);
gboolean spw_notifications_is_waiting (const char *id);
void spw_notifications_withdraw (const char *id);
