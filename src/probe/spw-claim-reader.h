/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads all users' claims. It can block, and is for one thread at a time. */

#pragma once

#include "snapshot/spw-claim.h"

typedef struct _SpwClaimReader SpwClaimReader;

/* Returns: (transfer full) */
SpwClaimReader *spw_claim_reader_new (const char *sysroot);
void spw_claim_reader_free (SpwClaimReader *self);
gboolean spw_claim_reader_read (SpwClaimReader *self, GPtrArray *claims);
void spw_claim_reader_await (SpwClaimReader *self, const char *id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwClaimReader, spw_claim_reader_free)
