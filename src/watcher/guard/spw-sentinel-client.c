/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/guard/spw-sentinel-client.h"

#include <glib/gi18n.h>
#include <math.h>

#include "rules/spw-room.h"
#include "watcher/guard/spw-sentinel.h"

/* A session that thrashes renews no order, and a culprit stays one for this long. */
#define ORDER_VALID_S 60

/* A sentinel that dies as soon as it starts is not started for ever. */
#define MAX_FALSE_STARTS 3

/* A process that the sentinel has been told of. */
typedef struct
{
  SpwRemedy *remedy; /* as it was last ordered */
  gboolean is_paused;
  gboolean is_held; /* the sentinel holds it, or has yet to answer an order to pause */
  gint32 oom_score;
} Target;

struct _SpwSentinelClient
{
  const SpwSentinelClientCallbacks *callbacks;
  gpointer user_data;
  SpwSentinel *sentinel; /* NULL if none can be started */
  guint n_false_starts;
  char *problem;
  GHashTable *targets; /* PID → Target */
  gint64
      armed_pids[2]; /* the target and the one before, whose report may be on its way; 0 for none */
};

static void start_sentinel (SpwSentinelClient *self);

static void
target_free (gpointer target)
{
  spw_remedy_free (((Target *) target)->remedy);
  g_free (target);
}

static Target *
remember (SpwSentinelClient *self, const SpwRemedy *remedy)
{
  Target *target = g_hash_table_lookup (self->targets, GINT_TO_POINTER (remedy->pid));

  if (target == NULL)
    {
      target = g_new0 (Target, 1);
      target->oom_score = SPW_OOM_SCORE_UNCHANGED;
      g_hash_table_insert (self->targets, GINT_TO_POINTER (remedy->pid), target);
    }

  g_clear_pointer (&target->remedy, spw_remedy_free);
  target->remedy = spw_remedy_copy (remedy);
  return target;
}

static void
report_remedy (SpwSentinelClient *self,
               const Target *target,
               SpwRemedyKind kind,
               SpwCause cause,
               const SpwSentinelReport *report)
{
  g_autoptr (SpwRemedy) remedy = spw_remedy_copy (target->remedy);

  remedy->kind = kind;
  remedy->cause = cause;
  remedy->figure = report->room;
  if (kind == SPW_REMEDY_NONE)
    /* Translators: a program's name and a reason */
    remedy->reason = g_strdup_printf (_ ("Could not pause or resume %s: %s."), remedy->label,
                                      g_strerror (report->error));

  self->callbacks->happened (remedy, self->user_data);
}

static void
follow (SpwSentinelClient *self, Target *target, const SpwSentinelReport *report)
{
  gboolean pauses = report->kind == SPW_REPORT_PAUSED || report->kind == SPW_REPORT_DANGER;

  if (report->kind == SPW_REPORT_PAUSED)
    self->callbacks->obeyed (target->remedy, self->user_data);
  else if (report->kind == SPW_REPORT_DANGER)
    report_remedy (self, target, SPW_REMEDY_PAUSE, SPW_CAUSE_DANGER, report);
  else if (report->kind == SPW_REPORT_ENDED)
    report_remedy (self, target, SPW_REMEDY_END, SPW_CAUSE_DANGER, report);
  else if (report->kind == SPW_REPORT_RESUMED && target->is_paused)
    report_remedy (self, target, SPW_REMEDY_RESUME, SPW_CAUSE_USER, report);
  else if (report->kind == SPW_REPORT_RELEASED)
    report_remedy (self, target, SPW_REMEDY_RESUME, SPW_CAUSE_STOPPING, report);
  else if (report->kind == SPW_REPORT_FAILED)
    report_remedy (self, target, SPW_REMEDY_NONE, target->remedy->cause, report);

  target->is_held = pauses || report->kind == SPW_REPORT_MARKED;
  target->is_paused = target->is_held && (pauses || target->is_paused);
  target->oom_score = report->oom_score;
}

static void
hand_over (gpointer pid, gpointer data, gpointer user_data)
{
  SpwSentinelClient *self = user_data;
  const Target *target = data;

  if (target->is_held && self->sentinel != NULL)
    spw_sentinel_send (self->sentinel, &(SpwSentinelOrder){ SPW_ORDER_ADOPT, GPOINTER_TO_INT (pid),
                                                            target->remedy->start_ticks,
                                                            .oom_score = target->oom_score,
                                                            .is_paused = target->is_paused });
  else if (target->is_paused)
    self->callbacks->stranded (target->remedy, self->user_data);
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
  Target *target =
      report != NULL ? g_hash_table_lookup (self->targets, GINT_TO_POINTER (report->pid)) : NULL;

  if (report == NULL)
    {
      g_clear_pointer (&self->sentinel, spw_sentinel_stop);
      start_sentinel (self);
      g_hash_table_foreach (self->targets, hand_over, self);
    }
  else if (report->kind == SPW_REPORT_READY)
    {
      self->n_false_starts = 0;
      if (report->error != 0)
        set_problem (
            self,
            g_strdup_printf (
                /* Translators: %s is the system's reason */
                _ ("The guard’s sentinel cannot lock itself in memory (%s), so it may be too slow in a freeze. Raise the limit that “ulimit -l” shows to 8192."),
                g_strerror (report->error)));
    }
  else if (target != NULL)
    follow (self, target, report);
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
spw_sentinel_client_new (const SpwSentinelClientCallbacks *callbacks, gpointer user_data)
{
  SpwSentinelClient *self = g_new0 (SpwSentinelClient, 1);

  self->callbacks = callbacks;
  self->user_data = user_data;
  self->targets = g_hash_table_new_full (NULL, NULL, NULL, target_free);
  start_sentinel (self);
  return self;
}

/* Resumes all that it has paused, and tells of that. */
void
spw_sentinel_client_free (SpwSentinelClient *self)
{
  g_clear_pointer (&self->sentinel, spw_sentinel_stop);
  g_hash_table_foreach (self->targets, hand_over, self);
  g_hash_table_unref (self->targets);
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

void
spw_sentinel_client_pause (SpwSentinelClient *self, const SpwRemedy *remedy)
{
  g_return_if_fail (spw_sentinel_client_works (self));

  remember (self, remedy)->is_held = TRUE;
  spw_sentinel_send (self->sentinel, &(SpwSentinelOrder){ SPW_ORDER_PAUSE, (gint32) remedy->pid,
                                                          remedy->start_ticks });
}

static gboolean
is_needless (gpointer pid, gpointer target, gpointer data)
{
  const SpwSentinelClient *self = data;

  return !((Target *) target)->is_held && GPOINTER_TO_INT (pid) != self->armed_pids[0] &&
         GPOINTER_TO_INT (pid) != self->armed_pids[1];
}

/* Has @target paused if room runs out on the machine of @snapshot. NULL disarms. */
void
spw_sentinel_client_arm (SpwSentinelClient *self,
                         const SpwRemedy *target,
                         const SpwSnapshot *snapshot,
                         gboolean may_end)
{
  SpwSentinelOrder order = { SPW_ORDER_DISARM };

  if (self->sentinel == NULL || (target == NULL && self->armed_pids[0] == 0))
    return;

  if (target != NULL)
    {
      remember (self, target);
      order = (SpwSentinelOrder){ SPW_ORDER_ARM,
                                  (gint32) target->pid,
                                  target->start_ticks,
                                  spw_room_get_limit (snapshot->host.memory_total),
                                  may_end,
                                  ORDER_VALID_S + (gint32) fmax (snapshot->interval_s, 0) };
    }
  if (order.pid != self->armed_pids[0])
    {
      self->armed_pids[1] = self->armed_pids[0];
      self->armed_pids[0] = order.pid;
      g_hash_table_foreach_remove (self->targets, is_needless, self);
    }

  spw_sentinel_send (self->sentinel, &order);
}
