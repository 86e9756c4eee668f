/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "cli/run/spw-post-mortem.h"

#include "history/spw-job-phrases.h"
#include "probe/processes/spw-exit-watch.h"
#include "queue/spw-child.h"

static void
news_cb (gpointer user_data, SpwJobRecord *record, SpwJobNews news)
{
  SpwPostMortem *self = user_data;

  if (news != SPW_JOB_BEGAN || !spw_child_includes (self->procfs, record->pid))
    return;

  g_clear_pointer (&self->record, spw_job_record_unref);
  self->record = spw_job_record_ref (record);
}

/* @procfs must outlive it. */
void
spw_post_mortem_init (SpwPostMortem *self, const SpwProcfs *procfs)
{
  *self = (SpwPostMortem){ procfs, spw_job_tracker_new (news_cb, self) };
}

void
spw_post_mortem_clear (SpwPostMortem *self)
{
  spw_job_tracker_free (self->tracker);
  g_clear_pointer (&self->record, spw_job_record_unref);
}

void
spw_post_mortem_update (SpwPostMortem *self, const SpwSnapshot *snapshot)
{
  spw_job_tracker_update (self->tracker, snapshot);
}

/* Gives the job the command's @status, and leaves that for the watcher, unless its process has
 * ended before the command with a status of its own. */
void
spw_post_mortem_finish (SpwPostMortem *self, int status)
{
  if (self->record == NULL || spw_is_known (self->record->exit_status))
    return;

  spw_job_record_end (self->record);
  self->record->exit_status = status;
  spw_leave_exit_status (self->record->job, status);
}

void
spw_post_mortem_report (const SpwPostMortem *self, SpwCli *cli)
{
  g_autofree char *sentence = NULL;

  if (self->record == NULL || !spw_job_record_has_failed (self->record))
    return;

  sentence = spw_describe_job (self->record);
  spw_cli_warn (cli, "%s", sentence);
}
