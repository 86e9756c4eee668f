/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Writes one claim. It counts for as long as any process has the file's descriptor open. */

#pragma once

#include "snapshot/spw-claim.h"

typedef struct _SpwClaimFile SpwClaimFile;

/* Returns: (transfer full) */
SpwClaimFile *spw_claim_file_new (const char *sysroot, const char *id);
void spw_claim_file_free (SpwClaimFile *self);
const char *spw_claim_file_get_id (const SpwClaimFile *self);
int spw_claim_file_get_fd (const SpwClaimFile *self);
gboolean spw_claim_file_is_deleted (const SpwClaimFile *self);
gboolean spw_claim_file_write (SpwClaimFile *self, const GPtrArray *records, GError **error);
