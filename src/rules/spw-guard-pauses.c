/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-guard-pauses.h"

/* A job that starts within this time of a remedy follows from it. */
#define FOLLOWS_WITHIN_S 60

/* A process's age is known only in whole seconds, and a remedy's time only to a sample. */
#define START_SLACK_S 2

#define ROOM_STAYS_S 10

static gint64
sum_held (const SpwGuardContext *context, guint gpu, gint64 job)
{
  const SpwDeviceSample *device = spw_guard_context_get_device (context, gpu);
  gint64 held = 0;

  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      if (process->job == job)
        held = spw_size_add (held, spw_process_sample_get_total (process));
    }

  return held;
}

/* Only a danger is worth pausing a game for. */
static gboolean
may_pause (const SpwGuardContext *context, const SpwGuardJob *job, guint gpu)
{
  return spw_guard_context_get_mode (context, gpu) >= SPW_GUARD_PAUSE && !job->largest->paused &&
         !job->largest->game && spw_guard_context_find_obstacle (context, job) == SPW_OBSTACLE_NONE;
}

/* Whether @job follows from @entry, and has grown. Fills in @situation if so. */
static gboolean
follows (const SpwGuardContext *context,
         const SpwGuardJob *job,
         const SpwGuardEntry *entry,
         SpwSituation *situation)
{
  const SpwRemedy *remedy = entry->remedy;

  if (job->first_seen_s <= entry->time_s || job->started_s < entry->time_s - START_SLACK_S ||
      job->started_s > entry->time_s + FOLLOWS_WITHIN_S)
    return FALSE;

  *situation =
      (SpwSituation){ SPW_CAUSE_RESTART, job->largest->gpu, remedy->label, job->size, SPW_UNKNOWN };
  if (remedy->kind == SPW_REMEDY_END)
    return job->uid == entry->uid && job->size >= SPW_NOTABLE_GROWTH &&
           (job->id == entry->job || g_str_equal (job->largest->label, remedy->label));

  situation->cause = SPW_CAUSE_NEXT_COMMAND;
  return remedy->kind == SPW_REMEDY_PAUSE && job->largest->shell == entry->shell &&
         spw_snapshot_find_device (context->snapshot, remedy->device_id, &situation->gpu) &&
         sum_held (context, situation->gpu, job->id) >= SPW_NOTABLE_GROWTH;
}

/* Pauses a job that is the restart of one that was ended, or its shell's next command. That is done
 * once to each. */
void
spw_guard_judge_newcomers (SpwGuardContext *context)
{
  for (guint i = 0; context->log->entries != NULL && i < context->log->entries->len; i++)
    {
      const SpwGuardEntry *entry = &g_array_index (context->log->entries, SpwGuardEntry, i);

      context->decision->is_restless |= entry->remedy->kind != SPW_REMEDY_UNLOAD &&
                                        context->now_s - entry->time_s < FOLLOWS_WITHIN_S;
    }

  for (guint i = 0; context->log->entries != NULL && i < context->jobs->all->len; i++)
    {
      SpwGuardJob *job = g_ptr_array_index (context->jobs->all, i);
      SpwSituation situation;

      for (guint j = context->log->entries->len; j > 0 && job->largest != NULL && job->last == NULL;
           j--)
        if (follows (context, job, &g_array_index (context->log->entries, SpwGuardEntry, j - 1),
                     &situation) &&
            may_pause (context, job, situation.gpu))
          spw_guard_context_pause (context, &situation, job);
    }
}

/* What the running jobs of @uid have claimed on @gpu and have yet to take. A claim counts only
 * while its job is seen to hold memory there, since that job may work through a container or a
 * server.
 * @largest is set to the claim that is owed the most. */
static gint64
sum_owed (const SpwGuardContext *context, guint gpu, gint64 uid, const SpwClaim **largest)
{
  gint64 sum = 0, most = 0;

  for (guint i = 0; i < context->snapshot->claims->len; i++)
    {
      const SpwClaim *claim = g_ptr_array_index (context->snapshot->claims, i);
      gint64 held, owed;

      if (!spw_claim_is (claim, SPW_CLAIM_RUNNING) || claim->uid != uid ||
          !g_str_equal (claim->gpu, spw_guard_context_get_device (context, gpu)->id))
        continue;

      held = sum_held (context, gpu, claim->pid);
      owed = held > 0 ? MAX (claim->size - MAX (claim->taken, held), 0) : 0;
      sum = spw_size_add (sum, owed);
      if (owed > most)
        *largest = claim;
      most = MAX (most, owed);
    }

  return sum;
}

static gboolean
is_in_queue (const SpwGuardContext *context, const SpwGuardJob *job)
{
  for (guint i = 0; i < context->snapshot->claims->len; i++)
    if (((SpwClaim *) context->snapshot->claims->pdata[i])->pid == job->id)
      return TRUE;

  return FALSE;
}

/* Whoever resumes a script has decided for it. */
static gboolean
is_outsider (const SpwGuardContext *context, const SpwGuardJob *job)
{
  return job != NULL && spw_is_known (job->uid) && spw_process_sample_is (job->largest, "script") &&
         !is_in_queue (context, job) && !spw_guard_job_is_stopped (job) &&
         (job->last == NULL || job->last->cause != SPW_CAUSE_USER);
}

/* Pauses the scripts that are growing into claimed room. */
void
spw_guard_judge_claims (SpwGuardContext *context, guint gpu)
{
  const GArray *growers = context->verdict->devices[gpu].growers;
  gint64 free = spw_guard_context_get_device (context, gpu)->free;

  for (guint i = 0; context->snapshot->claims->len > 0 && spw_is_known (free) && i < growers->len;
       i++)
    {
      const SpwCulprit *grower = &g_array_index (growers, SpwCulprit, i);
      SpwGuardJob *job = spw_guard_jobs_find (context->jobs, grower->process);
      gint64 grew = MAX (grower->grew, grower->grew_lately);
      const SpwClaim *claim = NULL;

      if (grower->grew_now >= SPW_ONGOING_GROWTH && grew >= SPW_NOTABLE_GROWTH &&
          is_outsider (context, job) && sum_owed (context, gpu, job->uid, &claim) > free &&
          claim != NULL && may_pause (context, job, gpu))
        spw_guard_context_pause (context,
                                 &(SpwSituation){ SPW_CAUSE_CLAIM, gpu,
                                                  claim->label != NULL ? claim->label : claim->id,
                                                  grew, SPW_UNKNOWN },
                                 job);
    }
}

static gboolean
is_claim_over (const SpwGuardContext *context, const SpwGuardJob *job)
{
  const SpwClaim *claim;
  gint64 owed;
  guint gpu;

  if (job->largest == NULL || spw_gpu_is_blind (context->snapshot, job->last->device_id) ||
      spw_snapshot_find_problem (context->snapshot, SPW_PROBLEM_SLOW_CLAIMS) != NULL)
    return FALSE;
  if (!spw_snapshot_find_device (context->snapshot, job->last->device_id, &gpu))
    return TRUE;

  owed = sum_owed (context, gpu, job->uid, &claim);
  return owed == 0 ||
         spw_guard_context_get_device (context, gpu)->free >= owed + SPW_NOTABLE_GROWTH;
}

/* Whether room is above what it was at @pause, by what counts as short. */
static gboolean
is_room_back (const SpwGuardContext *context, const SpwRemedy *pause)
{
  const SpwHostSample *host = &context->snapshot->host;

  return spw_host_sample_get_room (host) > pause->figure + spw_room_get_limit (host->memory_total);
}

static SpwRemedy *
create_resume (const SpwGuardContext *context, const SpwRemedy *pause, SpwCause cause)
{
  SpwRemedy *remedy = spw_remedy_copy (pause);

  remedy->kind = SPW_REMEDY_RESUME;
  remedy->cause = cause;
  remedy->figure = spw_host_sample_get_room (&context->snapshot->host);
  return remedy;
}

static void
review_pause (SpwGuardContext *context, SpwGuardJob *job)
{
  SpwCause cause = job->last->cause;
  gboolean may_undo =
      (cause == SPW_CAUSE_DANGER || cause == SPW_CAUSE_CRASH) && job->n_danger_pauses < 2;

  if (cause == SPW_CAUSE_CLAIM && is_claim_over (context, job))
    spw_guard_context_decide (context, job,
                              create_resume (context, job->last, SPW_CAUSE_CLAIM_IS_OVER));
  else if (spw_streak_update (&job->recovery, may_undo && is_room_back (context, job->last),
                              context->now_s, ROOM_STAYS_S))
    spw_guard_context_decide (context, job,
                              create_resume (context, job->last, SPW_CAUSE_ROOM_IS_BACK));
  else if (job->has_new_process && job->last_s < context->now_s && !context->policy->is_dry_run &&
           spw_guard_context_find_obstacle (context, job) == SPW_OBSTACLE_NONE)
    {
      SpwRemedy *again = spw_remedy_copy (job->last);

      g_array_unref (again->processes);
      again->processes = g_array_ref (job->ids);
      g_ptr_array_add (context->decision->remedies, again);
    }
}

/* Resumes the jobs whose cause is gone, and extends the other pauses to new processes. */
void
spw_guard_review_pauses (SpwGuardContext *context)
{
  for (guint i = 0; context->jobs->all != NULL && i < context->jobs->all->len; i++)
    if (spw_guard_job_is (context->jobs->all->pdata[i], SPW_REMEDY_PAUSE))
      review_pause (context, context->jobs->all->pdata[i]);
}

/* Takes over a job that a guard which has died had paused. It is resumed at once, unless it was
 * paused for a danger that is not over. @orphan has only its serial, its PID and that room. */
void
spw_guard_adopt (SpwGuardContext *context, const SpwRemedy *orphan)
{
  SpwGuardJob *job = spw_guard_jobs_find (
      context->jobs, spw_snapshot_find_process (context->snapshot, orphan->pid));
  g_autoptr (SpwRemedy) pause = NULL;

  if (job == NULL)
    {
      g_ptr_array_add (context->decision->remedies,
                       create_resume (context, orphan, SPW_CAUSE_CRASH));
      return;
    }

  job->serial = orphan->serial;
  pause = spw_guard_context_create_pause (
      context,
      &(SpwSituation){ SPW_CAUSE_CRASH, job->largest->gpu, NULL, SPW_UNKNOWN, orphan->figure },
      job);
  if (!spw_is_known (orphan->figure) || is_room_back (context, pause) ||
      spw_guard_context_find_obstacle (context, job) != SPW_OBSTACLE_NONE)
    spw_guard_context_decide (context, job, create_resume (context, pause, SPW_CAUSE_CRASH));
  else
    spw_guard_context_decide (context, job, g_steal_pointer (&pause));
}
