/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "rules/spw-policy.h"

#include <gio/gio.h>
#include <glib/gi18n.h>

#include "base/spw-format.h"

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
  g_strfreev (self->muted_gpus);
  g_strfreev (self->expected_programs);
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

static gboolean
lists (GStrv words, const char *word)
{
  return words != NULL && g_strv_contains ((const char *const *) words, word);
}

gboolean
spw_policy_mutes (const SpwPolicy *self, const char *device_id)
{
  return self->muted || lists (self->muted_gpus, device_id);
}

/* Whether the program or model called @name, which is nullable, fills memory on purpose. */
gboolean
spw_policy_expects (const SpwPolicy *self, const char *name)
{
  return name != NULL && lists (self->expected_programs, name);
}

/* The worst of what holds that the user wants to hear of. */
SpwSeverity
spw_policy_choose_alert (const SpwPolicy *self,
                         SpwLevel level,
                         SpwSpill spill,
                         gboolean is_expected)
{
  if (spill == SPW_SPILL_SPILLING && !self->ignores[SPW_SEVERITY_SPILL])
    return SPW_SEVERITY_SPILL;
  if (is_expected)
    return SPW_SEVERITY_NONE;
  if (level == SPW_LEVEL_CRITICAL && !self->ignores[SPW_SEVERITY_CRITICAL])
    return SPW_SEVERITY_CRITICAL;

  return level >= SPW_LEVEL_LOW && !self->ignores[SPW_SEVERITY_LOW] ? SPW_SEVERITY_LOW
                                                                    : SPW_SEVERITY_NONE;
}

/* Fails, with an explanation, on thresholds that make no sense for a GPU of @capacity. */
gboolean
spw_thresholds_check (const SpwThresholds *self, gint64 capacity, GError **error)
{
  const SpwThresholds low_alone = { .low = self->low };
  gint64 critical = spw_size_resolve (&self->critical, capacity);
  gint64 low = spw_size_resolve (&self->low, capacity), unused;
  g_autofree char *limit = NULL;

  if (spw_is_known (capacity))
    spw_thresholds_resolve (&low_alone, capacity, &low, &unused);

  if (spw_is_known (capacity) && MAX (low, critical) > capacity)
    {
      limit = spw_format_size (capacity);
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                   /* Translators: %s is a size */
                   _ ("This GPU has only %s, so less than that is always free"), limit);
    }
  else if (spw_is_known (low) && critical > low)
    {
      limit = spw_format_size (low);
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                   /* Translators: %s is a size */
                   _ ("Both count free memory, so critical cannot be above low, which is %s"),
                   limit);
    }

  return limit == NULL;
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

gint64
spw_policy_get_need (const SpwPolicy *self, gint64 pid)
{
  const gint64 *need =
      self->needs != NULL ? g_hash_table_lookup (self->needs, GINT_TO_POINTER (pid)) : NULL;

  return need != NULL ? *need : SPW_UNKNOWN;
}

/* Takes over those of @other that are set. */
void
spw_thresholds_merge (SpwThresholds *self, const SpwThresholds *other)
{
  if (other->low.kind != SPW_SIZE_UNSET)
    self->low = other->low;
  if (other->critical.kind != SPW_SIZE_UNSET)
    self->critical = other->critical;
}
