/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-guard-log.h"

/* An obstacle is told again only after it has been out of the way for this long. */
#define RETELL_AFTER_S 60

static void
entry_clear (gpointer entry)
{
  spw_remedy_free (((SpwGuardEntry *) entry)->remedy);
}

void
spw_guard_log_clear (SpwGuardLog *self)
{
  g_clear_pointer (&self->entries, g_array_unref);
  *self = (SpwGuardLog){ NULL };
}

static void
add_entry (SpwGuardLog *self, const SpwGuardJob *job, const SpwRemedy *remedy, double now_s)
{
  SpwGuardEntry entry = { spw_remedy_copy (remedy), now_s, job->id, job->uid, job->shell };

  if (self->entries == NULL)
    {
      self->entries = g_array_new (FALSE, FALSE, sizeof (SpwGuardEntry));
      g_array_set_clear_func (self->entries, entry_clear);
    }

  g_array_append_val (self->entries, entry);
}

/* A shell takes a stop for the end of its command, and starts the next. After a pause for a claim,
 * that one is judged by the claim too. */
static gboolean
moves_shell_on (const SpwGuardJob *job, const SpwRemedy *remedy)
{
  return remedy->kind == SPW_REMEDY_PAUSE && !remedy->is_frozen && spw_is_known (job->shell) &&
         remedy->cause != SPW_CAUSE_CLAIM && remedy->cause != SPW_CAUSE_CRASH;
}

static void
change_job (SpwGuardJob *job, const SpwRemedy *remedy, double now_s)
{
  if (remedy->kind == SPW_REMEDY_PAUSE && spw_guard_job_is (job, SPW_REMEDY_PAUSE))
    return;

  job->n_danger_pauses += remedy->kind == SPW_REMEDY_PAUSE && remedy->cause == SPW_CAUSE_DANGER;
  job->size_when_resumed = remedy->cause == SPW_CAUSE_USER ? job->size : SPW_UNKNOWN;
  job->size_when_short = SPW_UNKNOWN;
  job->recovery = (SpwStreak){ FALSE };
  if (remedy->kind != SPW_REMEDY_PAUSE)
    job->target = (SpwTarget){ 0 };
  else if (!job->target.is_paused)
    job->target = (SpwTarget){ .is_paused = TRUE, .paused_s = now_s };

  g_clear_pointer (&job->last, spw_remedy_free);
  job->last = spw_remedy_copy (remedy);
  job->last_s = now_s;
}

/* @remedy has no kind if it has failed. Only unloading and ending lose anything, so only they
 * count towards giving up. */
void
spw_guard_log_add (SpwGuardLog *self, SpwGuardJob *job, const SpwRemedy *remedy, double now_s)
{
  gboolean counts = remedy->kind == SPW_REMEDY_UNLOAD || remedy->kind == SPW_REMEDY_END;

  if (counts || moves_shell_on (job, remedy))
    add_entry (self, job, remedy, now_s);
  if (counts)
    self->times_s[self->n_remedies++ % SPW_MAX_REMEDIES] = now_s;
  if (remedy->kind == SPW_REMEDY_END)
    self->ended_s = now_s;

  if (remedy->kind == SPW_REMEDY_UNLOAD)
    self->unloaded_s = now_s;
  else
    change_job (job, remedy, now_s);
}

void
spw_guard_log_forget (SpwGuardLog *self, double now_s)
{
  while (self->entries != NULL && self->entries->len > 0 &&
         now_s - g_array_index (self->entries, SpwGuardEntry, 0).time_s >= SPW_REMEMBER_S)
    g_array_remove_index (self->entries, 0);
}

/* How long it will be until the next unload or end; 0 if that may be now. */
double
spw_guard_log_get_rest_s (const SpwGuardLog *self, double now_s)
{
  double last_s = MAX (self->unloaded_s, self->ended_s);

  return self->n_remedies > 0 ? MAX (last_s + SPW_REST_S - now_s, 0) : 0;
}

/* Whether there have been too many unloads and ends for another. */
gboolean
spw_guard_log_is_exhausted (const SpwGuardLog *self, double now_s)
{
  return self->n_remedies >= SPW_MAX_REMEDIES &&
         now_s - self->times_s[self->n_remedies % SPW_MAX_REMEDIES] < SPW_REMEMBER_S;
}

/* Whether the model that @process runs has been asked to go. */
gboolean
spw_guard_log_has_unloaded (const SpwGuardLog *self, const SpwProcessSample *process)
{
  for (guint i = 0; self->entries != NULL && i < self->entries->len; i++)
    {
      const SpwRemedy *remedy = g_array_index (self->entries, SpwGuardEntry, i).remedy;

      if (remedy->kind == SPW_REMEDY_UNLOAD && remedy->pid == process->pid &&
          spw_process_sample_has_start (process, remedy->start_ticks))
        return TRUE;
    }

  return FALSE;
}

/* Notes that @obstacle is in the way, and returns whether that is news. */
gboolean
spw_guard_log_meet (SpwGuardLog *self, SpwObstacle obstacle, double now_s)
{
  gboolean is_news = self->met_s[obstacle] == 0 || now_s - self->met_s[obstacle] > RETELL_AFTER_S;

  self->met_s[obstacle] = now_s;
  return is_news;
}
