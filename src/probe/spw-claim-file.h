/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Claims as files, each of which counts for as long as its holder keeps a lock on it. The folder
 * may be shared by all users, so only a file's owner and its locks are trusted. docs/scripts.md has
 * the format. */

#pragma once

#include "snapshot/spw-claim.h"

typedef struct _SpwClaimFile SpwClaimFile;

void spw_claim_files_read (const char *sysroot, GPtrArray *claims);
void spw_claim_files_await (const char *sysroot, const char *id);

/* Returns: (transfer full) (nullable) */
SpwClaimFile *spw_claim_file_new (const char *sysroot, GError **error);
void spw_claim_file_free (SpwClaimFile *self);
const char *spw_claim_file_get_id (const SpwClaimFile *self);
void spw_claim_file_write (SpwClaimFile *self, const GPtrArray *records);
