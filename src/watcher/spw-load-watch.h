/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Follows the models that llama.cpp loads on this machine. While one loads, the rules are told its
 * need, and once it has, the history is told what it really asked for. */

#pragma once

#include "client/spw-monitor.h"
#include "history/spw-history.h"

typedef struct _SpwLoadWatch SpwLoadWatch;

/* Returns: (transfer full) */
SpwLoadWatch *spw_load_watch_new (SpwMonitor *monitor, SpwHistory *history);
void spw_load_watch_free (SpwLoadWatch *self);
void spw_load_watch_follow (SpwLoadWatch *self);
