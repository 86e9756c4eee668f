/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "core/spw-rules.h"

#include "core/spw-level-rule.h"
#include "core/spw-notice-rule.h"
#include "core/spw-spill-rule.h"

typedef struct
{
  SpwLevelRule level;
  SpwSpillRule *spill;
  SpwSpill last_spill;
  SpwNoticeRule *notice;
} DeviceRules;

struct _SpwRules
{
  GHashTable *devices; /* id → DeviceRules */
  double previous_s;
};

static void
device_rules_free (gpointer data)
{
  DeviceRules *rules = data;

  spw_spill_rule_free (rules->spill);
  spw_notice_rule_free (rules->notice);
  g_free (rules);
}

SpwRules *
spw_rules_new (void)
{
  SpwRules *self = g_new0 (SpwRules, 1);

  self->devices = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, device_rules_free);

  return self;
}

void
spw_rules_free (SpwRules *self)
{
  g_hash_table_unref (self->devices);
  g_free (self);
}

static DeviceRules *
ensure_device_rules (SpwRules *self, const char *id)
{
  DeviceRules *rules = g_hash_table_lookup (self->devices, id);

  if (rules == NULL)
    {
      rules = g_new0 (DeviceRules, 1);
      rules->spill = spw_spill_rule_new ();
      rules->notice = spw_notice_rule_new ();
      g_hash_table_insert (self->devices, g_strdup (id), rules);
    }

  return rules;
}

static gboolean
has_vanished (gpointer id, gpointer rules, gpointer snapshot)
{
  return !spw_snapshot_find_device (snapshot, id, NULL);
}

static SpwSeverity
get_severity (SpwLevel level, SpwSpill spill)
{
  if (spill == SPW_SPILL_SPILLING)
    return SPW_SEVERITY_SPILL;
  if (level == SPW_LEVEL_CRITICAL)
    return SPW_SEVERITY_CRITICAL;

  return level == SPW_LEVEL_LOW ? SPW_SEVERITY_LOW : SPW_SEVERITY_NONE;
}

/* The name and not the label: a server stays the same program as it swaps models. */
static const char *
get_top_program (const SpwDeviceSample *device)
{
  const SpwProcessSample *holder = spw_device_sample_get_top_holder (device);

  return holder != NULL && holder->name != NULL ? holder->name : "";
}

static void
judge_device (DeviceRules *rules,
              const SpwDeviceSample *device,
              const SpwPolicy *policy,
              double now_s,
              SpwDeviceVerdict *verdict)
{
  SpwThresholds thresholds = spw_policy_get_thresholds (policy, device->id);
  SpwLevel level, pressure;

  spw_level_rule_judge (&rules->level, device, &thresholds, now_s, verdict);
  level = rules->level.level;
  pressure = spw_level_rule_get_pressure (&rules->level);

  verdict->spill = spw_spill_rule_judge (
      rules->spill, device, rules->last_spill == SPW_SPILL_SPILLING ? level : pressure, now_s);
  verdict->severity = get_severity (level, verdict->spill);
  rules->last_spill = verdict->spill;

  if (verdict->severity == get_severity (pressure, verdict->spill))
    verdict->notify =
        spw_notice_rule_judge (rules->notice, verdict->severity, get_top_program (device), now_s);
}

SpwVerdict *
spw_rules_judge (SpwRules *self, const SpwSnapshot *snapshot, const SpwPolicy *policy)
{
  SpwVerdict *verdict = spw_verdict_new (snapshot->devices->len);
  gboolean after_gap = !spw_snapshot_follows (snapshot, self->previous_s);

  /* Time runs backwards only where another boot, or another showing of a recording, begins. */
  if (snapshot->boottime_s < self->previous_s)
    g_hash_table_remove_all (self->devices);
  g_hash_table_foreach_remove (self->devices, has_vanished, (gpointer) snapshot);
  self->previous_s = snapshot->boottime_s;

  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);
      DeviceRules *rules = ensure_device_rules (self, device->id);

      if (after_gap)
        {
          spw_level_rule_interrupt (&rules->level);
          spw_spill_rule_interrupt (rules->spill);
        }
      judge_device (rules, device, policy, snapshot->boottime_s, &verdict->devices[i]);
    }

  return verdict;
}
