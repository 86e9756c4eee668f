/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-job-export.h"

#include "base/json/spw-json-put.h"
#include "base/spw-csv.h"
#include "history/spw-bucket.h"

static char *
format_time (gint64 time_ms)
{
  g_autoptr (GDateTime) time = spw_is_known (time_ms) ? spw_time_from_ms (time_ms) : NULL;

  return time != NULL ? spw_json_format_time (time) : NULL;
}

/* @value if the job is in @state, and else unknown. */
static gint64
get_in_state (const SpwJobRecord *self, const char *state, gint64 value)
{
  return spw_job_record_is (self, state) ? value : SPW_UNKNOWN;
}

static gint64
get_held (const SpwJobRecord *self)
{
  return spw_job_record_is (self, SPW_JOB_WAITING) ? SPW_UNKNOWN : self->held;
}

static void
put_grower (const SpwJobRecord *self, GString *out)
{
  if (self->grower_label == NULL)
    {
      spw_json_put_text (out, "grower", NULL);
      return;
    }

  spw_json_open (out, "grower", '{');
  spw_json_put_text (out, "label", self->grower_label);
  spw_json_put_text (out, "user", self->grower_user);
  spw_json_put_count (out, "pid", self->grower_pid);
  spw_json_put_count (out, "grew", self->grew);
  g_string_append_c (out, '}');
}

/* Adds them to the object that @out is in. */
void
spw_job_record_put_members (const SpwJobRecord *self, GString *out)
{
  g_autofree char *begin = format_time (self->begin_ms);
  g_autofree char *end = format_time (get_in_state (self, SPW_JOB_ENDED, self->end_ms));

  spw_json_put_text (out, "label", self->label);
  spw_json_put_text (out, "workload", self->workload);
  spw_json_put_text (out, "user", self->user);
  spw_json_put_count (out, "pid", self->pid);
  spw_json_put_words (out, "gpus", self->gpus);
  spw_json_put_text (out, "state", self->state);
  spw_json_put_text (out, "begin", begin);
  spw_json_put_text (out, "end", end);
  spw_json_put_count (out, "peak", self->peak);
  spw_json_put_count (out, "held", get_held (self));
  spw_json_put_count (out, "gpu_s", spw_ms_to_s (self->gpu_ms));
  spw_json_put_count (out, "busy_s", spw_ms_to_s (self->busy_ms));
  spw_json_put_count (out, "idle_s", spw_ms_to_s (self->idle_ms));
  spw_json_put_count (out, "exit_status", self->exit_status);
  spw_json_put_count (out, "free_at_end", get_in_state (self, SPW_JOB_ENDED, self->free));
  put_grower (self, out);
  spw_json_put_count (out, "place", self->place);
  spw_json_put_count (out, "need", get_in_state (self, SPW_JOB_WAITING, self->held));
}

void
spw_job_record_write_csv (const SpwJobRecord *self, GString *out)
{
  g_autofree char *gpus = self->gpus != NULL ? g_strjoinv (" ", self->gpus) : NULL;
  g_autofree char *begin = format_time (self->begin_ms);
  g_autofree char *end = format_time (get_in_state (self, SPW_JOB_ENDED, self->end_ms));

  g_string_append (out, self->state);
  spw_csv_put_text (out, self->label);
  spw_csv_put_text (out, self->workload);
  spw_csv_put_text (out, self->user);
  spw_csv_put_count (out, self->pid);
  spw_csv_put_text (out, gpus);
  spw_csv_put_text (out, begin);
  spw_csv_put_text (out, end);
  spw_csv_put_count (out, self->peak);
  spw_csv_put_count (out, get_held (self));
  spw_csv_put_count (out, spw_ms_to_s (self->gpu_ms));
  spw_csv_put_count (out, spw_ms_to_s (self->busy_ms));
  spw_csv_put_count (out, spw_ms_to_s (self->idle_ms));
  spw_csv_put_count (out, self->exit_status);
  spw_csv_put_count (out, get_in_state (self, SPW_JOB_ENDED, self->free));
  spw_csv_put_text (out, self->grower_label);
  spw_csv_put_text (out, self->grower_user);
  spw_csv_put_count (out, self->grower_pid);
  spw_csv_put_count (out, self->grew);
  spw_csv_put_count (out, self->place);
  spw_csv_put_count (out, get_in_state (self, SPW_JOB_WAITING, self->held));
  g_string_append (out, "\r\n");
}

void
spw_user_total_write_csv (const SpwUserTotal *self, GString *out)
{
  gsize start = out->len;

  spw_csv_put_text (out, self->user);
  spw_csv_put_count (out, self->jobs);
  spw_csv_put_count (out, self->gpu_s);
  spw_csv_put_count (out, self->busy_s);
  spw_csv_put_count (out, self->peak);
  g_string_append (g_string_erase (out, (gssize) start, 1), "\r\n");
}
