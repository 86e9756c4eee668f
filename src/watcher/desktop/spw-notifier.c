/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/desktop/spw-notifier.h"

#include <glib/gi18n.h>

#include "base/spw-streak.h"
#include "history/spw-history-phrases.h"
#include "watcher/desktop/spw-episode-notification.h"
#include "watcher/desktop/spw-event-notices.h"
#include "watcher/desktop/spw-notifications.h"
#include "watcher/spw-event.h"

/* One job that spreads over several GPUs fills them within a few samples of each other. */
#define TOGETHER_WITHIN_S 3

/* A notification that is up. */
typedef struct
{
  char *id;
  GStrv device_ids;
  double sent_s;
  gboolean is_due;
  gboolean tells_of_spill;
  gboolean is_urgent;
  gint64 game_pid; /* of the game that it tells of; 0 for none */
  SpwStreak without_spill;
} Notice;

struct _SpwNotifier
{
  GObject parent_instance;

  SpwMonitor *monitor;
  SpwEventNotices *event_notices;
  GHashTable *told;   /* the sentences on the history's problems and on a freeze */
  char *loss_id;      /* of the notification on a lost host, while that is up */
  GPtrArray *notices; /* of Notice, oldest first */
};

G_DEFINE_FINAL_TYPE (SpwNotifier, spw_notifier, G_TYPE_OBJECT)

static void
notice_free (gpointer data)
{
  Notice *notice = data;

  g_free (notice->id);
  g_strfreev (notice->device_ids);
  g_free (notice);
}

static int
rank_alert (const SpwDeviceVerdict *verdict)
{
  return spw_device_verdict_is_urgent (verdict) ? SPW_SEVERITY_SPILL + 1 : (int) verdict->alert;
}

static int
compare_alerts (gconstpointer a, gconstpointer b, gpointer data)
{
  const SpwVerdict *verdict = data;

  return rank_alert (&verdict->devices[*(const guint *) b]) -
         rank_alert (&verdict->devices[*(const guint *) a]);
}

/* The indexes of those of the notice's devices that are still in trouble, the worst first. */
static GArray *
list_troubled (SpwNotifier *self, const Notice *notice)
{
  SpwVerdict *verdict = spw_monitor_get_verdict (self->monitor);
  GArray *indexes = g_array_new (FALSE, FALSE, sizeof (guint));
  guint index;

  for (guint i = 0; notice->device_ids[i] != NULL; i++)
    if (spw_snapshot_find_device (spw_monitor_get_snapshot (self->monitor), notice->device_ids[i],
                                  &index) &&
        (verdict->devices[index].alert != SPW_SEVERITY_NONE ||
         verdict->devices[index].tells_filling))
      g_array_append_val (indexes, index);

  g_array_sort_with_data (indexes, compare_alerts, verdict);
  return indexes;
}

/* The notice that the device is part of, else one that was just sent, else a new one. */
static Notice *
choose_notice (SpwNotifier *self, const char *device_id, double now_s)
{
  Notice *recent = NULL;

  for (guint i = 0; i < self->notices->len; i++)
    {
      Notice *notice = g_ptr_array_index (self->notices, i);

      if (g_strv_contains ((const char *const *) notice->device_ids, device_id))
        return notice;
      if (fabs (now_s - notice->sent_s) <= TOGETHER_WITHIN_S)
        recent = notice;
    }

  if (recent == NULL)
    {
      recent = g_new0 (Notice, 1);
      recent->id = g_strconcat (spw_source_get_key (spw_monitor_get_source (self->monitor)), "/",
                                device_id, NULL);
      g_ptr_array_add (self->notices, recent);
    }
  spw_words_add (&recent->device_ids, device_id);

  return recent;
}

/* Takes a notification down. If nobody has seen it, the rules forget that the user was told. */
static void
withdraw (SpwNotifier *self, guint index)
{
  const Notice *notice = g_ptr_array_index (self->notices, index);

  if (spw_notifications_is_waiting (notice->id))
    for (guint i = 0; notice->device_ids[i] != NULL; i++)
      spw_monitor_forget_notices (self->monitor, notice->device_ids[i]);

  spw_notifications_withdraw (notice->id);
  g_ptr_array_remove_index (self->notices, index);
}

/* Notifies while a remote machine is lost, so that its silence does not pass for calm. @loss is the
 * reason, or NULL. */
static void
tell_loss (SpwNotifier *self, const char *loss)
{
  SpwSource *source = spw_monitor_get_source (self->monitor);
  SpwNotification *notification;
  g_autofree char *title = NULL;

  if (loss == NULL && self->loss_id != NULL)
    {
      spw_notifications_withdraw (self->loss_id);
      g_clear_pointer (&self->loss_id, g_free);
    }
  if (loss == NULL || self->loss_id != NULL || spw_source_get_kind (source) != SPW_SOURCE_REMOTE)
    return;

  /* Translators: %s is a host's name */
  title = g_strdup_printf (_ ("%s is not being watched"), spw_source_get_title (source));
  notification = spw_notification_new (title, loss);
  spw_notification_add_action (notification, NULL, "show-gpu",
                               g_variant_new ("(ss)", spw_source_get_key (source), ""));
  self->loss_id = g_strconcat (spw_source_get_key (source), "/lost", NULL);
  spw_notifications_send (self->loss_id, notification);
}

/* Whether it tells only of a game that has quit. GNOME shows what it has held back just then, while
 * the trouble merely lingers. @worst is nullable. */
static gboolean
is_overtaken (SpwNotifier *self, const Notice *notice, const SpwDeviceVerdict *worst)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->monitor);

  if (notice->game_pid == 0 || notice->is_due || notice->device_ids[1] != NULL)
    return FALSE;
  if (worst != NULL && (worst->game != NULL || worst->culprit.process != NULL))
    return FALSE;

  return !spw_snapshot_has_stale_processes (snapshot) &&
         spw_snapshot_find_process (snapshot, notice->game_pid) == NULL;
}

/* Sends, withdraws or rewords the notice at @index, as the newest sample calls for. */
static void
follow_notice (SpwNotifier *self, guint index, double now_s)
{
  Notice *notice = g_ptr_array_index (self->notices, index);
  const SpwVerdict *verdict = spw_monitor_get_verdict (self->monitor);
  g_autoptr (GArray) troubled = list_troubled (self, notice);
  const SpwDeviceVerdict *worst =
      troubled->len > 0 ? &verdict->devices[g_array_index (troubled, guint, 0)] : NULL;
  gboolean has_spill = worst != NULL && worst->alert == SPW_SEVERITY_SPILL;
  gboolean is_urgent = worst != NULL && spw_device_verdict_is_urgent (worst);
  gboolean spill_is_past =
      spw_streak_update (&notice->without_spill, !has_spill, now_s, SPW_SPILL_PAST_AFTER_S);
  gboolean is_affordable = worst != NULL && has_spill == notice->tells_of_spill && !is_urgent;

  if (is_overtaken (self, notice, worst))
    {
      withdraw (self, index);
      return;
    }

  /* Trouble that RAM can afford after all takes the urgent notification off the screen. */
  if (notice->is_due || (notice->is_urgent && is_affordable))
    {
      notice->is_due = FALSE;
      notice->game_pid =
          worst != NULL && spw_device_verdict_is_only_game (worst) ? worst->game->pid : 0;
      notice->is_urgent = is_urgent;
      notice->tells_of_spill = has_spill;
      spw_notifications_send (notice->id, spw_episode_notification_new (self->monitor, troubled));
    }
  else if (troubled->len > 0 && spw_notifications_is_waiting (notice->id))
    {
      notice->is_urgent = is_urgent;
      notice->tells_of_spill = has_spill;
      spw_notifications_reword (notice->id, spw_episode_notification_new (self->monitor, troubled));
    }
  else if (troubled->len == 0 || (notice->tells_of_spill && spill_is_past))
    withdraw (self, index);
}

static void
updated_cb (SpwNotifier *self)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->monitor);
  const SpwVerdict *verdict = spw_monitor_get_verdict (self->monitor);

  tell_loss (self, spw_snapshot_get_loss (snapshot));
  for (guint i = 0; i < verdict->n_devices; i++)
    if (verdict->devices[i].notify)
      {
        Notice *notice = choose_notice (self, ((SpwDeviceSample *) snapshot->devices->pdata[i])->id,
                                        snapshot->boottime_s);

        notice->sent_s = snapshot->boottime_s;
        notice->is_due = TRUE;
      }

  for (guint i = self->notices->len; i > 0; i--)
    follow_notice (self, i - 1, snapshot->boottime_s);
}

static void
alert_failed_cb (SpwNotifier *self, const char *sentence)
{
  spw_notifications_send_text ("alert-command", _ ("Spillway’s alert command failed"), sentence,
                               "preferences");
}

/* Notifies of a freeze, unless the full window is open, which shows it by itself. */
static void
state_changed_cb (SpwNotifier *self, SpwSession *session)
{
  const SpwSessionState *state = spw_session_get_state (session);
  g_autofree char *freeze =
      state->frozen_gpu != NULL ? spw_describe_freeze (state->frozen_ms) : NULL;

  if (state->history_problem != NULL &&
      g_hash_table_add (self->told, g_strdup (state->history_problem)))
    spw_notifications_send_text ("history", _ ("Spillway’s history is incomplete"),
                                 state->history_problem, "show");
  if (freeze != NULL && g_hash_table_add (self->told, g_strdup (freeze)) &&
      !spw_session_has_window (session, TRUE))
    spw_notifications_send_text ("freeze", _ ("See what filled the GPU"), freeze, "show");
}

/* Withdraws the episode's notification when the guard acts. GNOME shows one banner at a time, and
 * an urgent one would hide the guard's. */
static void
event_cb (SpwNotifier *self, const SpwEvent *event)
{
  if (event->kind != SPW_EVENT_REMEDY || event->remedy->kind == SPW_REMEDY_RESUME)
    return;

  for (guint i = self->notices->len; i > 0; i--)
    if (g_strv_contains ((const char *const *) ((Notice *) self->notices->pdata[i - 1])->device_ids,
                         event->device_id))
      withdraw (self, i - 1);
}

static void
spw_notifier_finalize (GObject *object)
{
  SpwNotifier *self = SPW_NOTIFIER (object);

  /* Nobody would take them down later. */
  tell_loss (self, NULL);
  while (self->notices->len > 0)
    withdraw (self, 0);
  spw_event_notices_free (self->event_notices);
  g_ptr_array_unref (self->notices);
  g_hash_table_unref (self->told);
  g_object_unref (self->monitor);

  G_OBJECT_CLASS (spw_notifier_parent_class)->finalize (object);
}

static void
spw_notifier_class_init (SpwNotifierClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_notifier_finalize;
}

static void
spw_notifier_init (SpwNotifier *self)
{
  self->notices = g_ptr_array_new_with_free_func (notice_free);
  self->told = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

SpwNotifier *
spw_notifier_new (SpwSession *session)
{
  SpwNotifier *self = g_object_new (SPW_TYPE_NOTIFIER, NULL);
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (spw_session_get_monitor (session));

  self->monitor = g_object_ref (spw_session_get_monitor (session));
  g_signal_connect_object (session, "sampled", G_CALLBACK (updated_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (session, "event", G_CALLBACK (event_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (session, "alert-failed", G_CALLBACK (alert_failed_cb), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (session, "state-changed", G_CALLBACK (state_changed_cb), self,
                           G_CONNECT_SWAPPED);
  self->event_notices = spw_event_notices_new (session);

  /* Nobody has been told of what is wrong already. */
  for (guint i = 0; snapshot != NULL && i < snapshot->devices->len; i++)
    spw_monitor_forget_notices (self->monitor,
                                ((SpwDeviceSample *) snapshot->devices->pdata[i])->id);
  if (snapshot != NULL && spw_source_is_live (spw_session_get_source (session)))
    spw_source_refresh_async (spw_session_get_source (session), NULL, NULL);
  if (spw_session_get_alert_failure (session) != NULL)
    alert_failed_cb (self, spw_session_get_alert_failure (session));
  state_changed_cb (self, session);

  return self;
}
