/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Lets one of a user's guards act on a machine at a time, be it the app's or that of `spillwayctl
 * serve`: the one with the strongest mode, and of equals the first. */

#pragma once

#include "snapshot/spw-remedy.h"

typedef struct _SpwGuardTurn SpwGuardTurn;

/* Returns: (transfer full) */
SpwGuardTurn *spw_guard_turn_new (const char *source, SpwGuardMode mode);
void spw_guard_turn_free (SpwGuardTurn *self);
gboolean spw_guard_turn_take (SpwGuardTurn *self);
