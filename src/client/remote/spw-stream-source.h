/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Gets its samples from an agent or from the watcher, and connects again with back-off when that is
 * lost. Meanwhile the snapshots have the GPUs as lost, and a problem that says why.
 *
 * These signals are only about a watcher. ::vacant is emitted when there is none, or one that was
 * silent or older has been evicted. The handler starts one, or stops this source.
 * ::remedy (const SpwRemedy *) tells what its guard has done, ::state-changed follows
 * spw_stream_source_get_state(), and ::quit says that the user has quit Spillway. */

#pragma once

#include "client/protocol/spw-protocol.h"
#include "client/protocol/spw-subscription.h"
#include "client/spw-source.h"
#include "history/spw-history-range.h"

#define SPW_TYPE_STREAM_SOURCE (spw_stream_source_get_type ())
G_DECLARE_FINAL_TYPE (SpwStreamSource, spw_stream_source, SPW, STREAM_SOURCE, SpwSource)

/* Each returns: (transfer full) */
SpwSource *spw_stream_source_new_for_agent (const SpwAgentLauncher *launcher, gboolean insists);
SpwSource *spw_stream_source_new_for_watcher (const char *sysroot, SpwSubscription *subscription);

/* Each returns: (transfer none) */
SpwSubscription *spw_stream_source_get_subscription (SpwStreamSource *self);
const SpwSessionState *spw_stream_source_get_state (SpwStreamSource *self);

void spw_stream_source_set_state (SpwStreamSource *self, const SpwSessionState *state);
void spw_stream_source_set_subscription (SpwStreamSource *self, SpwSubscription *subscription);
void spw_stream_source_subscribe (SpwStreamSource *self);
void spw_stream_source_reconnect (SpwStreamSource *self, const SpwAgentLauncher *launcher);
void spw_stream_source_request (SpwStreamSource *self, const char *name);
void spw_stream_source_read_page_async (SpwStreamSource *self,
                                        SpwHistoryRange *range,
                                        GAsyncReadyCallback callback,
                                        gpointer user_data);
gboolean spw_stream_source_read_page_finish (GAsyncResult *result, GError **error);
