/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/guard/spw-sentinel-client.h"

#include <glib/gi18n.h>
#include <math.h>

#include "watcher/guard/spw-sentinel.h"

/* A session that thrashes renews no order, and a culprit stays one for this long. */
#define ORDER_VALID_S 60

/* A sentinel that dies as soon as it starts is not started for ever. */
#define MAX_FALSE_STARTS 3

/* A job that the sentinel has been told of. */
typedef struct
{
  SpwRemedy *remedy;   /* as it was last ordered, or as it was paused */
  gint32 serial;       /* by which this sentinel knows it */
  gboolean is_ordered; /* to pause, and the answer has yet to come */
  gboolean is_paused;
  gboolean is_frozen;
  gboolean is_orphan; /* its sentinel has died, and no other has adopted it yet */
  guint armed_round;
} Job;

struct _SpwSentinelClient
{
  const SpwSentinelClientCallbacks *callbacks;
  gpointer user_data;
  gboolean may_freeze;
  SpwSentinel *sentinel; /* NULL if none can be started */
  guint n_false_starts;
  char *problem;
  GPtrArray *jobs;
  guint round; /* counts the lists of targets */
  gboolean is_armed;
};

static void start_sentinel (SpwSentinelClient *self);

static void
job_free (gpointer job)
{
  spw_remedy_free (((Job *) job)->remedy);
  g_free (job);
}

/* Once a job is paused, what is told of it goes on naming the same process. */
static Job *
remember (SpwSentinelClient *self, const SpwRemedy *remedy)
{
  Job *job = NULL;

  for (guint i = 0; i < self->jobs->len; i++)
    if (((Job *) self->jobs->pdata[i])->remedy->serial == remedy->serial)
      job = self->jobs->pdata[i];

  if (job == NULL)
    {
      job = g_new0 (Job, 1);
      job->serial = remedy->serial;
      g_ptr_array_add (self->jobs, job);
    }

  if (!job->is_paused && !job->is_ordered)
    {
      g_clear_pointer (&job->remedy, spw_remedy_free);
      job->remedy = spw_remedy_copy (remedy);
    }
  else if (remedy->processes != NULL)
    {
      g_clear_pointer (&job->remedy->processes, g_array_unref);
      job->remedy->processes = g_array_ref (remedy->processes);
    }

  return job;
}

static Job *
find_reported (SpwSentinelClient *self, gint32 serial)
{
  for (guint i = 0; i < self->jobs->len; i++)
    if (((Job *) self->jobs->pdata[i])->serial == serial)
      return self->jobs->pdata[i];

  return NULL;
}

static void
report_remedy (SpwSentinelClient *self,
               const Job *job,
               SpwRemedyKind kind,
               SpwCause cause,
               const SpwSentinelReport *report)
{
  g_autoptr (SpwRemedy) remedy = spw_remedy_copy (job->remedy);

  remedy->kind = kind;
  remedy->cause = cause;
  remedy->is_frozen = report->is_frozen;
  if (report->kind != SPW_REPORT_PAUSED)
    remedy->figure = report->room;
  if (report->kind == SPW_REPORT_FAILED)
    /* Translators: a program's name and a reason */
    remedy->reason = g_strdup_printf (_ ("Could not pause or resume %s: %s."), remedy->label,
                                      g_strerror (report->error));

  if (report->kind == SPW_REPORT_TAKEN_OVER)
    self->callbacks->noted (remedy, self->user_data);
  else
    self->callbacks->happened (remedy, self->user_data);
}

static void
follow (SpwSentinelClient *self, Job *job, const SpwSentinelReport *report)
{
  Job before = *job;

  job->is_ordered = FALSE;
  job->is_paused = report->kind == SPW_REPORT_PAUSED || report->kind == SPW_REPORT_DANGER;
  job->is_frozen = report->is_frozen;

  if (report->kind == SPW_REPORT_PAUSED && !before.is_paused)
    report_remedy (self, job, SPW_REMEDY_PAUSE, job->remedy->cause, report);
  else if (report->kind == SPW_REPORT_DANGER)
    report_remedy (self, job, SPW_REMEDY_PAUSE, SPW_CAUSE_DANGER, report);
  else if (report->kind == SPW_REPORT_ENDED)
    report_remedy (self, job, SPW_REMEDY_END, SPW_CAUSE_DANGER, report);
  else if (report->kind == SPW_REPORT_ENDED_THRASHING)
    report_remedy (self, job, SPW_REMEDY_END, SPW_CAUSE_THRASHING, report);
  else if ((report->kind == SPW_REPORT_RESUMED || report->kind == SPW_REPORT_TAKEN_OVER) &&
           before.is_paused)
    report_remedy (self, job, SPW_REMEDY_RESUME, SPW_CAUSE_USER, report);
  else if (report->kind == SPW_REPORT_RELEASED && before.is_paused)
    report_remedy (self, job, SPW_REMEDY_RESUME, SPW_CAUSE_STOPPING, report);
  else if (report->kind == SPW_REPORT_GONE && before.is_paused && !before.is_frozen)
    report_remedy (self, job, SPW_REMEDY_NONE, SPW_CAUSE_EXIT, report);
  else if (report->kind == SPW_REPORT_FAILED)
    report_remedy (self, job, SPW_REMEDY_NONE, job->remedy->cause, report);
}

static gboolean
has_pid (const SpwRemedy *remedy, gint64 pid)
{
  for (guint i = 0; remedy->processes != NULL && i < remedy->processes->len; i++)
    if (g_array_index (remedy->processes, SpwProcessId, i).pid == pid)
      return TRUE;

  return FALSE;
}

/* It is either one of ours, from a sentinel that was killed, or an earlier guard's. */
static void
take_adopted (SpwSentinelClient *self, const SpwSentinelReport *report)
{
  g_autoptr (SpwRemedy) remedy = spw_remedy_new (SPW_REMEDY_PAUSE, SPW_CAUSE_CRASH, "");

  for (guint i = 0; i < self->jobs->len; i++)
    {
      Job *job = g_ptr_array_index (self->jobs, i);

      if (job->is_orphan && has_pid (job->remedy, -report->serial))
        {
          job->is_orphan = FALSE;
          job->serial = report->serial;
          return;
        }
    }

  remedy->serial = report->serial;
  remedy->pid = -report->serial;
  remedy->label = g_strdup_printf ("PID %" G_GINT64_FORMAT, remedy->pid);
  remedy->figure = report->room;
  self->callbacks->noted (remedy, self->user_data);
}

static void
strand_orphans (SpwSentinelClient *self)
{
  for (guint i = self->jobs->len; i > 0; i--)
    {
      Job *job = g_ptr_array_index (self->jobs, i - 1);

      if (!job->is_orphan)
        continue;

      self->callbacks->stranded (job->remedy, self->user_data);
      g_ptr_array_remove_index (self->jobs, i - 1);
    }
}

static void
stop_sentinel (SpwSentinelClient *self)
{
  g_clear_pointer (&self->sentinel, spw_sentinel_stop);
  for (guint i = 0; i < self->jobs->len; i++)
    {
      Job *job = g_ptr_array_index (self->jobs, i);

      job->is_orphan = job->is_paused || job->is_ordered;
    }
}

/* Takes @problem, which is nullable. */
static void
set_problem (SpwSentinelClient *self, char *problem)
{
  g_free (self->problem);
  self->problem = problem;
}

static void
report_cb (const SpwSentinelReport *report, gpointer user_data)
{
  SpwSentinelClient *self = user_data;
  Job *job = report != NULL ? find_reported (self, report->serial) : NULL;

  if (report == NULL)
    {
      stop_sentinel (self);
      start_sentinel (self);
      if (self->sentinel == NULL)
        strand_orphans (self);
    }
  else if (report->kind == SPW_REPORT_ADOPTED)
    take_adopted (self, report);
  else if (report->kind == SPW_REPORT_READY)
    {
      self->n_false_starts = 0;
      strand_orphans (self);
      if (report->error != 0)
        set_problem (
            self,
            g_strdup_printf (
                /* Translators: %s is the system's reason */
                _ ("The guard’s sentinel cannot lock itself in memory (%s), so it may be too slow in a freeze. Raise the limit that “ulimit -l” shows to 8192."),
                g_strerror (report->error)));
    }
  else if (job != NULL)
    follow (self, job, report);
}

static void
start_sentinel (SpwSentinelClient *self)
{
  g_autoptr (GError) error = NULL;

  if (self->n_false_starts++ < MAX_FALSE_STARTS)
    self->sentinel = spw_sentinel_start (report_cb, self, &error);

  set_problem (self, NULL);
  if (self->sentinel == NULL)
    set_problem (
        self,
        g_strdup_printf (
            /* Translators: %s is the reason */
            _ ("The guard can only unload models, since its sentinel does not start (%s). Start Spillway again, or install it again."),
            error != NULL ? error->message : _ ("it exits at once")));
}

/* @callbacks must outlive it. */
SpwSentinelClient *
spw_sentinel_client_new (const SpwSentinelClientCallbacks *callbacks,
                         gboolean may_freeze,
                         gpointer user_data)
{
  SpwSentinelClient *self = g_new0 (SpwSentinelClient, 1);

  self->callbacks = callbacks;
  self->user_data = user_data;
  self->may_freeze = may_freeze;
  self->jobs = g_ptr_array_new_with_free_func (job_free);
  start_sentinel (self);
  return self;
}

/* Resumes all that it has paused, and tells of that. */
void
spw_sentinel_client_free (SpwSentinelClient *self)
{
  stop_sentinel (self);
  strand_orphans (self);
  g_ptr_array_unref (self->jobs);
  g_free (self->problem);
  g_free (self);
}

gboolean
spw_sentinel_client_works (SpwSentinelClient *self)
{
  return self->sentinel != NULL;
}

/* A sentence on what it cannot do, or NULL. */
const char *
spw_sentinel_client_get_problem (SpwSentinelClient *self)
{
  return self->problem;
}

/* Takes in what the sentinel has done so far, which a sample must not be judged without. */
void
spw_sentinel_client_drain (SpwSentinelClient *self)
{
  if (self->sentinel != NULL)
    spw_sentinel_drain (self->sentinel);
}

/* Returns the job, or NULL if it is between two sentinels. */
static Job *
send_order (SpwSentinelClient *self, SpwOrderKind kind, const SpwRemedy *remedy, SpwPermit permit)
{
  Job *job = remember (self, remedy);

  if (job->is_orphan || self->sentinel == NULL)
    return NULL;

  spw_sentinel_send (
      self->sentinel,
      (SpwSentinelOrder){
          .kind = kind, .serial = job->serial, .may_freeze = self->may_freeze, .permit = permit },
      kind != SPW_ORDER_RESUME ? remedy->processes : NULL);
  return job;
}

/* For a job that is paused, this takes in its new processes, and is not told again. */
void
spw_sentinel_client_pause (SpwSentinelClient *self, const SpwRemedy *remedy)
{
  Job *job = send_order (self, SPW_ORDER_PAUSE, remedy, (SpwPermit){ 0 });

  if (job != NULL)
    job->is_ordered = TRUE;
}

void
spw_sentinel_client_resume (SpwSentinelClient *self, const SpwRemedy *remedy)
{
  Job *job = send_order (self, SPW_ORDER_RESUME, remedy, (SpwPermit){ 0 });

  if (job != NULL)
    job->is_paused = job->is_ordered = FALSE;
}

/* A report on a target of the list before may still be on its way. */
static void
forget_old_targets (SpwSentinelClient *self)
{
  for (guint i = self->jobs->len; i > 0; i--)
    {
      const Job *job = g_ptr_array_index (self->jobs, i - 1);

      if (!job->is_paused && !job->is_ordered && self->round - job->armed_round > 1)
        g_ptr_array_remove_index (self->jobs, i - 1);
    }
}

/* Has the targets of @decision paused if room runs out on the machine of @snapshot. */
void
spw_sentinel_client_arm (SpwSentinelClient *self,
                         const SpwGuardDecision *decision,
                         const SpwSnapshot *snapshot)
{
  self->round++;
  for (guint i = 0; i < decision->targets->len; i++)
    {
      const SpwGuardTarget *target = &g_array_index (decision->targets, SpwGuardTarget, i);
      Job *job = send_order (self, SPW_ORDER_TARGET, target->pause, target->permit);

      if (job != NULL)
        job->armed_round = self->round;
    }
  forget_old_targets (self);

  if (self->sentinel != NULL && (self->is_armed || decision->targets->len > 0))
    spw_sentinel_send (
        self->sentinel,
        (SpwSentinelOrder){ .kind = SPW_ORDER_ARM,
                            .ram = snapshot->host.memory_total,
                            .valid_s = ORDER_VALID_S + fmax (snapshot->interval_s, 0),
                            .rest_s = decision->rest_s },
        NULL);
  self->is_armed = decision->targets->len > 0;
}

void
spw_sentinel_client_disarm (SpwSentinelClient *self)
{
  if (self->sentinel != NULL)
    spw_sentinel_send (self->sentinel, (SpwSentinelOrder){ .kind = SPW_ORDER_ARM }, NULL);
  self->is_armed = FALSE;
}
