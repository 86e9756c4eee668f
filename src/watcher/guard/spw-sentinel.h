/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The session's end of a running spillway-sentinel. In a Flatpak that runs on the host. */

#pragma once

#include <gio/gio.h>

#include "watcher/sentinel/spw-orders.h"

typedef struct _SpwSentinel SpwSentinel;

/* @report is NULL if the sentinel has died; only then may the callback free it. */
typedef void (*SpwSentinelFunc) (const SpwSentinelReport *report, gpointer user_data);

/* Returns: (transfer full) (nullable) */
SpwSentinel *spw_sentinel_start (SpwSentinelFunc callback, gpointer user_data, GError **error);
void spw_sentinel_stop (SpwSentinel *self);
void spw_sentinel_drain (SpwSentinel *self);
void spw_sentinel_send (SpwSentinel *self, SpwSentinelOrder order, const GArray *processes);
