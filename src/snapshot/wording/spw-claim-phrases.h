/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Who has claimed room, and who waits for it. Plain text. */

#pragma once

#include "snapshot/spw-snapshot.h"

/* Returns: (transfer full) (nullable) */
char *spw_describe_claims (const SpwSnapshot *snapshot, const char *gpu, const char *except);

/* Returns: (transfer none) */
const char *spw_describe_unread_claims (void);
