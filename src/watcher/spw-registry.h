/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Keeps the registered subscriptions in force for a session. One that is also connected counts
 * twice, which changes nothing. */

#pragma once

#include "watcher/spw-session.h"

typedef struct _SpwRegistry SpwRegistry;

/* Returns: (transfer full). @session must outlive it. */
SpwRegistry *spw_registry_new (const char *folder, SpwSession *session);
void spw_registry_add_new (SpwRegistry *self);
gboolean spw_registry_drop_dead (SpwRegistry *self);
void spw_registry_free (SpwRegistry *self);
