/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-rules.h"

#include "base/spw-streak.h"
#include "rules/spw-climb-rule.h"
#include "rules/spw-culprit-rule.h"
#include "rules/spw-game-rule.h"
#include "rules/spw-level-rule.h"
#include "rules/spw-notice-rule.h"
#include "rules/spw-offer-rule.h"
#include "rules/spw-offload-rule.h"
#include "rules/spw-risk-rule.h"
#include "rules/spw-spill-rule.h"
#include "rules/spw-trend-rule.h"
#include "snapshot/spw-apps.h"

/* Growth that makes a level news again: more than a game's textures come and go by. */
#define CLIMB_BYTES (1024 * SPW_MIB)
#define CLIMB_PERCENT 10

/* A game that quits can be gone a moment before its memory is. */
#define GAME_FREES_WITHIN_S 2

typedef struct
{
  SpwLevelRule level;
  SpwSpillRule *spill;
  SpwTrendRule *trend;
  SpwCulpritRule *culprit;
  SpwClimbRule *climb;
  SpwNoticeRule *notice;
  SpwGameRule *game;
  SpwRiskRule risk;
  gint64 blamed_pid;    /* the last culprit in this trouble; 0 for none */
  gint64 others_held;   /* in bytes, by all but its app, when it was last the culprit */
  SpwSeverity severity; /* of the sample before, as is the next */
  gboolean was_expected;
  gboolean was_spill_expected;
  double game_seen_s; /* when a game was last the culprit or the top holder */
  gboolean is_game_leaving;
  SpwSeverity worst; /* that an event has told of, and that is not past */
  SpwStreak below_worst;
} DeviceRules;

struct _SpwRules
{
  GHashTable *devices; /* id → DeviceRules */
  SpwOffloadRule *offload;
  double previous_s;
};

static void
device_rules_free (gpointer data)
{
  DeviceRules *rules = data;

  spw_spill_rule_free (rules->spill);
  spw_trend_rule_free (rules->trend);
  spw_culprit_rule_free (rules->culprit);
  spw_climb_rule_free (rules->climb);
  spw_notice_rule_free (rules->notice);
  spw_game_rule_free (rules->game);
  g_free (rules);
}

SpwRules *
spw_rules_new (void)
{
  SpwRules *self = g_new0 (SpwRules, 1);

  self->devices = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, device_rules_free);
  self->offload = spw_offload_rule_new ();

  return self;
}

void
spw_rules_free (SpwRules *self)
{
  g_hash_table_unref (self->devices);
  spw_offload_rule_free (self->offload);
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
      rules->culprit = spw_culprit_rule_new ();
      rules->climb = spw_climb_rule_new ();
      rules->notice = spw_notice_rule_new ();
      rules->game = spw_game_rule_new ();
      rules->game_seen_s = -INFINITY;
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
          spw_verdict_add_event (verdict, id, SPW_EVENT_END, NULL);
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

/* @app is nullable. */
static gboolean
expects (const SpwPolicy *policy, const SpwProcessSample *app)
{
  return app != NULL && (spw_policy_expects (policy, spw_app_get_program (app)) ||
                         spw_policy_expects (policy, spw_app_get_own_name (app)));
}

/* Whether all that is short is a server's reservation. Another program that grows beside it is
 * news. */
static gboolean
is_planned (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  const SpwCulprit *culprit = spw_device_verdict_get_current_culprit (verdict);
  const SpwProcessSample *holder = spw_device_sample_get_top_holder (device);

  return !device->integrated && holder != NULL && spw_app_reserves_by_plan (holder) &&
         (culprit->grew == 0 || (culprit->process != NULL && culprit->process->app == holder));
}

static gint64
measure_others (const SpwDeviceSample *device, const SpwProcessSample *process)
{
  gint64 held = 0;

  for (guint i = 0; i < device->apps->len; i++)
    if (device->apps->pdata[i] != process->app)
      held += MAX (spw_device_sample_get_held (device, device->apps->pdata[i]), 0);

  return held;
}

/* The culprit, which goes on counting when its growth is over a minute old, or a silence would end
 * for no reason. That lasts until others have grown, however slowly. Nullable. */
static const SpwProcessSample *
follow_blame (DeviceRules *rules, const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  const SpwProcessSample *blamed = spw_device_sample_find_process (device, rules->blamed_pid);

  if (verdict->culprit.process != NULL)
    {
      rules->blamed_pid = verdict->culprit.process->pid;
      rules->others_held = measure_others (device, verdict->culprit.process);
      return verdict->culprit.process;
    }

  if (verdict->severity != SPW_SEVERITY_NONE && verdict->culprit.grew <= 0 &&
      (blamed == NULL || measure_others (device, blamed) - rules->others_held < SPW_NOTABLE_GROWTH))
    return blamed;

  rules->blamed_pid = 0;
  return NULL;
}

/* The app of whoever is growing now, of @blamed, or the top holder: the first that is a game. */
static const SpwProcessSample *
find_game (const SpwDeviceSample *device,
           const SpwProcessSample *blamed,
           const SpwDeviceVerdict *verdict)
{
  const SpwProcessSample *candidates[] = {
    spw_device_verdict_get_current_culprit (verdict)->process, blamed,
    spw_device_sample_get_top_holder (device)
  };

  for (guint i = 0; i < G_N_ELEMENTS (candidates); i++)
    if (candidates[i] != NULL && candidates[i]->app->game)
      return candidates[i]->app;

  return NULL;
}

static void
follow_game (DeviceRules *rules, double now_s, const SpwDeviceVerdict *verdict)
{
  if (verdict->game != NULL)
    rules->game_seen_s = now_s;

  rules->is_game_leaving = verdict->game == NULL && verdict->culprit.process == NULL &&
                           now_s - rules->game_seen_s <= GAME_FREES_WITHIN_S;
}

/* A level or a spill lingers for a moment after whoever caused it has gone. */
static gboolean
only_lingers (const DeviceRules *rules,
              const SpwDeviceSample *device,
              const SpwDeviceVerdict *verdict)
{
  return verdict->severity != SPW_SEVERITY_NONE &&
         (device->free >= verdict->low || rules->is_game_leaving);
}

/* Whether the top holder fills memory on purpose, or the nullable @blamed does. Nobody means to
 * use up the RAM. */
static gboolean
is_trouble_expected (DeviceRules *rules,
                     const SpwDeviceSample *device,
                     const SpwProcessSample *blamed,
                     const SpwPolicy *policy,
                     const SpwDeviceVerdict *verdict)
{
  rules->was_expected = (rules->was_expected && only_lingers (rules, device, verdict)) ||
                        verdict->game != NULL || is_planned (device, verdict) ||
                        expects (policy, spw_device_sample_get_top_holder (device)) ||
                        expects (policy, blamed);
  return rules->was_expected && !verdict->is_ram_at_risk;
}

/* Only a game's can be, and only while it is harmless. */
static gboolean
is_spill_expected (DeviceRules *rules,
                   const SpwDeviceSample *device,
                   const SpwPolicy *policy,
                   const SpwDeviceVerdict *verdict)
{
  if (verdict->game != NULL || verdict->is_ram_at_risk)
    rules->was_spill_expected =
        spw_device_verdict_is_harmless_game (verdict) && expects (policy, verdict->game);
  else
    rules->was_spill_expected &=
        verdict->culprit.process == NULL && only_lingers (rules, device, verdict);

  return rules->was_spill_expected;
}

/* A card that cannot spill fails the allocation that does not fit, and harms nobody else. */
static gboolean
is_benign (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  gboolean grows = verdict->is_filling || verdict->full_in_s > 0 ||
                   verdict->recent_culprit.grew_lately >= SPW_NOTABLE_GROWTH;

  return spw_device_verdict_is_troubled (verdict) && verdict->severity != SPW_SEVERITY_SPILL &&
         !spw_device_sample_has_gtt (device) && (!grows || is_planned (device, verdict));
}

/* A game's harmless spill is told once while it runs, unless the game is expected, and once
 * afterwards. */
static void
judge_games (DeviceRules *rules,
             const SpwSnapshot *snapshot,
             const SpwDeviceSample *device,
             const SpwPolicy *policy,
             SpwDeviceVerdict *verdict)
{
  spw_game_rule_judge (rules->game, snapshot, device, verdict);
  if (spw_policy_mutes (policy, device->id) || policy->ignores[SPW_SEVERITY_SPILL])
    spw_game_report_clear (&verdict->game_report);
  if (verdict->notify && spw_device_verdict_is_harmless_game (verdict))
    verdict->notify = spw_game_rule_tell_spill (rules->game, verdict->game);
}

/* A mute ends the episode as far as notices go, so that what is still wrong afterwards is told. */
static void
judge_alert (DeviceRules *rules,
             const SpwDeviceSample *device,
             const SpwPolicy *policy,
             double now_s,
             SpwDeviceVerdict *verdict)
{
  gboolean is_expected = verdict->is_expected;
  gboolean is_muted = spw_policy_mutes (policy, device->id);
  gboolean has_climbed =
      verdict->culprit.process != NULL &&
      verdict->culprit.grew >= MIN (CLIMB_BYTES, device->capacity / 100 * CLIMB_PERCENT);
  SpwLevel pressure = spw_level_rule_get_pressure (&rules->level);
  SpwSpill spill =
      is_spill_expected (rules, device, policy, verdict) ? SPW_SPILL_NONE : verdict->spill;

  verdict->tells_filling =
      verdict->is_filling && !is_muted && !is_expected && !policy->ignores_forecast;
  if (verdict->severity == SPW_SEVERITY_NONE || is_muted)
    {
      spw_notice_rule_end_episode (rules->notice);
      return;
    }

  verdict->alert = spw_policy_choose_alert (policy, rules->level.level, spill, is_expected);
  if (verdict->alert == spw_policy_choose_alert (policy, pressure, spill, is_expected))
    verdict->notify = spw_notice_rule_judge (rules->notice, verdict->alert,
                                             get_top_program (device), has_climbed, now_s);
}

/* Returns whether a warning of a climb begins. */
static gboolean
judge_device (DeviceRules *rules,
              const SpwSnapshot *snapshot,
              const SpwDeviceSample *device,
              const SpwPolicy *policy,
              SpwDeviceVerdict *verdict)
{
  SpwThresholds thresholds = spw_policy_get_thresholds (policy, device->id);
  double now_s = snapshot->boottime_s;
  const SpwProcessSample *blamed;
  gboolean begins_filling, begins_risk;
  SpwLevel level;

  spw_level_rule_judge (&rules->level, device, &thresholds, now_s, verdict);
  level = rules->severity == SPW_SEVERITY_SPILL ? rules->level.level
                                                : spw_level_rule_get_pressure (&rules->level);
  verdict->spill = spw_spill_rule_judge (rules->spill, device, level, now_s);
  verdict->severity = get_severity (rules->level.level, verdict->spill);

  spw_trend_rule_judge (rules->trend, device, now_s, snapshot->interval_s, verdict);
  spw_culprit_rule_judge (rules->culprit, snapshot, device, verdict);
  verdict->loading_need = verdict->recent_culprit.process != NULL
                              ? spw_policy_get_need (policy, verdict->recent_culprit.process->pid)
                              : SPW_UNKNOWN;
  begins_filling = spw_climb_rule_judge (rules->climb, snapshot, device, verdict);
  begins_risk = spw_risk_rule_judge (&rules->risk, snapshot, device, verdict);
  blamed = follow_blame (rules, device, verdict);
  verdict->game = find_game (device, blamed, verdict);
  follow_game (rules, now_s, verdict);
  verdict->is_expected = is_trouble_expected (rules, device, blamed, policy, verdict);
  verdict->is_benign = is_benign (device, verdict);
  verdict->offer = spw_choose_offer (snapshot, device, verdict);

  judge_alert (rules, device, policy, now_s, verdict);
  judge_games (rules, snapshot, device, policy, verdict);
  verdict->notify |= (begins_filling && verdict->tells_filling) ||
                     (begins_risk && spw_device_verdict_is_urgent (verdict));
  return begins_filling;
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
    spw_verdict_add_event (verdict, id, was_calm ? SPW_EVENT_BEGIN : SPW_EVENT_END, NULL);
  else if (severity > rules->worst)
    spw_verdict_add_event (verdict, id, SPW_EVENT_WORSEN, NULL);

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
          spw_climb_rule_interrupt (rules->climb);
        }
      if (judge_device (rules, snapshot, device, policy, &verdict->devices[i]))
        spw_verdict_add_event (verdict, device->id, SPW_EVENT_FORECAST, NULL);
      follow_episode (rules, device->id, verdict->devices[i].severity, snapshot->boottime_s,
                      verdict);
    }

  spw_offload_rule_judge (self->offload, snapshot, policy, verdict);
  return verdict;
}

/* What a process of @snapshot, or a sum, held at a time in the last two minutes. */
gint64
spw_rules_recall_held (SpwRules *self,
                       const SpwSnapshot *snapshot,
                       const SpwProcessSample *process,
                       double time_s)
{
  gint64 held = SPW_UNKNOWN;

  for (guint i = 0; i < spw_app_count_members (process); i++)
    {
      const SpwProcessSample *member = spw_app_get_member (process, i);
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, member->gpu);
      const DeviceRules *rules = g_hash_table_lookup (self->devices, device->id);

      if (rules != NULL)
        held = spw_size_add (held, spw_trend_rule_recall (rules->trend, member->pid, time_s));
    }

  return held;
}

/* Makes what is wrong with a device news again, as when its notice reached nobody. */
void
spw_rules_forget_notices (SpwRules *self, const char *device_id)
{
  const DeviceRules *rules = g_hash_table_lookup (self->devices, device_id);

  if (rules == NULL)
    return;

  spw_notice_rule_forget (rules->notice);
  spw_game_rule_forget (rules->game);
}
