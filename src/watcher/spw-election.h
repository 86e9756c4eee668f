/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Makes this process the watcher whenever its source finds none, and a client again when it is
 * displaced. Either way the source emits the same signals, so its listeners need not know which. */

#pragma once

#include "client/remote/spw-stream-source.h"
#include "watcher/spw-watcher.h"

typedef struct _SpwElection SpwElection;

/* Returns: (transfer full) */
SpwElection *spw_election_new (SpwStreamSource *source, GSettings *settings, const SpwClock *clock);
void spw_election_stand_for_app (SpwElection *self);
void spw_election_record_remedy (SpwElection *self, const SpwRemedy *remedy);
void spw_election_free (SpwElection *self);
