/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "history/spw-job-phrases.h"

#include <glib/gi18n.h>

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

/* "train.py failed at 03:12 with status 1", without a full stop. */
char *
spw_describe_job_state (const SpwJobRecord *record)
{
  gboolean runs = spw_job_record_is (record, SPW_JOB_RUNNING);
  g_autofree char *name = spw_name_job (record);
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
    return g_strdup_printf (_ ("%s failed at %s with status %d"), name, moment,
                            (int) record->exit_status);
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

  if (spw_is_known (MIN (record->uid, record->grower_uid)) && record->uid != record->grower_uid)
    /* Translators: another job's name and a size; “it” is the job that has ended */
    return g_strdup_printf (_ ("%s (another user’s) had taken %s since it began."),
                            record->grower_label, grew);

  /* Translators: another job's name and a size; “it” is the job that has ended */
  return g_strdup_printf (_ ("%s had taken %s since it began."), record->grower_label, grew);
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
