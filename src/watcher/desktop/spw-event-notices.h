/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The notifications that belong to no episode: what the guard has done or cannot do, and a model
 * that runs partly on the CPU. */

#pragma once

#include "watcher/spw-session.h"

typedef struct _SpwEventNotices SpwEventNotices;

/* Returns: (transfer full). Free it before @session goes. */
SpwEventNotices *spw_event_notices_new (SpwSession *session);
void spw_event_notices_free (SpwEventNotices *self);
