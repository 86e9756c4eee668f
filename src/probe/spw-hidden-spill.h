/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Infers the spill of cards whose driver tells none: a card is full, and RAM that nothing explains
 * grows fast. It only computes, and errs towards silence. docs/dev/drivers.md gives the method. */

#pragma once

#include "snapshot/spw-snapshot.h"

typedef struct _SpwHiddenSpill SpwHiddenSpill;

/* Returns: (transfer full) */
SpwHiddenSpill *spw_hidden_spill_new (void);
void spw_hidden_spill_free (SpwHiddenSpill *self);
void
spw_hidden_spill_infer (SpwHiddenSpill *self, const SpwSnapshot *snapshot, const GPtrArray *cards);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwHiddenSpill, spw_hidden_spill_free)
