/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-guard-log.h"

#include "sentinel/spw-orders.h"

/* Servers restart their runners, and the guard must not fight them for ever. */
#define GIVE_UP_FOR_S 600

void
spw_guard_log_clear (SpwGuardLog *self)
{
  g_clear_pointer (&self->done, g_ptr_array_unref);
  *self = (SpwGuardLog){ NULL };
}

static gboolean
has_pid (gconstpointer remedy, gconstpointer pid)
{
  return ((const SpwRemedy *) remedy)->pid == *(const gint64 *) pid;
}

/* @remedy has no kind if it has failed. A pause and the end that follows it count as one. */
void
spw_guard_log_add (SpwGuardLog *self, const SpwRemedy *remedy, double now_s)
{
  gboolean was_paused = FALSE;
  guint index;

  if (self->done == NULL)
    self->done = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_remedy_free);

  if (g_ptr_array_find_with_equal_func (self->done, &remedy->pid, has_pid, &index))
    {
      was_paused = ((SpwRemedy *) self->done->pdata[index])->kind == SPW_REMEDY_PAUSE;
      g_ptr_array_remove_index_fast (self->done, index);
    }
  g_ptr_array_add (self->done, spw_remedy_copy (remedy));

  if (remedy->kind != SPW_REMEDY_NONE && remedy->kind != SPW_REMEDY_RESUME && !was_paused)
    self->times_s[self->n_remedies++ % SPW_MAX_REMEDIES] = now_s;
  if (remedy->kind != SPW_REMEDY_NONE && remedy->kind != SPW_REMEDY_PAUSE)
    self->rest_until_s = now_s + SPW_REST_S;
  if (remedy->kind == SPW_REMEDY_END)
    self->danger_rest_until_s = now_s + SPW_REST_S;
}

void
spw_guard_log_forget_gone (SpwGuardLog *self, const SpwSnapshot *snapshot)
{
  for (guint i = self->done != NULL ? self->done->len : 0; i > 0; i--)
    {
      const SpwRemedy *remedy = g_ptr_array_index (self->done, i - 1);
      const SpwProcessSample *process = spw_snapshot_find_process (snapshot, remedy->pid);

      if (process == NULL || !spw_process_sample_has_start (process, remedy->start_ticks))
        g_ptr_array_remove_index_fast (self->done, i - 1);
    }
}

/* Whether there have been too many remedies for another. */
gboolean
spw_guard_log_is_exhausted (const SpwGuardLog *self, double now_s)
{
  return self->n_remedies >= SPW_MAX_REMEDIES &&
         now_s - self->times_s[self->n_remedies % SPW_MAX_REMEDIES] < GIVE_UP_FOR_S;
}

const SpwRemedy *
spw_guard_log_find (const SpwGuardLog *self, const SpwProcessSample *process)
{
  guint index;

  if (self->done == NULL ||
      !g_ptr_array_find_with_equal_func (self->done, &process->pid, has_pid, &index))
    return NULL;

  return g_ptr_array_index (self->done, index);
}

/* Whether the last remedy for @process was of @kind. With none, whether the last one failed. */
gboolean
spw_guard_log_has (const SpwGuardLog *self, const SpwProcessSample *process, SpwRemedyKind kind)
{
  const SpwRemedy *remedy = spw_guard_log_find (self, process);

  return remedy != NULL && remedy->kind == kind;
}
