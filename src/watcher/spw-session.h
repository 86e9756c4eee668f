/* SPDX-License-Identifier: GPL-3.0-or-later */

/* All that goes on for one source whether or not anybody looks: its monitor, history, guard and
 * alert command. It does what its subscriptions ask for.
 *
 * ::sampled follows each sample, once the guard has had it. ::event (const SpwEvent *) is emitted
 * for each event, and ::state-changed follows spw_session_get_state(). ::alert-failed (const char
 * *sentence) tells each failure once. */

#pragma once

#include "client/protocol/spw-protocol.h"
#include "client/spw-monitor.h"
#include "history/spw-history.h"

typedef enum
{
  SPW_SESSION_WATCHER, /* stores, guards, and runs the settings' alert command */
  SPW_SESSION_AGENT,   /* only samples, and reads the stored history */
  SPW_SESSION_SERVE,   /* what a `serve` does for itself: its own command, and a dry run */
  SPW_SESSION_PLAYER,  /* a recording in the app, with a history in memory and a dry run */
} SpwSessionKind;

typedef struct
{
  SpwSessionKind kind;
  gboolean continues;        /* as in spw_history_new() */
  const char *episodes_path; /* of a watcher, as in spw_told_episodes_new() */
  SpwServerConfig *servers;  /* that an agent asks besides its client's; nullable */
  const char *alert_command; /* of a `serve`; nullable */
} SpwSessionOptions;

#define SPW_TYPE_SESSION (spw_session_get_type ())
G_DECLARE_FINAL_TYPE (SpwSession, spw_session, SPW, SESSION, GObject)

/* Returns: (transfer full) */
SpwSession *spw_session_new (SpwMonitor *monitor, const SpwSessionOptions *options);
void spw_session_resubscribe (SpwSession *self, SpwSubscription *before, SpwSubscription *after);
gboolean spw_session_has_role (SpwSession *self, SpwRole least);
gboolean spw_session_has_window (SpwSession *self, gboolean shows_processes);
gint64 spw_session_get_age_ms (SpwSession *self);
void spw_session_tell_remedy (SpwSession *self, const SpwRemedy *remedy);
void spw_session_forget_freeze (SpwSession *self);
gboolean spw_session_offer_episodes (SpwSession *self);
void spw_session_end_unless_taken (SpwSession *self, gint64 deadline_us);
void spw_session_close (SpwSession *self, gboolean has_successor);

/* Each returns: (transfer none). The history is NULL where none is kept. */
SpwMonitor *spw_session_get_monitor (SpwSession *self);
SpwSource *spw_session_get_source (SpwSession *self);
SpwHistory *spw_session_get_history (SpwSession *self);
const SpwSessionState *spw_session_get_state (SpwSession *self);
const char *spw_session_get_alert_failure (SpwSession *self);
