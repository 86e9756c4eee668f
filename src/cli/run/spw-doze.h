/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A waiter that cannot start before another one does takes no samples until then. That is what
 * keeps a long queue cheap. */

#pragma once

#include "cli/spw-cli.h"

/* Starts zeroed. */
typedef struct
{
  struct _SpwLookout *lookout; /* nullable */
} SpwDoze;

void spw_doze_behind (SpwDoze *self, SpwCli *cli, const char *claim_id, double at_most_s);
void spw_doze_clear (SpwDoze *self);
