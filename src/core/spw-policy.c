/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "core/spw-policy.h"

#define DEFAULT_LOW_BYTES (2560 * SPW_MIB)
#define DEFAULT_LOW_PERCENT 16
#define DEFAULT_CRITICAL_BYTES (1536 * SPW_MIB)
#define DEFAULT_CRITICAL_PERCENT 10

SpwPolicy *
spw_policy_new (void)
{
  SpwPolicy *self = g_new0 (SpwPolicy, 1);

  self->thresholds = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);

  return self;
}

void
spw_policy_free (SpwPolicy *self)
{
  g_hash_table_unref (self->thresholds);
  g_free (self);
}

SpwThresholds
spw_policy_get_thresholds (const SpwPolicy *self, const char *device_id)
{
  const SpwThresholds *stored = g_hash_table_lookup (self->thresholds, device_id);
  SpwThresholds thresholds = self->override;

  if (stored != NULL && thresholds.low.kind == SPW_SIZE_UNSET)
    thresholds.low = stored->low;
  if (stored != NULL && thresholds.critical.kind == SPW_SIZE_UNSET)
    thresholds.critical = stored->critical;

  return thresholds;
}

/* Gives both in free bytes, with @critical never above @low: a default gives way to a threshold
 * that was set. Both are unknown if @capacity is. */
void
spw_thresholds_resolve (const SpwThresholds *self, gint64 capacity, gint64 *low, gint64 *critical)
{
  if (!spw_is_known (capacity))
    {
      *low = *critical = SPW_UNKNOWN;
      return;
    }

  *low = spw_size_resolve (&self->low, capacity);
  if (!spw_is_known (*low))
    *low = MIN (DEFAULT_LOW_BYTES, capacity * DEFAULT_LOW_PERCENT / 100);

  *critical = spw_size_resolve (&self->critical, capacity);
  if (!spw_is_known (*critical))
    *critical = MIN (*low, MIN (DEFAULT_CRITICAL_BYTES, capacity * DEFAULT_CRITICAL_PERCENT / 100));

  *low = MAX (*low, *critical);
}
