/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-guard-context.h"

#include "rules/spw-offer-rule.h"
#include "rules/spw-protection.h"
#include "snapshot/spw-apps.h"

/* Off for a GPU that cannot be read now. */
SpwGuardMode
spw_guard_context_get_mode (const SpwGuardContext *self, guint gpu)
{
  const SpwDeviceSample *device = spw_guard_context_get_device (self, gpu);
  GHashTable *modes = self->policy->device_modes;

  if (device->state != SPW_STATE_ACTIVE)
    return SPW_GUARD_OFF;
  if (modes == NULL)
    return self->policy->mode;

  return MAX (GPOINTER_TO_UINT (g_hash_table_lookup (modes, device->id)),
              GPOINTER_TO_UINT (g_hash_table_lookup (modes, "")));
}

static gboolean
can_signal (const SpwGuardContext *self, const SpwProcessSample *process)
{
  const SpwGuardPolicy *policy = self->policy;

  if (!policy->is_dry_run && (!policy->can_signal || !spw_is_known (process->start_ticks)))
    return FALSE;

  return policy->is_root || spw_app_is_within_reach (process, &self->snapshot->host);
}

/* A process without a name could be anything, a compositor too. */
static SpwObstacle
find_obstacle (const SpwGuardContext *self, const SpwProcessSample *process)
{
  if (spw_is_protected (process, self->snapshot, self->policy->protected_names))
    return SPW_OBSTACLE_PROTECTED;
  if (!can_signal (self, process))
    return SPW_OBSTACLE_OUT_OF_REACH;
  if (process->name == NULL && spw_process_sample_is (process, "program"))
    return SPW_OBSTACLE_UNKNOWN;

  return SPW_OBSTACLE_NONE;
}

/* What keeps the guard from signalling any process of @job, which is NULL if it cannot be seen. */
SpwObstacle
spw_guard_context_find_obstacle (const SpwGuardContext *self, const SpwGuardJob *job)
{
  SpwObstacle obstacle = SPW_OBSTACLE_NONE;

  if (job == NULL || job->processes == NULL)
    return SPW_OBSTACLE_UNKNOWN;

  for (guint i = 0; i < job->processes->len && obstacle == SPW_OBSTACLE_NONE; i++)
    obstacle = find_obstacle (self, job->processes->pdata[i]);

  if (obstacle == SPW_OBSTACLE_NONE && spw_guard_job_is (job, SPW_REMEDY_NONE) &&
      self->now_s - job->last_s < SPW_REMEMBER_S)
    return SPW_OBSTACLE_OUT_OF_REACH;

  return obstacle;
}

/* Whether the model that @process runs may be unloaded. One that somebody has resumed is wanted. */
gboolean
spw_guard_context_may_unload (const SpwGuardContext *self, const SpwProcessSample *process)
{
  const SpwGuardJob *job = spw_guard_jobs_find (self->jobs, process);

  return job != NULL && !process->paused && !spw_guard_job_is_stopped (job) &&
         (job->last == NULL || self->now_s - job->last_s >= SPW_REMEMBER_S) &&
         !spw_is_protected (process, self->snapshot, self->policy->protected_names) &&
         !spw_guard_log_has_unloaded (self->log, process);
}

/* The smallest idle model of at least @size that may be unloaded, or failing that the largest. Its
 * size is what it holds of the GPU, or with @is_for_ram all of its memory. It has no kind if there
 * is none. */
SpwOffer
spw_guard_context_find_idle_model (const SpwGuardContext *self,
                                   guint gpu,
                                   gint64 size,
                                   gboolean is_for_ram)
{
  const SpwDeviceVerdict *verdict = &self->verdict->devices[gpu];
  SpwOffer enough = { SPW_REMEDY_NONE }, largest = { SPW_REMEDY_NONE };

  for (guint i = 0; verdict->idle_models != NULL && i < verdict->idle_models->len; i++)
    {
      SpwOffer offer = g_array_index (verdict->idle_models, SpwOffer, i);

      if (is_for_ram)
        offer.size = spw_size_add (offer.process->vram, offer.process->gtt);
      if (offer.size < SPW_NOTABLE_GROWTH || !spw_guard_context_may_unload (self, offer.process) ||
          (!is_for_ram && spw_offer_is_for_culprit (&offer, verdict)))
        continue;

      if (offer.size >= size && (enough.kind == SPW_REMEDY_NONE || offer.size < enough.size))
        enough = offer;
      if (offer.size > largest.size)
        largest = offer;
    }

  return enough.kind != SPW_REMEDY_NONE ? enough : largest;
}

static SpwRemedy *
create_remedy (const SpwGuardContext *self, const SpwSituation *situation, SpwRemedyKind kind)
{
  SpwRemedy *remedy = spw_remedy_new (kind, situation->cause,
                                      spw_guard_context_get_device (self, situation->gpu)->id);

  remedy->is_dry_run = self->policy->is_dry_run;
  remedy->culprit = g_strdup (situation->culprit);
  remedy->grew = situation->grew;
  remedy->figure = situation->figure;
  return remedy;
}

/* @job must be in the sample. Whether a real pause needs a signal is known only afterwards. */
SpwRemedy *
spw_guard_context_create_pause (const SpwGuardContext *self,
                                const SpwSituation *situation,
                                const SpwGuardJob *job)
{
  SpwRemedy *remedy = create_remedy (self, situation, SPW_REMEDY_PAUSE);

  remedy->pid = job->largest->pid;
  remedy->start_ticks = job->largest->start_ticks;
  remedy->label = g_strdup (job->largest->label);
  remedy->size = job->size;
  remedy->serial = job->serial;
  remedy->processes = g_array_ref (job->ids);
  remedy->is_frozen = !remedy->is_dry_run;
  return remedy;
}

/* Every new remedy passes here. Takes @remedy. */
void
spw_guard_context_decide (SpwGuardContext *self, SpwGuardJob *job, SpwRemedy *remedy)
{
  spw_guard_log_add (self->log, job, remedy, self->now_s);
  g_ptr_array_add (self->decision->remedies, remedy);
}

void
spw_guard_context_pause (SpwGuardContext *self, const SpwSituation *situation, SpwGuardJob *job)
{
  spw_guard_context_decide (self, job, spw_guard_context_create_pause (self, situation, job));
}

/* Says that the guard does nothing about @situation. */
void
spw_guard_context_tell (SpwGuardContext *self, const SpwSituation *situation, SpwObstacle obstacle)
{
  SpwRemedy *remedy = create_remedy (self, situation, SPW_REMEDY_NONE);

  remedy->obstacle = obstacle;
  g_ptr_array_add (self->decision->remedies, remedy);
}

/* The same, unless @obstacle has just been told. */
void
spw_guard_context_hold_back (SpwGuardContext *self,
                             const SpwSituation *situation,
                             SpwObstacle obstacle)
{
  if (spw_guard_log_meet (self->log, obstacle, self->now_s))
    spw_guard_context_tell (self, situation, obstacle);
}

/* Returns FALSE if @offer has no kind, or while the guard rests or has given up. Any @obstacle is
 * why the culprit itself is left alone. */
gboolean
spw_guard_context_unload (SpwGuardContext *self,
                          const SpwSituation *situation,
                          SpwOffer offer,
                          SpwObstacle obstacle)
{
  SpwRemedy *remedy;

  if (offer.kind == SPW_REMEDY_NONE || spw_guard_log_get_rest_s (self->log, self->now_s) > 0)
    return FALSE;

  if (spw_guard_log_is_exhausted (self->log, self->now_s))
    {
      spw_guard_context_hold_back (self, situation, SPW_OBSTACLE_GAVE_UP);
      return FALSE;
    }

  remedy = create_remedy (self, situation, SPW_REMEDY_UNLOAD);
  remedy->obstacle = obstacle;
  remedy->pid = offer.process->pid;
  remedy->start_ticks = offer.process->start_ticks;
  remedy->label = g_strdup (offer.model->name);
  remedy->size = spw_size_add (offer.process->vram, offer.process->gtt);
  remedy->server = g_strdup (offer.model->server);
  remedy->model = g_strdup (offer.model->name);
  spw_guard_log_meet (self->log, obstacle, self->now_s);
  spw_guard_context_decide (self, spw_guard_jobs_find (self->jobs, offer.process), remedy);
  return TRUE;
}
