/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-job-record.h"

#include <signal.h>

#define JOB(member, type) SPW_FIELD (SpwJobRecord, member, type)

const SpwField spw_job_record_fields[] = {
  JOB (job, COUNT),         JOB (begin_ms, COUNT),
  JOB (end_ms, COUNT),      JOB (state, TEXT),
  JOB (gpus, WORDS),        JOB (pid, COUNT),
  JOB (start_ticks, COUNT), JOB (uid, COUNT),
  JOB (user, TEXT),         JOB (label, TEXT),
  JOB (workload, TEXT),     JOB (peak, COUNT),
  JOB (held, COUNT),        JOB (free, COUNT),
  JOB (gpu_ms, COUNT),      JOB (busy_ms, COUNT),
  JOB (idle_ms, COUNT),     JOB (was_told_idle, COUNT),
  JOB (exit_status, COUNT), JOB (grower_label, TEXT),
  JOB (grower_user, TEXT),  JOB (grower_uid, COUNT),
  JOB (grower_pid, COUNT),  JOB (grew, COUNT),
  JOB (baseline, TEXT),     { NULL },
};

SpwJobRecord *
spw_job_record_new (void)
{
  SpwJobRecord *self = g_atomic_rc_box_new0 (SpwJobRecord);

  spw_fields_init (spw_job_record_fields, self);
  self->place = SPW_UNKNOWN;
  return self;
}

SpwJobRecord *
spw_job_record_ref (SpwJobRecord *self)
{
  return g_atomic_rc_box_acquire (self);
}

SpwJobRecord *
spw_job_record_copy (const SpwJobRecord *self)
{
  SpwJobRecord *copy = spw_job_record_new ();

  spw_fields_merge (spw_job_record_fields, copy, self);
  return copy;
}

static void
job_record_clear (gpointer self)
{
  spw_fields_clear (spw_job_record_fields, self);
}

void
spw_job_record_unref (SpwJobRecord *self)
{
  g_atomic_rc_box_release_full (self, job_record_clear);
}

/* An empty array of SpwJobRecord. */
GPtrArray *
spw_job_records_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) spw_job_record_unref);
}

void
spw_job_record_end (SpwJobRecord *self)
{
  g_free (self->state);
  self->state = g_strdup (SPW_JOB_ENDED);
  g_clear_pointer (&self->baseline, g_free);
}

gboolean
spw_job_record_is (const SpwJobRecord *self, const char *state)
{
  return g_strcmp0 (self->state, state) == 0;
}

/* The signals that somebody sends on purpose are none. */
gboolean
spw_status_is_failure (gint64 status)
{
  gint64 number = status - SPW_SIGNAL_STATUS;

  return status > 0 && number != SIGINT && number != SIGTERM && number != SIGHUP;
}

gboolean
spw_job_record_has_failed (const SpwJobRecord *self)
{
  return spw_status_is_failure (self->exit_status);
}

gboolean
spw_job_record_was_stopped (const SpwJobRecord *self)
{
  return self->exit_status > 0 && !spw_status_is_failure (self->exit_status);
}

/* @text is nullable. */
static gboolean
has_part (const char *text, const char *part)
{
  g_autofree char *folded_text = g_utf8_casefold (text != NULL ? text : "", -1);
  g_autofree char *folded_part = g_utf8_casefold (part, -1);

  return strstr (folded_text, folded_part) != NULL;
}

/* The query's limit is left to the caller. */
gboolean
spw_job_record_matches (const SpwJobRecord *self, const SpwJobQuery *query)
{
  gboolean is_on_gpu =
      query->gpu_id == NULL ||
      (self->gpus != NULL && g_strv_contains ((const char *const *) self->gpus, query->gpu_id));

  return self->end_ms >= query->from_ms && self->begin_ms <= query->to_ms && is_on_gpu &&
         (query->search == NULL || has_part (self->label, query->search) ||
          has_part (self->workload, query->search));
}
