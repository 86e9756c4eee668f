/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-guard-context.h"

#include "snapshot/spw-apps.h"

/* Of what a GPU holds in RAM. */
#define NEGLIGIBLE_PERCENT 10

/* Off for a GPU that cannot be read now. */
SpwGuardMode
spw_guard_context_get_mode (const SpwGuardContext *self)
{
  GHashTable *modes = self->policy->device_modes;

  if (self->device->state != SPW_STATE_ACTIVE)
    return SPW_GUARD_OFF;
  if (modes == NULL)
    return self->policy->mode;

  return MAX (GPOINTER_TO_UINT (g_hash_table_lookup (modes, self->device->id)),
              GPOINTER_TO_UINT (g_hash_table_lookup (modes, "")));
}

/* A desktop sits on gigabytes of GTT. On a discrete GPU that counts only while it spills, or as far
 * as it is the culprit's. */
gint64
spw_guard_context_get_held_in_ram (const SpwGuardContext *self)
{
  const SpwProcessSample *culprit = spw_device_verdict_get_current_culprit (self->verdict)->process;
  gint64 held = MAX (self->device->spilled, 0);

  if (self->device->integrated || self->verdict->spill == SPW_SPILL_SPILLING)
    return MAX (held, self->device->gtt_used);

  return culprit != NULL ? MAX (held, culprit->gtt) : held;
}

/* @name is nullable. */
static gboolean
is_listed (const char *const *names, const char *name)
{
  for (guint i = 0; names != NULL && name != NULL && names[i] != NULL; i++)
    if (g_ascii_strcasecmp (names[i], name) == 0)
      return TRUE;

  return FALSE;
}

/* Ollama's users leave ":latest" out. */
static gboolean
is_model_listed (const char *const *names, const char *name)
{
  g_autofree char *stem = g_str_has_suffix (name, ":latest")
                              ? g_strndup (name, strlen (name) - strlen (":latest"))
                              : NULL;

  return is_listed (names, name) || is_listed (names, stem);
}

/* Whether it is a compositor, Spillway, or listed by any name of its app, its unit or its model. */
gboolean
spw_guard_context_protects (const SpwGuardContext *self, const SpwProcessSample *process)
{
  static const char *const own[] = { "spillway", "spillwayctl", NULL };
  const char *const *names = self->policy->protected_names;

  for (guint i = 0; i < spw_app_count_members (process->app); i++)
    {
      const SpwProcessSample *member = spw_app_get_member (process->app, i);

      if (spw_name_is_compositor (member->name) || is_listed (own, member->name) ||
          is_listed (names, member->name) || is_model_listed (names, member->label) ||
          is_listed (names, member->app_id) || is_listed (names, member->unit) ||
          is_listed (names, member->container) || is_listed (names, member->container_name))
        return TRUE;
    }

  for (guint i = 0; i < self->snapshot->models->len; i++)
    {
      const SpwModelSample *model = g_ptr_array_index (self->snapshot->models, i);

      if (spw_model_sample_is_run_by (model, process) && is_model_listed (names, model->name))
        return TRUE;
    }

  return FALSE;
}

static gboolean
can_signal (const SpwGuardContext *self, const SpwProcessSample *process)
{
  const SpwGuardPolicy *policy = self->policy;

  if (!policy->is_dry_run && (!policy->can_signal || !spw_is_known (process->start_ticks) ||
                              spw_guard_log_has (self->log, process, SPW_REMEDY_NONE)))
    return FALSE;

  return policy->is_root || spw_app_is_within_reach (process, &self->snapshot->host);
}

/* What keeps the guard from signalling @process, which is NULL if it cannot be seen. One without a
 * name could be anything, a compositor too. */
SpwObstacle
spw_guard_context_find_obstacle (const SpwGuardContext *self, const SpwProcessSample *process)
{
  if (process == NULL)
    return SPW_OBSTACLE_UNKNOWN;
  if (spw_guard_context_protects (self, process))
    return SPW_OBSTACLE_PROTECTED;
  if (!can_signal (self, process))
    return SPW_OBSTACLE_OUT_OF_REACH;

  return process->name == NULL && spw_process_sample_is (process, "program") ? SPW_OBSTACLE_UNKNOWN
                                                                             : SPW_OBSTACLE_NONE;
}

static gint64
get_total (const SpwProcessSample *process)
{
  return spw_size_add (process->vram, process->gtt);
}

/* NULL if more is held out of sight. */
static const SpwProcessSample *
find_top_holder (const SpwDeviceSample *device)
{
  const SpwProcessSample *top = NULL;
  gint64 unseen = spw_size_add (device->vram_used, device->gtt_used);

  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      unseen -= MAX (get_total (process), 0);
      if (get_total (process) > (top != NULL ? get_total (top) : 0))
        top = process;
    }

  return top != NULL && get_total (top) >= unseen ? top : NULL;
}

/* Whether all that @culprit holds is too little to matter to a danger. */
static gboolean
is_negligible (const SpwGuardContext *self, const SpwCulprit *culprit)
{
  gint64 size = culprit->process != NULL ? get_total (culprit->process) : culprit->grew;

  return size < spw_guard_context_get_held_in_ram (self) / 100 * NEGLIGIBLE_PERCENT;
}

/* Whether somebody who matters to a danger is growing now. */
gboolean
spw_guard_context_has_recent_culprit (const SpwGuardContext *self)
{
  const SpwCulprit *recent_culprit = &self->verdict->recent_culprit;

  return recent_culprit->grew_lately >= SPW_NOTABLE_GROWTH && !is_negligible (self, recent_culprit);
}

static const SpwProcessSample *
find_stopped (const SpwGuardContext *self)
{
  for (guint i = 0; i < self->device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (self->device->processes, i);

      if (spw_guard_log_has (self->log, process, SPW_REMEDY_PAUSE) ||
          spw_guard_log_has (self->log, process, SPW_REMEDY_END))
        return process;
    }

  return NULL;
}

/* Who must answer for a danger: who is growing now, else one that the guard has already stopped,
 * else the culprit, else the top holder. NULL if the target cannot be seen. */
const SpwProcessSample *
spw_guard_context_find_target (const SpwGuardContext *self)
{
  const SpwCulprit *culprit = &self->verdict->culprit;
  const SpwProcessSample *stopped = find_stopped (self);
  gboolean is_bystander =
      culprit->grew_lately < SPW_NOTABLE_GROWTH && is_negligible (self, culprit) &&
      spw_guard_context_find_obstacle (self, culprit->process) == SPW_OBSTACLE_NONE;

  if (spw_guard_context_has_recent_culprit (self))
    return self->verdict->recent_culprit.process;
  if (stopped != NULL)
    return stopped;

  return culprit->grew > 0 && !is_bystander ? culprit->process : find_top_holder (self->device);
}

/* Ranks the GPUs in the order in which a target is found. Growth counts as far as it can be in
 * RAM.
 */
SpwBlame
spw_guard_context_weigh_blame (const SpwGuardContext *self)
{
  gint64 held = spw_guard_context_get_held_in_ram (self);
  gint64 lately = MIN (self->verdict->recent_culprit.grew_lately, held);
  gint64 grew = MIN (self->verdict->culprit.grew, held);

  if (lately >= SPW_NOTABLE_GROWTH)
    return (SpwBlame){ 3, lately };
  if (held >= SPW_NOTABLE_GROWTH && find_stopped (self) != NULL)
    return (SpwBlame){ 2, held };

  return grew >= SPW_NOTABLE_GROWTH ? (SpwBlame){ 1, grew } : (SpwBlame){ 0, held };
}

/* The smallest idle model of at least @size that may be unloaded. Failing that, and with @or_less,
 * the largest. */
const SpwOffer *
spw_guard_context_find_idle_model (const SpwGuardContext *self, gint64 size, gboolean or_less)
{
  const GArray *models = self->verdict->idle_models;
  const SpwOffer *enough = NULL, *largest = NULL;

  for (guint i = 0; models != NULL && i < models->len; i++)
    {
      const SpwOffer *offer = &g_array_index (models, SpwOffer, i);

      if (offer->size < SPW_NOTABLE_GROWTH || spw_guard_context_protects (self, offer->process) ||
          spw_guard_log_find (self->log, offer->process) != NULL)
        continue;

      if (offer->size >= size && (enough == NULL || offer->size < enough->size))
        enough = offer;
      if (largest == NULL || offer->size > largest->size)
        largest = offer;
    }

  return enough == NULL && or_less ? largest : enough;
}

static gint64
get_figure (const SpwGuardContext *self, SpwCause cause)
{
  if (cause == SPW_CAUSE_DANGER)
    return spw_host_sample_get_room (&self->snapshot->host);

  return cause == SPW_CAUSE_RUNAWAY ? self->verdict->spill_growth
                                    : spw_device_verdict_get_current_culprit (self->verdict)->grew;
}

/* The process of @offer is nullable, and its size is not used. */
SpwRemedy *
spw_guard_context_create_remedy (const SpwGuardContext *self, SpwCause cause, const SpwOffer *offer)
{
  const SpwProcessSample *culprit =
      cause == SPW_CAUSE_DANGER ? spw_guard_context_find_target (self)
                                : spw_device_verdict_get_current_culprit (self->verdict)->process;
  SpwRemedy *remedy = spw_remedy_new (offer->kind, cause, self->device->id);

  remedy->is_dry_run = self->policy->is_dry_run;
  remedy->culprit = culprit != NULL ? g_strdup (culprit->label) : NULL;
  remedy->figure = get_figure (self, cause);
  if (offer->process != NULL)
    {
      remedy->pid = offer->process->pid;
      remedy->start_ticks = offer->process->start_ticks;
      remedy->label = g_strdup (offer->model != NULL ? offer->model->name : offer->process->label);
      remedy->size = get_total (offer->process);
    }
  if (offer->model != NULL)
    {
      remedy->server = g_strdup (offer->model->server);
      remedy->model = g_strdup (offer->model->name);
    }

  return remedy;
}
