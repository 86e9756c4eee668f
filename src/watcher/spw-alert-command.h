/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Runs the user's command for the events that they have chosen. For each GPU, its beginnings and
 * ends alternate, also from one watcher to the next.
 *
 * ::failed (const char *sentence) is emitted once for each way of failing, until a run succeeds. */

#pragma once

#include "watcher/spw-event.h"
#include "watcher/spw-told-episodes.h"

#define SPW_TYPE_ALERT_COMMAND (spw_alert_command_get_type ())
G_DECLARE_FINAL_TYPE (SpwAlertCommand, spw_alert_command, SPW, ALERT_COMMAND, GObject)

/* Returns: (transfer full) */
SpwAlertCommand *spw_alert_command_new (SpwMonitor *monitor,
                                        const GPtrArray *subscriptions,
                                        const char *line,
                                        const char *episodes_path);
void spw_alert_command_follow (SpwAlertCommand *self);
void spw_alert_command_run (SpwAlertCommand *self, const SpwEvent *event);
void spw_alert_command_end_episodes (SpwAlertCommand *self);

/* Each returns: (transfer none) */
const char *spw_alert_command_get_failure (SpwAlertCommand *self);
SpwToldEpisodes *spw_alert_command_get_episodes (SpwAlertCommand *self);
