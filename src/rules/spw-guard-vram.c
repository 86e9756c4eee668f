/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-guard-vram.h"

#include "rules/spw-offer-rule.h"
#include "snapshot/spw-apps.h"

#define RUNAWAY_BYTES (1024 * SPW_MIB)

/* By then an unload has made room, if it will. */
#define UNLOAD_SHOWS_S 5

static gboolean
runs_away (const SpwCulprit *grower)
{
  return grower->grew_now >= SPW_ONGOING_GROWTH && grower->grew_lately >= RUNAWAY_BYTES;
}

static gboolean
grows_more (const SpwCulprit *a, const SpwCulprit *b)
{
  return runs_away (a) != runs_away (b) ? runs_away (a) : a->grew_lately > b->grew_lately;
}

static gboolean
is_stopped (const SpwGuardContext *context, const SpwProcessSample *process)
{
  const SpwGuardJob *job = spw_guard_jobs_find (context->jobs, process);

  return job != NULL && (process->paused || spw_guard_job_is_stopped (job));
}

/* The running job that has grown most of late. What a stopped one has spilled still shows, so
 * beside that it must be running away by itself. Nullable. */
static const SpwCulprit *
find_culprit (const SpwGuardContext *context, const GArray *growers)
{
  const SpwCulprit *best = NULL;
  gboolean has_stopped = FALSE;

  for (guint i = 0; i < growers->len; i++)
    {
      const SpwCulprit *grower = &g_array_index (growers, SpwCulprit, i);

      if (grower->grew_lately < SPW_NOTABLE_GROWTH)
        continue;

      if (is_stopped (context, grower->process))
        has_stopped = TRUE;
      else if (best == NULL || grows_more (grower, best))
        best = grower;
    }

  if (best != NULL && has_stopped && !runs_away (best))
    return NULL;

  return best;
}

/* Unloads an idle model that is enough, or else the @culprit if it is a model that spills. */
static gboolean
unload (SpwGuardContext *context,
        const SpwSituation *situation,
        const SpwProcessSample *culprit,
        gint64 shortfall)
{
  SpwOffer idle = spw_guard_context_find_idle_model (context, situation->gpu, shortfall, FALSE);
  SpwOffer own = { SPW_REMEDY_UNLOAD, culprit };

  if (idle.size >= shortfall)
    return spw_guard_context_unload (context, situation, idle, SPW_OBSTACLE_NONE);

  if (context->verdict->devices[situation->gpu].spill != SPW_SPILL_SPILLING || culprit == NULL ||
      !spw_guard_context_may_unload (context, culprit))
    return FALSE;

  own.model = spw_app_find_model_to_give_up (culprit, context->snapshot);
  return own.model != NULL && spw_guard_context_unload (context, situation, own, SPW_OBSTACLE_NONE);
}

static gboolean
awaits_unload (const SpwGuardContext *context)
{
  return context->log->unloaded_s > 0 && context->now_s - context->log->unloaded_s < UNLOAD_SHOWS_S;
}

static SpwSituation
describe_squeeze (guint gpu, const SpwCulprit *culprit)
{
  return (SpwSituation){ .cause = SPW_CAUSE_SQUEEZE,
                         .gpu = gpu,
                         .culprit = culprit->process != NULL ? culprit->process->label : NULL,
                         .grew = MAX (culprit->grew, culprit->grew_lately),
                         .figure = SPW_UNKNOWN };
}

/* A culprit that cannot be touched has what is idle unloaded, and never the next in line taken. */
static void
judge_spill (SpwGuardContext *context, guint gpu, const SpwCulprit *grower)
{
  const SpwProcessSample *culprit = grower->process;
  SpwSituation situation = describe_squeeze (gpu, grower);
  SpwGuardJob *job = spw_guard_jobs_find (context->jobs, culprit);
  SpwObstacle obstacle = spw_guard_context_find_obstacle (context, job);
  gboolean may_pause = spw_guard_context_get_mode (context, gpu) >= SPW_GUARD_PAUSE;

  situation.figure = context->verdict->devices[gpu].spill_growth;
  if (situation.figure >= RUNAWAY_BYTES && grower->grew_lately >= RUNAWAY_BYTES / 2)
    situation.cause = SPW_CAUSE_RUNAWAY;

  /* A guard that only unloads has no sentinel, and needs none. */
  if (obstacle == SPW_OBSTACLE_OUT_OF_REACH && !may_pause)
    return;

  if (obstacle != SPW_OBSTACLE_NONE)
    {
      SpwOffer idle = spw_guard_context_find_idle_model (context, gpu, G_MAXINT64, FALSE);

      if (!spw_guard_context_unload (context, &situation, idle, obstacle))
        spw_guard_context_hold_back (context, &situation, obstacle);
    }
  else if (situation.cause == SPW_CAUSE_RUNAWAY && may_pause && spw_app_is_unattended (culprit) &&
           !awaits_unload (context) &&
           !(spw_guard_job_is (job, SPW_REMEDY_RESUME) &&
             context->now_s - job->last_s < SPW_REST_S))
    spw_guard_context_pause (context, &situation, job);
}

void
spw_guard_judge_vram (SpwGuardContext *context, guint gpu)
{
  const SpwDeviceVerdict *verdict = &context->verdict->devices[gpu];
  gint64 shortfall = spw_measure_shortfall (spw_guard_context_get_device (context, gpu), verdict,
                                            verdict->critical);
  const SpwCulprit *culprit;
  SpwSituation situation;

  if (spw_guard_context_get_mode (context, gpu) == SPW_GUARD_OFF ||
      verdict->severity < SPW_SEVERITY_CRITICAL || shortfall <= 0 ||
      (culprit = find_culprit (context, verdict->growers)) == NULL)
    return;

  situation = describe_squeeze (gpu, culprit);
  if (unload (context, &situation, culprit->process, shortfall) ||
      verdict->spill != SPW_SPILL_SPILLING)
    return;

  /* Growth that fitted does not answer for a spill. */
  culprit = find_culprit (context, verdict->ram_growers);
  if (culprit != NULL)
    judge_spill (context, gpu, culprit);
}
