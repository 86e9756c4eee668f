/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-guard-rule.h"

#include <math.h>

#include "rules/spw-guard-context.h"
#include "rules/spw-offer-rule.h"
#include "rules/spw-room.h"
#include "snapshot/spw-apps.h"

#define RUNAWAY_BYTES (1024 * SPW_MIB)
#define IN_RAM_PERCENT 10

/* An obstacle is told again only after it has been out of the way for this long. */
#define RETELL_AFTER_S 60

/* Room that wavers about the limit is one danger. */
#define DANGER_OVER_AFTER_S 60

/* Timers jitter: a sample that is a hair early must not cost a whole interval. */
#define SLACK_S 0.02

struct _SpwGuardRule
{
  SpwGuardLog log;
  SpwRoomTrace room;
  double now_s;
  double met_s[SPW_OBSTACLE_GAVE_UP + 1]; /* when each obstacle last was; 0 for never */

  /* What kept the guard from the target of a danger that still lasts. */
  SpwObstacle obstacle;
  double danger_s; /* when room last ran out */

  /* In a dry run: whom the sentinel would have paused for the danger, and when. */
  gint64 paused_pid;
  double paused_s;
};

SpwGuardRule *
spw_guard_rule_new (void)
{
  return g_new0 (SpwGuardRule, 1);
}

static void
reset (SpwGuardRule *self)
{
  spw_guard_log_clear (&self->log);
  *self = (SpwGuardRule){ 0 };
}

void
spw_guard_rule_free (SpwGuardRule *self)
{
  reset (self);
  g_free (self);
}

void
spw_guard_decision_clear (SpwGuardDecision *self)
{
  g_clear_pointer (&self->remedy, spw_remedy_free);
  g_clear_pointer (&self->target, spw_remedy_free);
}

/* Tells the rule what has happened without its deciding so: the sentinel's deed, a resume, or with
 * no kind that the process could not be signalled. */
void
spw_guard_rule_note (SpwGuardRule *self, const SpwRemedy *remedy)
{
  spw_guard_log_add (&self->log, remedy, self->now_s);
}

/* Says that @obstacle keeps the guard from acting, unless that has just been said. Nullable. */
static SpwRemedy *
hold_back (SpwGuardRule *self, const SpwGuardContext *context, SpwCause cause, SpwObstacle obstacle)
{
  gboolean is_news =
      self->met_s[obstacle] == 0 || self->now_s - self->met_s[obstacle] > RETELL_AFTER_S;
  SpwRemedy *remedy;

  self->met_s[obstacle] = self->now_s;
  if (!is_news)
    return NULL;

  remedy = spw_guard_context_create_remedy (context, cause, &(SpwOffer){ SPW_REMEDY_NONE });
  remedy->obstacle = obstacle;
  return remedy;
}

/* Every new remedy passes here. Nullable. */
static SpwRemedy *
decide (SpwGuardRule *self, const SpwGuardContext *context, SpwCause cause, const SpwOffer *offer)
{
  SpwRemedy *remedy;

  if (spw_guard_log_is_exhausted (&self->log, self->now_s))
    return hold_back (self, context, cause, SPW_OBSTACLE_GAVE_UP);

  remedy = spw_guard_context_create_remedy (context, cause, offer);
  spw_guard_log_add (&self->log, remedy, self->now_s);
  return remedy;
}

/* For a culprit that cannot be touched: unloads what is idle, and never takes the next in line. */
static SpwRemedy *
unload_idle_instead (SpwGuardRule *self,
                     const SpwGuardContext *context,
                     SpwCause cause,
                     SpwObstacle obstacle)
{
  const SpwOffer *idle = spw_guard_context_find_idle_model (context, G_MAXINT64, TRUE);
  SpwRemedy *remedy;

  if (idle == NULL || self->now_s < self->log.rest_until_s)
    return hold_back (self, context, cause, obstacle);

  self->met_s[obstacle] = self->now_s;
  remedy = decide (self, context, cause, idle);
  if (remedy != NULL && remedy->kind != SPW_REMEDY_NONE)
    remedy->obstacle = obstacle;

  return remedy;
}

/* The unloading that answers a squeeze. It has no kind if none does. */
static SpwOffer
choose_unloading (const SpwGuardContext *context, gint64 shortfall)
{
  const SpwOffer *idle = spw_guard_context_find_idle_model (context, shortfall, FALSE);
  const SpwProcessSample *culprit =
      spw_device_verdict_get_current_culprit (context->verdict)->process;
  const SpwModelSample *model;

  if (idle != NULL)
    return *idle;

  if (context->verdict->spill != SPW_SPILL_SPILLING || culprit == NULL || culprit->paused ||
      spw_guard_context_protects (context, culprit) ||
      spw_guard_log_find (context->log, culprit) != NULL)
    return (SpwOffer){ SPW_REMEDY_NONE };

  model = spw_app_find_model_to_give_up (culprit->app, context->snapshot);
  return (SpwOffer){ model != NULL ? SPW_REMEDY_UNLOAD : SPW_REMEDY_NONE, culprit, model };
}

static gboolean
is_stopped (const SpwGuardContext *context, const SpwProcessSample *process)
{
  return process->paused || spw_guard_log_has (context->log, process, SPW_REMEDY_PAUSE) ||
         spw_guard_log_has (context->log, process, SPW_REMEDY_END);
}

/* Answers a squeeze or a runaway. Nullable. */
static SpwRemedy *
judge_vram (SpwGuardRule *self, const SpwGuardContext *context)
{
  const SpwDeviceVerdict *verdict = context->verdict;
  const SpwProcessSample *culprit = verdict->recent_culprit.process;
  gint64 shortfall = spw_measure_shortfall (context->device, verdict, verdict->critical);
  gboolean is_runaway = verdict->spill_growth >= RUNAWAY_BYTES;
  SpwCause cause = is_runaway ? SPW_CAUSE_RUNAWAY : SPW_CAUSE_SQUEEZE;
  SpwObstacle obstacle;
  SpwOffer offer;

  if (verdict->severity < SPW_SEVERITY_CRITICAL || shortfall <= 0 ||
      verdict->recent_culprit.grew_lately < SPW_NOTABLE_GROWTH ||
      (culprit != NULL && is_stopped (context, culprit)))
    return NULL;

  offer = choose_unloading (context, shortfall);
  if (offer.kind != SPW_REMEDY_NONE)
    return decide (self, context, SPW_CAUSE_SQUEEZE, &offer);

  if (verdict->spill != SPW_SPILL_SPILLING)
    return NULL;

  /* A guard that only unloads has no sentinel, and needs none. */
  obstacle = spw_guard_context_find_obstacle (context, culprit);
  if (obstacle == SPW_OBSTACLE_OUT_OF_REACH &&
      spw_guard_context_get_mode (context) < SPW_GUARD_PAUSE)
    return NULL;
  if (obstacle != SPW_OBSTACLE_NONE)
    return unload_idle_instead (self, context, cause, obstacle);

  if (!is_runaway || spw_guard_context_get_mode (context) < SPW_GUARD_PAUSE ||
      !spw_app_is_unattended (culprit))
    return NULL;

  return decide (self, context, cause, &(SpwOffer){ SPW_REMEDY_PAUSE, culprit });
}

/* Returns what the sentinel would do to @target. Nullable. */
static SpwRemedy *
play_sentinel (SpwGuardRule *self, const SpwGuardContext *context, const SpwProcessSample *target)
{
  double paused_for_s =
      self->paused_pid == target->pid ? self->now_s - self->paused_s + SLACK_S : -1;
  SpwStep step =
      spw_room_choose_step (&self->room, spw_room_get_limit (context->snapshot->host.memory_total),
                            paused_for_s, spw_guard_context_get_mode (context) >= SPW_GUARD_END);
  SpwRemedy *remedy;

  if (step == SPW_STEP_WAIT)
    return NULL;

  if (step == SPW_STEP_PAUSE)
    {
      self->paused_pid = target->pid;
      self->paused_s = self->now_s;
      if (spw_guard_log_has (&self->log, target, SPW_REMEDY_PAUSE))
        return NULL;

      return decide (self, context, SPW_CAUSE_DANGER, &(SpwOffer){ SPW_REMEDY_PAUSE, target });
    }

  remedy = spw_guard_context_create_remedy (context, SPW_CAUSE_DANGER,
                                            &(SpwOffer){ SPW_REMEDY_END, target });
  spw_guard_log_add (&self->log, remedy, self->now_s);
  return remedy;
}

/* An untouchable culprit goes on barring the way when its growth is long past. Otherwise the top
 * holder would become the next in line. */
static SpwObstacle
keep_obstacle (SpwGuardRule *self,
               const SpwGuardContext *context,
               const SpwProcessSample *target,
               gboolean is_running_out)
{
  SpwObstacle obstacle = spw_guard_context_find_obstacle (context, target);

  if (is_running_out)
    self->danger_s = self->now_s;
  if (self->now_s - self->danger_s > DANGER_OVER_AFTER_S ||
      spw_guard_context_has_recent_culprit (context))
    self->obstacle = SPW_OBSTACLE_NONE;
  if (is_running_out && self->obstacle == SPW_OBSTACLE_NONE)
    self->obstacle = obstacle;

  return self->obstacle != SPW_OBSTACLE_NONE ? self->obstacle : obstacle;
}

/* @at is the GPU that is most to blame, where all of them together hold enough for a danger. */
static void
judge_ram (SpwGuardRule *self, const SpwGuardContext *context, SpwGuardDecision *decision)
{
  const SpwProcessSample *target = spw_guard_context_find_target (context);
  gboolean is_running_out = spw_room_trace_is_running_out (
      &self->room, spw_room_get_limit (context->snapshot->host.memory_total));
  SpwObstacle obstacle = keep_obstacle (self, context, target, is_running_out);

  if (obstacle == SPW_OBSTACLE_NONE && spw_guard_log_is_exhausted (&self->log, self->now_s) &&
      !is_stopped (context, target))
    obstacle = SPW_OBSTACLE_GAVE_UP;

  if (self->now_s < self->log.danger_rest_until_s ||
      (target != NULL && spw_guard_log_has (&self->log, target, SPW_REMEDY_END)))
    return;

  if (obstacle != SPW_OBSTACLE_NONE)
    {
      if (is_running_out)
        decision->remedy = unload_idle_instead (self, context, SPW_CAUSE_DANGER, obstacle);
      return;
    }

  decision->target = spw_guard_context_create_remedy (context, SPW_CAUSE_DANGER,
                                                      &(SpwOffer){ SPW_REMEDY_PAUSE, target });
  decision->may_end = spw_guard_context_get_mode (context) == SPW_GUARD_END;
  if (context->policy->is_dry_run && target != NULL)
    decision->remedy = play_sentinel (self, context, target);
}

static void
look_at (SpwGuardContext *context, const SpwVerdict *verdict, guint index)
{
  context->device = g_ptr_array_index (context->snapshot->devices, index);
  context->verdict = &verdict->devices[index];
}

/* Points @at at the GPU that is most to blame. Returns whether all hold enough for a danger. */
static gboolean
look_at_ram (SpwGuardContext *context, const SpwVerdict *verdict)
{
  gint64 ram = context->snapshot->host.memory_total, sum = 0;
  SpwBlame worst = { -1 };
  guint index = 0;

  for (guint i = 0; i < verdict->n_devices; i++)
    {
      SpwBlame blame;

      look_at (context, verdict, i);
      if (spw_guard_context_get_mode (context) < SPW_GUARD_PAUSE)
        continue;

      sum = spw_size_add (sum, spw_guard_context_get_held_in_ram (context));
      blame = spw_guard_context_weigh_blame (context);
      if (blame.rank > worst.rank || (blame.rank == worst.rank && blame.size > worst.size))
        {
          worst = blame;
          index = i;
        }
    }

  if (ram <= 0 || sum <= ram / 100 * IN_RAM_PERCENT ||
      !spw_is_known (spw_host_sample_get_room (&context->snapshot->host)))
    return FALSE;

  look_at (context, verdict, index);
  return TRUE;
}

static gboolean
has_stalled_device (const SpwSnapshot *snapshot)
{
  for (guint i = 0; i < snapshot->devices->len; i++)
    if (((SpwDeviceSample *) snapshot->devices->pdata[i])->state == SPW_STATE_STALLED)
      return TRUE;

  return FALSE;
}

/* Fills in a zeroed @decision. Returns FALSE if the sample cannot tell whom the sentinel should be
 * armed against, so that its last order should stand until it lapses. */
gboolean
spw_guard_rule_judge (SpwGuardRule *self,
                      const SpwSnapshot *snapshot,
                      const SpwVerdict *verdict,
                      const SpwGuardPolicy *policy,
                      SpwGuardDecision *decision)
{
  SpwGuardContext context = { policy, &self->log, snapshot };

  if (snapshot->boottime_s < self->now_s)
    reset (self);
  self->now_s = snapshot->boottime_s;
  spw_room_trace_add (&self->room, self->now_s, spw_host_sample_get_room (&snapshot->host));

  if (policy->mode == SPW_GUARD_OFF)
    return TRUE;
  if (spw_snapshot_has_stale_processes (snapshot))
    return FALSE;

  if (!has_stalled_device (snapshot))
    spw_guard_log_forget (&self->log, snapshot);
  if (policy->is_unloading)
    self->log.rest_until_s = MAX (self->log.rest_until_s, self->now_s + SLACK_S);

  if (policy->mode >= SPW_GUARD_PAUSE && look_at_ram (&context, verdict))
    judge_ram (self, &context, decision);
  else
    self->obstacle = SPW_OBSTACLE_NONE;
  if (decision->target == NULL || decision->target->pid != self->paused_pid)
    self->paused_pid = 0;

  for (guint i = 0; i < verdict->n_devices && decision->remedy == NULL; i++)
    {
      look_at (&context, verdict, i);
      if (spw_guard_context_get_mode (&context) != SPW_GUARD_OFF &&
          self->now_s >= self->log.rest_until_s)
        decision->remedy = judge_vram (self, &context);
    }

  return decision->target != NULL || !has_stalled_device (snapshot);
}
