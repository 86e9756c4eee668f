/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Turns one session's episodes into desktop notifications: one for each, shared by GPUs that cross
 * together, replaced when it gets worse and withdrawn when it ends. It also tells the session's
 * failures. */

#pragma once

#include "watcher/spw-session.h"

#define SPW_TYPE_NOTIFIER (spw_notifier_get_type ())
G_DECLARE_FINAL_TYPE (SpwNotifier, spw_notifier, SPW, NOTIFIER, GObject)

/* Returns: (transfer full) */
SpwNotifier *spw_notifier_new (SpwSession *session);
