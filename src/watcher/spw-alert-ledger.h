/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Notes which events an alert command has been run for, in a file that all of a user's sessions
 * share. So of those with the same command for the same source, be they in the app, in `spillwayctl
 * serve` or in another login, only the first to see an event runs it. */

#pragma once

#include "watcher/spw-event.h"

typedef struct _SpwAlertLedger SpwAlertLedger;

/* Returns: (transfer full) */
SpwAlertLedger *spw_alert_ledger_new (const char *source, const char *command, guint events);
void spw_alert_ledger_free (SpwAlertLedger *self);
gboolean spw_alert_ledger_claim (SpwAlertLedger *self, const SpwEvent *event, gboolean is_quitting);
