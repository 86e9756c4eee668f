/* SPDX-License-Identifier: GPL-3.0-or-later */

/* All that goes on for one source whether or not anybody looks: its monitor, history, episodes,
 * guard and alert command. It needs only GIO, and is for the thread that made it.
 *
 * ::event (const SpwEvent *) is emitted for each event.
 * ::history-failed and ::alert-failed (const char *sentence) tell each failure once. */

#pragma once

#include "client/spw-monitor.h"
#include "history/spw-history.h"
#include "watcher/guard/spw-guard.h"
#include "watcher/spw-event.h"

/* Starts zeroed, which follows the settings. */
typedef struct
{
  gboolean remembers;        /* a source that has no store gets a history in memory */
  const char *only_gpu;      /* an id or an index, to have only its events; nullable */
  const char *alert_command; /* in place of the setting; nullable */
  guint alert_events;        /* likewise; 0 for the setting */
  SpwGuardOptions guard;
} SpwSessionOptions;

#define SPW_TYPE_SESSION (spw_session_get_type ())
G_DECLARE_FINAL_TYPE (SpwSession, spw_session, SPW, SESSION, GObject)

/* Returns: (transfer full) */
SpwSession *spw_session_new (SpwMonitor *monitor, const SpwSessionOptions *options);
void spw_session_start (SpwSession *self, SpwPace pace);
void spw_session_set_has_window (SpwSession *self, gboolean has_window);
void spw_session_close (SpwSession *self);
gboolean spw_session_is_closed (SpwSession *self);

/* Each returns: (transfer none). The history is NULL where none is kept. */
SpwMonitor *spw_session_get_monitor (SpwSession *self);
SpwSource *spw_session_get_source (SpwSession *self);
SpwHistory *spw_session_get_history (SpwSession *self);
