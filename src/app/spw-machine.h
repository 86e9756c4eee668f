/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One machine as the widgets see it. A live one comes from the watcher, which is started if none
 * listens. A recording and the demo play in the app itself.
 *
 * ::updated follows each sample, once all devices have it. ::ended (GError *) is the source's.
 * ::frozen is emitted if the last run turns out to have stopped in an overflow, ::history-changed
 * when the history is cleared or turned on or off, and ::restarted when the watcher had gone and is
 * back. The property "history-problem" is a sentence or NULL. */

#pragma once

#include "client/spw-options.h"
#include "watcher/spw-session.h"

#define SPW_TYPE_MACHINE (spw_machine_get_type ())
G_DECLARE_FINAL_TYPE (SpwMachine, spw_machine, SPW, MACHINE, GObject)

/* Returns: (transfer full) */
SpwMachine *spw_machine_new (SpwSource *source,
                             const char *watcher_sysroot,
                             GSettings *settings,
                             const SpwOptions *options);
void spw_machine_close (SpwMachine *self, gboolean stays_watched);
void spw_machine_request (SpwMachine *self, const char *name);
void spw_machine_apply_options (SpwMachine *self, const SpwOptions *options);
void spw_machine_set_window (SpwMachine *self, gboolean has_window, gboolean shows_processes);
void spw_machine_stay_in_background (SpwMachine *self);

/* Each returns: (transfer none). The session is NULL for a live machine. */
SpwMonitor *spw_machine_get_monitor (SpwMachine *self);
SpwSource *spw_machine_get_source (SpwMachine *self);
SpwSession *spw_machine_get_session (SpwMachine *self);
SpwSnapshot *spw_machine_get_snapshot (SpwMachine *self);
GListModel *spw_machine_get_devices (SpwMachine *self);
const SpwAgentLauncher *spw_machine_get_launcher (SpwMachine *self);
const char *spw_machine_get_sysroot (SpwMachine *self);
const SpwSessionState *spw_machine_get_state (SpwMachine *self);
const SpwProcessSample *spw_machine_find_paused_by_guard (SpwMachine *self);

gboolean spw_machine_has_overflowed (SpwMachine *self);
gboolean spw_machine_has_freeze (SpwMachine *self);

/* Returns: (transfer full) (nullable) */
char *spw_machine_take_freeze (SpwMachine *self, gint64 *time_ms);

void spw_machine_read_history_async (SpwMachine *self,
                                     SpwHistoryRange *range,
                                     GCancellable *cancellable,
                                     GAsyncReadyCallback callback,
                                     gpointer user_data);

/* Returns: (transfer full) (nullable) */
SpwHistoryRange *spw_machine_read_history_finish (GAsyncResult *result, GError **error);
