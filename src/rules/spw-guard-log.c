/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-guard-log.h"

#include "rules/spw-room.h"

/* Servers restart their runners, and the guard must not fight them for ever. */
#define GIVE_UP_FOR_S 600

typedef struct
{
  SpwRemedy *remedy;
  double time_s;
} Entry;

static void
entry_clear (gpointer entry)
{
  spw_remedy_free (((Entry *) entry)->remedy);
}

void
spw_guard_log_clear (SpwGuardLog *self)
{
  g_clear_pointer (&self->done, g_array_unref);
  *self = (SpwGuardLog){ NULL };
}

static Entry *
find_entry (const SpwGuardLog *self, gint64 pid)
{
  for (guint i = 0; self->done != NULL && i < self->done->len; i++)
    if (g_array_index (self->done, Entry, i).remedy->pid == pid)
      return &g_array_index (self->done, Entry, i);

  return NULL;
}

/* @remedy has no kind if it has failed. A pause and the end that follows it count as one. */
void
spw_guard_log_add (SpwGuardLog *self, const SpwRemedy *remedy, double now_s)
{
  Entry entry = { spw_remedy_copy (remedy), now_s }, *last = find_entry (self, remedy->pid);
  gboolean was_paused = last != NULL && last->remedy->kind == SPW_REMEDY_PAUSE;

  if (self->done == NULL)
    {
      self->done = g_array_new (FALSE, FALSE, sizeof (Entry));
      g_array_set_clear_func (self->done, entry_clear);
    }

  if (last != NULL)
    g_array_remove_index_fast (self->done, last - (Entry *) self->done->data);
  g_array_append_val (self->done, entry);

  if (remedy->kind != SPW_REMEDY_NONE && remedy->kind != SPW_REMEDY_RESUME && !was_paused)
    self->times_s[self->n_remedies++ % SPW_MAX_REMEDIES] = now_s;
  if (remedy->kind != SPW_REMEDY_NONE && remedy->kind != SPW_REMEDY_PAUSE)
    self->rest_until_s = now_s + SPW_REST_S;
  if (remedy->kind == SPW_REMEDY_END)
    self->danger_rest_until_s = now_s + SPW_REST_S;
}

/* Drops the processes that have gone. A server can outlive its model and load another, so all but a
 * pause and an end also expire. */
void
spw_guard_log_forget (SpwGuardLog *self, const SpwSnapshot *snapshot)
{
  for (guint i = self->done != NULL ? self->done->len : 0; i > 0; i--)
    {
      const Entry *entry = &g_array_index (self->done, Entry, i - 1);
      const SpwRemedy *remedy = entry->remedy;
      const SpwProcessSample *process = spw_snapshot_find_process (snapshot, remedy->pid);
      gboolean lasts = remedy->kind == SPW_REMEDY_PAUSE || remedy->kind == SPW_REMEDY_END ||
                       snapshot->boottime_s - entry->time_s < GIVE_UP_FOR_S;

      if (!lasts || process == NULL || !spw_process_sample_has_start (process, remedy->start_ticks))
        g_array_remove_index_fast (self->done, i - 1);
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
  const Entry *entry = find_entry (self, process->pid);

  return entry != NULL ? entry->remedy : NULL;
}

/* Whether the last remedy for @process was of @kind. With none, whether the last one failed. */
gboolean
spw_guard_log_has (const SpwGuardLog *self, const SpwProcessSample *process, SpwRemedyKind kind)
{
  const SpwRemedy *remedy = spw_guard_log_find (self, process);

  return remedy != NULL && remedy->kind == kind;
}
