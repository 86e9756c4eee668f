/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "history/spw-job-phrases.h"

#include <glib/gi18n.h>
#include <signal.h>

#include "base/spw-format.h"
#include "history/spw-history-phrases.h"

/* "train.py", or under a scheduler "train.py (bert-large)". */
char *
spw_name_job (const SpwJobRecord *record)
{
  const char *label = record->label != NULL ? record->label : SPW_DASH;

  return record->workload != NULL ? g_strdup_printf ("%s (%s)", label, record->workload)
                                  : g_strdup (label);
}

/* Whether another user's job has taken its room. Both users are then named. */
static gboolean
was_crowded_by_stranger (const SpwJobRecord *record)
{
  return spw_job_record_is (record, SPW_JOB_ENDED) && record->grower_label != NULL &&
         spw_is_known (MIN (record->uid, record->grower_uid)) && record->uid != record->grower_uid;
}

static char *
add_owner (const char *name, const char *user, const SpwJobRecord *record)
{
  if (user == NULL || !was_crowded_by_stranger (record))
    return g_strdup (name);

  return g_strdup_printf ("%s (%s)", name, user);
}

/* "1", or "137 (Killed)" for what a shell makes of a signal. */
static char *
format_status (gint64 status)
{
  if (status > SPW_SIGNAL_STATUS && status <= SPW_SIGNAL_STATUS + SIGSYS)
    return g_strdup_printf ("%d (%s)", (int) status,
                            g_strsignal ((int) status - SPW_SIGNAL_STATUS));

  return g_strdup_printf ("%d", (int) status);
}

/* "train.py failed at 03:12 with status 1", without a full stop. */
char *
spw_describe_job_state (const SpwJobRecord *record)
{
  gboolean runs = spw_job_record_is (record, SPW_JOB_RUNNING);
  g_autofree char *bare_name = spw_name_job (record);
  g_autofree char *name = add_owner (bare_name, record->user, record);
  g_autofree char *status = format_status (record->exit_status);
  g_autofree char *moment =
      spw_format_moment (runs ? record->begin_ms : record->end_ms, SPW_DAY_MS);
  g_autofree char *idle = spw_format_duration (record->idle_ms / 1000);

  if (runs && record->idle_ms >= SPW_MINUTE_MS)
    /* Translators: a job's name and a duration */
    return g_strdup_printf (_ ("%s has been idle for %s"), name, idle);
  if (runs)
    /* Translators: a job's name and a time */
    return g_strdup_printf (_ ("%s has been running since %s"), name, moment);
  if (spw_job_record_has_failed (record))
    /* Translators: a job's name, a time and an exit status */
    return g_strdup_printf (_ ("%s failed at %s with status %s"), name, moment, status);
  if (spw_job_record_was_stopped (record))
    /* Translators: a job's name and a time; somebody has interrupted or ended it */
    return g_strdup_printf (_ ("%s was stopped at %s"), name, moment);
  if (record->exit_status == 0)
    /* Translators: a job's name and a time */
    return g_strdup_printf (_ ("%s finished at %s"), name, moment);

  /* Translators: a job's name and a time; whether it failed is not known */
  return g_strdup_printf (_ ("%s ended at %s"), name, moment);
}

static char *
describe_grower (const SpwJobRecord *record)
{
  g_autofree char *grew = spw_format_size (record->grew);
  g_autofree char *name = add_owner (record->grower_label, record->grower_user, record);

  /* Translators: another job's name and a size; “it” is the job that has ended */
  return g_strdup_printf (_ ("%s had taken %s since it began."), name, grew);
}

/* "It held 11.0 GiB, and 3.7 GiB were free. explore.ipynb had taken 6.0 GiB since it began." */
char *
spw_describe_job_memory (const SpwJobRecord *record)
{
  g_autofree char *held = spw_format_size (record->held), *free = spw_format_size (record->free);
  g_autofree char *grower = record->grower_label != NULL ? describe_grower (record) : NULL;
  g_autofree char *figures = NULL;

  if (spw_job_record_is (record, SPW_JOB_RUNNING))
    /* Translators: a size and a user's name */
    return g_strdup_printf (_ ("It holds %s, and belongs to %s."), held,
                            record->user != NULL ? record->user : SPW_DASH);

  /* Translators: two sizes */
  figures = g_strdup_printf (_ ("It held %s, and %s were free."), held, free);
  return g_strjoin (" ", figures, grower, NULL);
}

/* What tells an ended job from others of its name. */
char *
spw_describe_job_origin (const SpwJobRecord *record)
{
  g_autofree char *moment = spw_format_moment (record->begin_ms, SPW_DAY_MS);

  /* Translators: a job's process ID, a user's name and a time */
  return g_strdup_printf (_ ("It was PID %d of %s, from %s."), (int) record->pid,
                          record->user != NULL ? record->user : SPW_DASH, moment);
}

char *
spw_describe_job (const SpwJobRecord *record)
{
  g_autofree char *state = spw_describe_job_state (record);
  g_autofree char *memory = spw_describe_job_memory (record);

  return g_strdup_printf (_ ("%s. %s"), state, memory);
}

char *
spw_describe_dropped_jobs (const SpwDroppedJobs *dropped)
{
  g_autofree char *moment = spw_format_moment (dropped->until_ms, SPW_DAY_MS);

  return g_strdup_printf (
      /* Translators: a large number, and a time */
      _ ("The history was full, so it has dropped %u jobs, short ones first. The last of them ended at %s."),
      (guint) dropped->count, moment);
}
