/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The user's settings, as far as the rules go by them. */

#pragma once

#include "core/spw-size.h"

typedef struct
{
  SpwSize low;
  SpwSize critical;
} SpwThresholds;

typedef struct
{
  SpwThresholds override; /* for every GPU, from the command line */
  GHashTable *thresholds; /* device id → SpwThresholds */
} SpwPolicy;

SpwPolicy *spw_policy_new (void);
void spw_policy_free (SpwPolicy *self);
SpwThresholds spw_policy_get_thresholds (const SpwPolicy *self, const char *device_id);

void
spw_thresholds_resolve (const SpwThresholds *self, gint64 capacity, gint64 *low, gint64 *critical);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwPolicy, spw_policy_free)
