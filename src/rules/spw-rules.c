/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-rules.h"

#include "rules/spw-level-rule.h"
#include "rules/spw-notice-rule.h"
#include "rules/spw-spill-rule.h"
#include "rules/spw-trend-rule.h"
#include "snapshot/spw-apps.h"
#include "util/spw-streak.h"

typedef struct
{
  SpwLevelRule level;
  SpwSpillRule *spill;
  SpwTrendRule *trend;
  SpwNoticeRule *notice;
  SpwSeverity severity; /* of the sample before */
  SpwSeverity worst;    /* that an event has told of, and that is not past */
  SpwStreak below_worst;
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
  spw_trend_rule_free (rules->trend);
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
      rules->trend = spw_trend_rule_new ();
      rules->notice = spw_notice_rule_new ();
      g_hash_table_insert (self->devices, g_strdup (id), rules);
    }

  return rules;
}

/* Time runs backwards only where another boot, or another showing of a recording, begins. */
static void
forget_devices (SpwRules *self, const SpwSnapshot *snapshot, SpwVerdict *verdict)
{
  GHashTableIter iter;
  DeviceRules *rules;
  const char *id;

  g_hash_table_iter_init (&iter, self->devices);
  while (g_hash_table_iter_next (&iter, (gpointer *) &id, (gpointer *) &rules))
    if (snapshot->boottime_s < self->previous_s || !spw_snapshot_find_device (snapshot, id, NULL))
      {
        if (rules->severity != SPW_SEVERITY_NONE)
          spw_verdict_add_event (verdict, id, SPW_EVENT_END);
        g_hash_table_iter_remove (&iter);
      }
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

static const char *
get_top_program (const SpwDeviceSample *device)
{
  const SpwProcessSample *holder = spw_device_sample_get_top_holder (device);

  return holder != NULL && spw_app_get_program (holder) != NULL ? spw_app_get_program (holder) : "";
}

/* A mute ends the episode as far as notices go, so that what is still wrong afterwards is told. */
static void
judge_alert (DeviceRules *rules,
             const SpwDeviceSample *device,
             const SpwPolicy *policy,
             double now_s,
             SpwDeviceVerdict *verdict)
{
  const char *program = get_top_program (device);

  if (verdict->severity == SPW_SEVERITY_NONE || spw_policy_mutes (policy, device->id))
    {
      spw_notice_rule_end_episode (rules->notice);
      return;
    }

  verdict->alert = spw_policy_choose_alert (policy, rules->level.level, verdict->spill, program);
  if (verdict->alert == spw_policy_choose_alert (policy,
                                                 spw_level_rule_get_pressure (&rules->level),
                                                 verdict->spill, program))
    verdict->notify = spw_notice_rule_judge (rules->notice, verdict->alert, program, now_s);
}

static void
judge_device (DeviceRules *rules,
              const SpwSnapshot *snapshot,
              const SpwDeviceSample *device,
              const SpwPolicy *policy,
              SpwDeviceVerdict *verdict)
{
  SpwThresholds thresholds = spw_policy_get_thresholds (policy, device->id);
  double now_s = snapshot->boottime_s;
  SpwLevel level;

  spw_level_rule_judge (&rules->level, device, &thresholds, now_s, verdict);
  level = rules->severity == SPW_SEVERITY_SPILL ? rules->level.level
                                                : spw_level_rule_get_pressure (&rules->level);
  verdict->spill = spw_spill_rule_judge (rules->spill, device, level, now_s);
  verdict->severity = get_severity (rules->level.level, verdict->spill);

  spw_trend_rule_judge (rules->trend, device, now_s, snapshot->interval_s, verdict);
  judge_alert (rules, device, policy, now_s, verdict);
}

/* Adds the event that @severity makes, if any. A severity that comes and goes worsens the episode
 * again only once it has been over for a while. */
static void
follow_episode (DeviceRules *rules,
                const char *id,
                SpwSeverity severity,
                double now_s,
                SpwVerdict *verdict)
{
  gboolean was_calm = rules->severity == SPW_SEVERITY_NONE, is_calm = severity == SPW_SEVERITY_NONE;
  gboolean worst_is_past = spw_streak_update (&rules->below_worst, severity < rules->worst, now_s,
                                              SPW_SPILL_PAST_AFTER_S);

  if (was_calm != is_calm)
    spw_verdict_add_event (verdict, id, was_calm ? SPW_EVENT_BEGIN : SPW_EVENT_END);
  else if (severity > rules->worst)
    spw_verdict_add_event (verdict, id, SPW_EVENT_WORSEN);

  if (is_calm || worst_is_past || severity > rules->worst)
    rules->worst = severity;
  rules->severity = severity;
}

SpwVerdict *
spw_rules_judge (SpwRules *self, const SpwSnapshot *snapshot, const SpwPolicy *policy)
{
  SpwVerdict *verdict = spw_verdict_new (snapshot->devices->len);
  gboolean after_gap = !spw_snapshot_follows (snapshot, self->previous_s);

  forget_devices (self, snapshot, verdict);
  self->previous_s = snapshot->boottime_s;

  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);
      DeviceRules *rules = ensure_device_rules (self, device->id);

      if (after_gap)
        {
          spw_level_rule_interrupt (&rules->level);
          spw_spill_rule_interrupt (rules->spill);
          spw_trend_rule_interrupt (rules->trend);
        }
      judge_device (rules, snapshot, device, policy, &verdict->devices[i]);
      follow_episode (rules, device->id, verdict->devices[i].severity, snapshot->boottime_s,
                      verdict);
    }

  return verdict;
}

/* What a process, or the sum of an app, held at a time in the last two minutes. */
gint64
spw_rules_recall_held (SpwRules *self,
                       const char *device_id,
                       const SpwProcessSample *process,
                       double time_s)
{
  const DeviceRules *rules = g_hash_table_lookup (self->devices, device_id);
  gint64 held = SPW_UNKNOWN;

  for (guint i = 0; rules != NULL && i < spw_app_count_members (process); i++)
    held = spw_size_add (
        held, spw_trend_rule_recall (rules->trend, spw_app_get_member (process, i)->pid, time_s));

  return held;
}

/* Makes the next episode on a device news again, as when the last one's notice reached nobody. */
void
spw_rules_forget_notices (SpwRules *self, const char *device_id)
{
  const DeviceRules *rules = g_hash_table_lookup (self->devices, device_id);

  if (rules != NULL)
    spw_notice_rule_forget (rules->notice);
}
