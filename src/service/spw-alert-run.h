/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One run of the alert command. It is watched, and never waited for or killed: it may well be
 * something that lasts, such as a dialog. */

#pragma once

#include <gio/gio.h>

void spw_alert_run_async (const char *command,
                          GStrv variables,
                          GAsyncReadyCallback callback,
                          gpointer user_data);
gboolean spw_alert_run_finish (GAsyncResult *result, GError **error);
void spw_alert_run_detached (const char *command, GStrv variables);
void spw_alert_runs_hand_over (void);
