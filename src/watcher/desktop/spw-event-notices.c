/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/desktop/spw-event-notices.h"

#include <glib/gi18n.h>

#include "history/spw-job-phrases.h"
#include "snapshot/wording/spw-notice-phrases.h"
#include "snapshot/wording/spw-phrases.h"
#include "snapshot/wording/spw-remedy-phrases.h"
#include "watcher/desktop/spw-notifications.h"
#include "watcher/desktop/spw-offer-action.h"
#include "watcher/spw-event.h"

struct _SpwEventNotices
{
  SpwSession *session;
  GHashTable *offloads; /* the ids of the notifications that are up */
  GHashTable *pauses;   /* likewise, each → its process's PID */
  char *guard_problem;  /* as it was last told; nullable */
};

static char *
format_id (SpwEventNotices *self, const char *topic, const char *subject)
{
  return g_strjoin ("/", spw_source_get_key (spw_session_get_source (self->session)), topic,
                    subject, NULL);
}

/* A click runs @action on the event's GPU. */
static SpwNotification *
create_notification (SpwEventNotices *self,
                     const SpwEvent *event,
                     const char *action,
                     const char *headline,
                     const char *body)
{
  SpwNotification *notification = spw_notification_new_from (
      spw_source_get_title (spw_session_get_source (self->session)), headline, body);

  spw_notification_add_action (notification, NULL, action,
                               g_variant_new ("(ss)", event->source, event->device_id));
  return notification;
}

/* Whether the guard acted, or could not, with RAM at risk. A runaway that it has stopped early
 * counts, but is not worth interrupting a game for. */
static gboolean
is_urgent (const SpwEvent *event)
{
  SpwCause cause = event->remedy->cause;

  if (event->verdict->is_ram_at_risk || cause == SPW_CAUSE_DANGER || cause == SPW_CAUSE_THRASHING ||
      cause == SPW_CAUSE_SHORTAGE)
    return TRUE;

  return event->remedy->kind == SPW_REMEDY_PAUSE && cause != SPW_CAUSE_CLAIM &&
         event->verdict->game == NULL;
}

static void
add_pause_actions (SpwNotification *notification, const SpwEvent *event)
{
  const SpwRemedy *pause = event->remedy;
  const SpwProcessSample *process = spw_snapshot_find_process (event->snapshot, pause->pid);

  spw_notification_add_action (
      notification, _ ("Resume"), "resume",
      spw_format_process_target (event->source, pause->pid, pause->start_ticks));
  if (process == NULL || !process->game)
    spw_notification_add_action (
        notification, _ ("End…"), "end",
        spw_format_process_target (event->source, pause->pid, pause->start_ticks));
}

/* Notifies of what the guard did, even while muted. What happens next to the same process replaces
 * it. */
static void
tell_remedy (SpwEventNotices *self, const SpwEvent *event)
{
  const SpwRemedy *remedy = event->remedy;
  g_autofree char *subject = g_strdup_printf ("%" G_GINT64_FORMAT, remedy->pid);
  g_autofree char *id = format_id (self, "guard", subject);
  g_autofree char *headline = spw_describe_remedy (remedy);
  SpwNotification *notification;

  g_hash_table_remove (self->pauses, id);
  if (remedy->kind == SPW_REMEDY_RESUME || remedy->cause == SPW_CAUSE_EXIT)
    {
      spw_notifications_withdraw (id);
      return;
    }

  notification = create_notification (self, event, "show-gpu", headline, remedy->reason);
  notification->is_urgent = is_urgent (event);
  if (remedy->kind == SPW_REMEDY_PAUSE)
    g_hash_table_insert (self->pauses, g_strdup (id), GINT_TO_POINTER (remedy->pid));
  if (remedy->kind == SPW_REMEDY_PAUSE &&
      spw_source_can_act (spw_session_get_source (self->session), SPW_ACTION_RESUME))
    add_pause_actions (notification, event);

  spw_notifications_send (id, notification);
}

static void
tell_offload (SpwEventNotices *self, const SpwEvent *event)
{
  char *id = format_id (self, "offload", event->model->name);
  g_autofree char *gpu = spw_describe_gpu (event->snapshot, event->device);
  g_autofree char *headline = g_strdup_printf (_ ("A model is too large for %s"), gpu);
  g_autofree char *body = spw_word_offload (event->model);
  SpwNotification *notification = create_notification (self, event, "show-gpu", headline, body);

  spw_notification_add_action (notification, _ ("Expected for This Model"), "expect-app",
                               g_variant_new_string (event->model->name));
  spw_notifications_send (id, notification);
  g_hash_table_add (self->offloads, id);
}

static gboolean
is_own_failure (const SpwEvent *event)
{
  return spw_job_record_has_failed (event->job) && event->job->uid == event->snapshot->host.uid;
}

/* It is for a user who was away, so it stays. The next of the same name replaces it. */
static void
tell_exit (SpwEventNotices *self, const SpwEvent *event)
{
  const SpwConfig *config = spw_monitor_get_config (spw_session_get_monitor (self->session));
  g_autofree char *id = format_id (self, "exit", event->job->label);
  g_autofree char *headline = spw_describe_job_state (event->job);
  g_autofree char *body = spw_describe_job_memory (event->job);

  if (g_get_real_time () / G_USEC_PER_SEC >= config->muted_until &&
      !spw_policy_mutes (config->policy, event->device_id))
    spw_notifications_send (id, create_notification (self, event, "show-history", headline, body));
}

static void
event_cb (SpwEventNotices *self, const SpwEvent *event)
{
  if (event->remedy != NULL)
    tell_remedy (self, event);
  else if (event->kind == SPW_EVENT_OFFLOAD && event->verdict->tells_offload)
    tell_offload (self, event);
  else if (event->kind == SPW_EVENT_EXIT && is_own_failure (event))
    tell_exit (self, event);
}

static gboolean
withdraw (gpointer id, gpointer value, gpointer user_data)
{
  spw_notifications_withdraw (id);
  return TRUE;
}

static gboolean
withdraw_if_gone (gpointer id, gpointer pid, gpointer snapshot)
{
  return spw_snapshot_find_process (snapshot, GPOINTER_TO_INT (pid)) == NULL &&
         withdraw (id, NULL, NULL);
}

/* Notifies that the guard does not work, since a user who counts on it may have no window open. */
static void
tell_guard_problem (SpwEventNotices *self, const char *problem)
{
  if (g_strcmp0 (problem, self->guard_problem) == 0)
    return;

  g_free (self->guard_problem);
  self->guard_problem = g_strdup (problem);
  if (problem != NULL)
    spw_notifications_send_text ("guard", _ ("Spillway’s guard has a problem"), problem,
                                 "guard-preferences");
  else
    spw_notifications_withdraw ("guard");
}

/* The next game's replaces it. */
static void
tell_game (SpwEventNotices *self, const SpwDeviceSample *device, const SpwGameReport *report)
{
  SpwEvent event = { .source = spw_source_get_key (spw_session_get_source (self->session)),
                     .device_id = device->id };
  g_autofree char *id = format_id (self, "game", device->id);
  g_autofree char *headline = spw_word_game_title (report);
  g_autofree char *body = spw_word_game_advice (report);

  spw_notifications_send (id, create_notification (self, &event, "show-history", headline, body));
}

static void
updated_cb (SpwEventNotices *self, SpwMonitor *monitor)
{
  SpwSnapshot *snapshot = spw_monitor_get_snapshot (monitor);
  const SpwVerdict *verdict = spw_monitor_get_verdict (monitor);
  gboolean has_offload = FALSE;

  for (guint i = 0; i < verdict->n_devices; i++)
    {
      has_offload |= verdict->devices[i].tells_offload;
      if (verdict->devices[i].game_report.label != NULL)
        tell_game (self, snapshot->devices->pdata[i], &verdict->devices[i].game_report);
    }

  if (!has_offload)
    g_hash_table_foreach_remove (self->offloads, withdraw, NULL);
  if (!spw_snapshot_has_stale_processes (snapshot))
    g_hash_table_foreach_remove (self->pauses, withdraw_if_gone, snapshot);
  tell_guard_problem (self, spw_snapshot_find_problem (snapshot, SPW_PROBLEM_GUARD));
}

SpwEventNotices *
spw_event_notices_new (SpwSession *session)
{
  SpwEventNotices *self = g_new0 (SpwEventNotices, 1);

  self->session = session;
  self->offloads = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->pauses = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_signal_connect_swapped (session, "event", G_CALLBACK (event_cb), self);
  g_signal_connect_swapped (spw_session_get_monitor (session), "updated", G_CALLBACK (updated_cb),
                            self);
  return self;
}

/* Withdraws the notifications of pauses, which end with the session. Those of an unload or an end
 * stay. */
void
spw_event_notices_free (SpwEventNotices *self)
{
  g_signal_handlers_disconnect_by_data (self->session, self);
  g_signal_handlers_disconnect_by_data (spw_session_get_monitor (self->session), self);

  g_hash_table_foreach_remove (self->offloads, withdraw, NULL);
  g_hash_table_foreach_remove (self->pauses, withdraw, NULL);
  tell_guard_problem (self, NULL);

  g_hash_table_unref (self->offloads);
  g_hash_table_unref (self->pauses);
  g_free (self);
}
