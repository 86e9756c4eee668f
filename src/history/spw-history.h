/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Records samples into a store, and answers questions about them. For the thread that made it.
 *
 * The "problem" property is a sentence or NULL. ::frozen (const char *gpu_id, gint64 time_ms) is
 * emitted if the last run turns out to have stopped in the middle of an overflow, and ::changed
 * when the history is cleared or turned on or off. */

#pragma once

#include <gio/gio.h>

#include "history/spw-history-range.h"
#include "snapshot/spw-verdict.h"

#define SPW_TYPE_HISTORY (spw_history_get_type ())
G_DECLARE_FINAL_TYPE (SpwHistory, spw_history, SPW, HISTORY, GObject)

void spw_history_record (SpwHistory *self, const SpwSnapshot *snapshot, const SpwVerdict *verdict);
void spw_history_record_remedy (SpwHistory *self, const SpwRemedy *remedy);
void spw_history_record_load (SpwHistory *self, const SpwLoad *load);
void spw_history_record_job (SpwHistory *self, const SpwJobRecord *record, gboolean is_urgent);
void spw_history_set_on (SpwHistory *self, gboolean is_on);
gboolean spw_history_is_on (SpwHistory *self);
void spw_history_close (SpwHistory *self);
void spw_history_clear (SpwHistory *self);
void spw_history_read_async (SpwHistory *self,
                             SpwHistoryRange *range,
                             GCancellable *cancellable,
                             GAsyncReadyCallback callback,
                             gpointer user_data);
SpwHistoryRange *spw_history_read_finish (SpwHistory *self, GAsyncResult *result, GError **error);

/* Returns: (transfer none) (nullable) */
const char *spw_history_get_problem (SpwHistory *self);

/* Returns: (transfer full) */
SpwHistory *spw_history_new (const char *path, gboolean continues);
