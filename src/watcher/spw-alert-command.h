/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Runs the user's command for the events that they have chosen, unless another session does.
 * ::failed (const char *sentence) is emitted once for each way of failing, until a run succeeds. */

#pragma once

#include <gio/gio.h>

#include "watcher/spw-event.h"

#define SPW_TYPE_ALERT_COMMAND (spw_alert_command_get_type ())
G_DECLARE_FINAL_TYPE (SpwAlertCommand, spw_alert_command, SPW, ALERT_COMMAND, GObject)

/* Returns: (transfer full) */
SpwAlertCommand *spw_alert_command_new (const char *source);
void spw_alert_command_configure (SpwAlertCommand *self, const char *line, guint events);
void spw_alert_command_run (SpwAlertCommand *self, const SpwEvent *event);
void spw_alert_command_close (SpwAlertCommand *self);
