/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The claim of this `run`: its records, and the file that tells other jobs of them. A job that
 * states no need has records, by which its GPUs are chosen, but no file. */

#pragma once

#include "queue/spw-run-options.h"

typedef struct _SpwOwnClaim SpwOwnClaim;

/* Returns: (transfer full) */
SpwOwnClaim *spw_own_claim_new (const SpwRunOptions *options,
                                const char *sysroot,
                                const char *const *command,
                                const char *id);
void spw_own_claim_free (SpwOwnClaim *self);
const char *spw_own_claim_get_id (const SpwOwnClaim *self);
int spw_own_claim_get_fd (const SpwOwnClaim *self);
gint64 spw_own_claim_get_since_us (const SpwOwnClaim *self);
gint64 spw_own_claim_get_restored_us (const SpwOwnClaim *self);
const GPtrArray *spw_own_claim_get_records (const SpwOwnClaim *self);

void spw_own_claim_set (SpwOwnClaim *self,
                        const SpwSnapshot *snapshot,
                        const char *outer,
                        const char *state,
                        GStrv gpus);
void spw_own_claim_inherit (SpwOwnClaim *self, const SpwSnapshot *snapshot, GPid pid);
gboolean spw_own_claim_publish (SpwOwnClaim *self, GError **error);
gboolean spw_own_claim_restore (SpwOwnClaim *self, GError **error);
void spw_own_claim_set_held (SpwOwnClaim *self, const char *gpu, gint64 held, gint64 growth);
void spw_own_claim_release (SpwOwnClaim *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwOwnClaim, spw_own_claim_free)
