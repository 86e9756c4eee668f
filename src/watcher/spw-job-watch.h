/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Keeps a session's records of jobs, and finds their events. */

#pragma once

#include "history/spw-history.h"
#include "watcher/spw-event.h"

/* @event has only its kind, its device's id and its job. */
typedef void (*SpwJobEventFunc) (gpointer user_data, SpwEvent event);

typedef struct _SpwJobWatch SpwJobWatch;

/* Returns: (transfer full) */
SpwJobWatch *spw_job_watch_new (SpwHistory *history, SpwJobEventFunc func, gpointer user_data);
void spw_job_watch_resume (SpwJobWatch *self);
void spw_job_watch_follow (SpwJobWatch *self, const SpwSnapshot *snapshot);
void spw_job_watch_close (SpwJobWatch *self);
