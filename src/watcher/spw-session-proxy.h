/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A session as the main thread sees it. The session sends it each sample without waiting, so a main
 * thread that hangs with its display holds nothing up. Calls the other way wait, for a moment.
 *
 * ::updated follows each sample, once all devices have it. ::ended (GError *) is the source's.
 * ::frozen, ::history-changed and the property "history-problem" are as in SpwHistory. */

#pragma once

#include "client/remote/spw-agent-launcher.h"
#include "watcher/spw-session.h"

#define SPW_TYPE_SESSION_PROXY (spw_session_proxy_get_type ())
G_DECLARE_FINAL_TYPE (SpwSessionProxy, spw_session_proxy, SPW, SESSION_PROXY, GObject)

/* Returns: (transfer full) */
SpwSessionProxy *spw_session_proxy_new (GMainContext *context,
                                        SpwSource *source,
                                        GSettings *settings,
                                        const SpwOptions *options);
void spw_session_proxy_close (SpwSessionProxy *self);

/* As the main thread last heard. Each returns: (transfer none), as its namesake in SpwMonitor or
 * SpwSource does. */
SpwSnapshot *spw_session_proxy_get_snapshot (SpwSessionProxy *self);
GListModel *spw_session_proxy_get_devices (SpwSessionProxy *self);
SpwDevice *spw_session_proxy_find_device (SpwSessionProxy *self, const char *id);
const char *spw_session_proxy_get_key (SpwSessionProxy *self);
const char *spw_session_proxy_get_title (SpwSessionProxy *self);
const char *spw_session_proxy_get_host (SpwSessionProxy *self);
const char *spw_session_proxy_get_sysroot (SpwSessionProxy *self);
const SpwAgentLauncher *spw_session_proxy_get_launcher (SpwSessionProxy *self);
SpwSourceKind spw_session_proxy_get_kind (SpwSessionProxy *self);
gboolean spw_session_proxy_is_live (SpwSessionProxy *self);
gboolean spw_session_proxy_is_demo (SpwSessionProxy *self);
gboolean spw_session_proxy_can_act (SpwSessionProxy *self, SpwActionKind kind);
gboolean spw_session_proxy_has_overflowed (SpwSessionProxy *self);
gboolean spw_session_proxy_has_history (SpwSessionProxy *self);

/* Returns: (transfer none) (nullable) */
SpwSource *spw_session_proxy_get_replay (SpwSessionProxy *self);

/* Returns: (transfer full) (nullable) */
char *spw_session_proxy_take_freeze (SpwSessionProxy *self, gint64 *time_ms);
gint64 spw_session_proxy_get_freeze_ms (SpwSessionProxy *self);

typedef void (*SpwSessionFunc) (SpwSession *session, gpointer user_data);

gboolean
spw_session_proxy_call (SpwSessionProxy *self, SpwSessionFunc function, gpointer user_data);
void spw_session_proxy_set_viewed (SpwSessionProxy *self, gboolean is_viewed);

/* In spw-session-calls.c. */
void spw_session_proxy_apply_options (SpwSessionProxy *self, const SpwOptions *options);
double spw_session_proxy_scale_interval (SpwSessionProxy *self, double factor);
void spw_session_proxy_reset_interval (SpwSessionProxy *self);
void spw_session_proxy_clear_history (SpwSessionProxy *self);
void spw_session_proxy_act_async (SpwSessionProxy *self,
                                  const SpwAction *action,
                                  GAsyncReadyCallback callback,
                                  gpointer user_data);
SpwOutcome spw_session_proxy_act_finish (GAsyncResult *result, GError **error);
void spw_session_proxy_read_history_async (SpwSessionProxy *self,
                                           SpwHistoryRange *range,
                                           GCancellable *cancellable,
                                           GAsyncReadyCallback callback,
                                           gpointer user_data);

/* Each returns: (transfer full) (nullable) */
SpwHistoryRange *spw_session_proxy_read_history_finish (GAsyncResult *result, GError **error);
SpwSeries *spw_session_proxy_recall (SpwSessionProxy *self, const SpwRow *row);
