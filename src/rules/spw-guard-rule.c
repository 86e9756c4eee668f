/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-guard-rule.h"

#include "rules/spw-guard-pauses.h"
#include "rules/spw-guard-ram.h"
#include "rules/spw-guard-vram.h"

struct _SpwGuardRule
{
  SpwGuardJobs jobs;
  SpwGuardLog log;
  SpwGuardRam ram;
  GPtrArray
      *orphans; /* of SpwRemedy: the pauses of an earlier guard, until a sample can be judged */
  double now_s;
};

SpwGuardRule *
spw_guard_rule_new (void)
{
  SpwGuardRule *self = g_new0 (SpwGuardRule, 1);

  self->orphans = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_remedy_free);
  return self;
}

static void
reset (SpwGuardRule *self)
{
  spw_guard_jobs_clear (&self->jobs);
  spw_guard_log_clear (&self->log);
  spw_guard_ram_clear (&self->ram);
}

void
spw_guard_rule_free (SpwGuardRule *self)
{
  reset (self);
  g_ptr_array_unref (self->orphans);
  g_free (self);
}

void
spw_guard_decision_clear (SpwGuardDecision *self)
{
  g_clear_pointer (&self->remedies, g_ptr_array_unref);
  g_clear_pointer (&self->targets, g_array_unref);
}

/* Tells the rule what the sentinel has reported: its own deed, how an order came out, a resume, a
 * job that it has adopted, or with no kind that a job could not be signalled. */
void
spw_guard_rule_note (SpwGuardRule *self, const SpwRemedy *remedy)
{
  SpwGuardJob *job = spw_guard_jobs_look_up (&self->jobs, remedy->serial);

  if (job != NULL)
    spw_guard_log_add (&self->log, job, remedy, self->now_s);
  else if (remedy->kind == SPW_REMEDY_PAUSE && remedy->cause == SPW_CAUSE_CRASH)
    g_ptr_array_add (self->orphans, spw_remedy_copy (remedy));
}

/* Forgets the targets, so that only a fresh sample can choose any. */
void
spw_guard_rule_disarm (SpwGuardRule *self)
{
  spw_guard_ram_disarm (&self->ram);
}

static gboolean
has_blind_gpu (const SpwSnapshot *snapshot)
{
  for (guint i = 0; i < snapshot->devices->len; i++)
    if (spw_gpu_is_blind (snapshot, ((SpwDeviceSample *) snapshot->devices->pdata[i])->id))
      return TRUE;

  return spw_snapshot_is_starting (snapshot);
}

/* An orphan that is not in the sample may be on a GPU that does not answer. */
static void
adopt_orphans (SpwGuardRule *self, SpwGuardContext *context)
{
  for (guint i = self->orphans->len; i > 0; i--)
    {
      const SpwRemedy *orphan = g_ptr_array_index (self->orphans, i - 1);

      if (spw_snapshot_find_process (context->snapshot, orphan->pid) == NULL &&
          has_blind_gpu (context->snapshot))
        continue;

      spw_guard_adopt (context, orphan);
      g_ptr_array_remove_index (self->orphans, i - 1);
    }
}

static void
judge_jobs (SpwGuardRule *self, SpwGuardContext *context)
{
  spw_guard_jobs_update (&self->jobs, context->snapshot);
  adopt_orphans (self, context);
  spw_guard_review_pauses (context);
  spw_guard_judge_newcomers (context);
  spw_guard_ram_judge (&self->ram, context);
}

/* Fills in a zeroed @decision. */
void
spw_guard_rule_judge (SpwGuardRule *self,
                      const SpwSnapshot *snapshot,
                      const SpwVerdict *verdict,
                      const SpwGuardPolicy *policy,
                      SpwGuardDecision *decision)
{
  SpwGuardContext context = { .policy = policy,
                              .snapshot = snapshot,
                              .verdict = verdict,
                              .now_s = snapshot->boottime_s,
                              .jobs = &self->jobs,
                              .log = &self->log,
                              .decision = decision };
  gboolean is_fresh = policy->mode != SPW_GUARD_OFF && !spw_snapshot_has_stale_processes (snapshot);

  if (snapshot->boottime_s < self->now_s)
    reset (self);
  self->now_s = snapshot->boottime_s;
  spw_guard_log_forget (&self->log, self->now_s);
  if (policy->is_unloading)
    self->log.unloaded_s = self->now_s;

  decision->remedies = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_remedy_free);
  spw_guard_ram_follow (&self->ram, snapshot);
  if (is_fresh)
    judge_jobs (self, &context);
  spw_guard_ram_arm (&self->ram, &context);

  for (guint gpu = 0; is_fresh && gpu < verdict->n_devices; gpu++)
    {
      spw_guard_judge_claims (&context, gpu);
      spw_guard_judge_vram (&context, gpu);
    }

  spw_guard_jobs_leave_sample (&self->jobs);
}
