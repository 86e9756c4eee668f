/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "desktop/spw-notifier.h"

#include <glib/gi18n.h>

#include "desktop/spw-notifications.h"
#include "snapshot/spw-apps.h"
#include "sources/remote/spw-stream-source.h"
#include "util/spw-streak.h"
#include "wording/spw-model-phrases.h"
#include "wording/spw-phrases.h"

/* One job that spreads over several GPUs fills them within a few samples of each other. */
#define TOGETHER_WITHIN_S 3
#define MAX_GPUS_TOLD 4

/* A notification that is up. */
typedef struct
{
  char *id;
  GStrv device_ids;
  double sent_s;
  gboolean is_due;
  gboolean tells_of_spill;
  SpwStreak without_spill;
} Notice;

struct _SpwNotifier
{
  GObject parent_instance;

  GApplication *application; /* outlives the notifier */
  SpwMonitor *monitor;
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
compare_alerts (gconstpointer a, gconstpointer b)
{
  return (int) spw_device_get_verdict (*(SpwDevice *const *) b)->alert -
         (int) spw_device_get_verdict (*(SpwDevice *const *) a)->alert;
}

/* Those of the notice's devices that are still in trouble, the worst first. */
static GPtrArray *
list_troubled (SpwNotifier *self, const Notice *notice)
{
  GPtrArray *devices = g_ptr_array_new ();

  for (guint i = 0; notice->device_ids[i] != NULL; i++)
    {
      SpwDevice *device = spw_monitor_find_device (self->monitor, notice->device_ids[i]);

      if (device != NULL && spw_device_get_verdict (device)->alert != SPW_SEVERITY_NONE)
        g_ptr_array_add (devices, device);
    }
  g_ptr_array_sort (devices, compare_alerts);

  return devices;
}

static char *
format_headline (const GPtrArray *devices)
{
  const char *name = spw_device_get_sample (devices->pdata[0])->name;
  SpwSeverity alert = spw_device_get_verdict (devices->pdata[0])->alert;

  if (alert == SPW_SEVERITY_SPILL)
    /* Translators: %s is the name of a GPU */
    return g_strdup_printf (_ ("%s is spilling into RAM"), name);
  if (devices->len > 1 && alert == SPW_SEVERITY_CRITICAL)
    return g_strdup_printf (ngettext ("%u GPU is running out of memory",
                                      "%u GPUs are running out of memory", devices->len),
                            devices->len);
  if (devices->len > 1)
    return g_strdup_printf (
        ngettext ("%u GPU is low on memory", "%u GPUs are low on memory", devices->len),
        devices->len);
  if (alert == SPW_SEVERITY_CRITICAL)
    /* Translators: %s is the name of a GPU */
    return g_strdup_printf (_ ("%s is critically low on memory"), name);

  /* Translators: %s is the name of a GPU */
  return g_strdup_printf (_ ("%s is low on memory"), name);
}

static char *
format_body (const GPtrArray *devices)
{
  GString *body = g_string_new (NULL);
  guint n_untold = devices->len - MIN (devices->len, MAX_GPUS_TOLD);

  for (guint i = 0; i < devices->len - n_untold; i++)
    {
      const SpwDeviceSample *sample = spw_device_get_sample (devices->pdata[i]);
      g_autofree char *free_text = spw_describe_free (sample);
      g_autofree char *trouble =
          spw_describe_trouble (sample, spw_device_get_verdict (devices->pdata[i]));

      if (devices->len > 1)
        /* Translators: a GPU's name and number, before what is wrong with it */
        g_string_append_printf (body, _ ("%s (%u): "), sample->name,
                                spw_device_get_index (devices->pdata[i]));
      /* Translators: “0.9 GiB free”, and a sentence on who holds the rest */
      g_string_append_printf (body, _ ("%s. %s"), free_text, trouble != NULL ? trouble : "");
      g_string_append_c (body, '\n');
    }

  if (n_untold > 0)
    g_string_append_printf (body, ngettext ("And %u more.", "And %u more.", n_untold), n_untold);

  return g_strchomp (g_string_free (body, FALSE));
}

static void
add_actions (SpwNotifier *self, GNotification *notification, SpwDevice *device)
{
  const char *source = spw_source_get_key (spw_monitor_get_source (self->monitor));
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  const SpwProcessSample *holder = spw_device_sample_get_top_holder (sample);

  const SpwModelSample *model = spw_suggest_unload (spw_device_get_snapshot (device), sample,
                                                    spw_device_get_verdict (device));
  g_autofree char *unload = model != NULL ? spw_describe_unloading (model) : NULL;

  if (model != NULL &&
      spw_source_can_act (spw_monitor_get_source (self->monitor), SPW_ACTION_UNLOAD))
    g_notification_add_button_with_target (notification, unload, "app.unload", "(sss)", source,
                                           model->server, model->name);

  g_notification_set_default_action_and_target (notification, "app.show-gpu", "(ss)", source,
                                                sample->id);
  g_notification_add_button_with_target (notification, _ ("Show"), "app.show-gpu", "(ss)", source,
                                         sample->id);

  /* It would not silence a spill, and the demo's programs are not the user's. */
  if (holder != NULL && spw_app_get_program (holder) != NULL &&
      spw_device_get_verdict (device)->alert != SPW_SEVERITY_SPILL &&
      !spw_monitor_is_demo (self->monitor))
    g_notification_add_button_with_target (notification, _ ("Expected for This App"),
                                           "app.expect-app", "s", spw_app_get_program (holder));
}

static void
send_notice (SpwNotifier *self, const Notice *notice, const GPtrArray *devices)
{
  const char *origin = spw_source_get_title (spw_monitor_get_source (self->monitor));
  g_autofree char *headline = format_headline (devices);
  g_autofree char *title =
      origin != NULL ? g_strdup_printf (_ ("%s: %s"), origin, headline) : g_strdup (headline);
  g_autofree char *body = format_body (devices);
  g_autoptr (GNotification) notification = spw_notification_new (title, body);

  add_actions (self, notification, devices->pdata[0]);
  if (spw_device_get_verdict (devices->pdata[0])->alert == SPW_SEVERITY_SPILL)
    g_notification_set_priority (notification, G_NOTIFICATION_PRIORITY_URGENT);

  g_application_send_notification (self->application, notice->id, notification);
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

static void
withdraw (SpwNotifier *self, guint index)
{
  g_application_withdraw_notification (self->application,
                                       ((Notice *) self->notices->pdata[index])->id);
  g_ptr_array_remove_index (self->notices, index);
}

/* Silence from a lost machine must not pass for calm. */
static void
tell_loss (SpwNotifier *self, const char *loss)
{
  SpwSource *source = spw_monitor_get_source (self->monitor);
  g_autoptr (GNotification) notification = NULL;
  g_autofree char *title = NULL;

  if (loss == NULL && self->loss_id != NULL)
    {
      g_application_withdraw_notification (self->application, self->loss_id);
      g_clear_pointer (&self->loss_id, g_free);
    }
  if (loss == NULL || self->loss_id != NULL || spw_source_get_kind (source) != SPW_SOURCE_REMOTE)
    return;

  /* Translators: %s is a host's name */
  title = g_strdup_printf (_ ("%s is not being watched"), spw_source_get_title (source));
  notification = spw_notification_new (title, loss);
  self->loss_id = g_strconcat (spw_source_get_key (source), "/lost", NULL);
  g_notification_set_default_action_and_target (notification, "app.show-gpu", "(ss)",
                                                spw_source_get_key (source), "");
  g_application_send_notification (self->application, self->loss_id, notification);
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
    {
      Notice *notice = g_ptr_array_index (self->notices, i - 1);
      g_autoptr (GPtrArray) devices = list_troubled (self, notice);
      gboolean has_spill = devices->len > 0 &&
                           spw_device_get_verdict (devices->pdata[0])->alert == SPW_SEVERITY_SPILL;
      gboolean spill_is_past = spw_streak_update (&notice->without_spill, !has_spill,
                                                  snapshot->boottime_s, SPW_SPILL_PAST_AFTER_S);

      if (notice->is_due)
        {
          notice->is_due = FALSE;
          notice->tells_of_spill = has_spill;
          send_notice (self, notice, devices);
        }
      else if (devices->len == 0 || (notice->tells_of_spill && spill_is_past))
        withdraw (self, i - 1);
    }
}

static void
spw_notifier_finalize (GObject *object)
{
  SpwNotifier *self = SPW_NOTIFIER (object);

  /* Nobody would take them down later. */
  tell_loss (self, NULL);
  while (self->notices->len > 0)
    withdraw (self, 0);
  g_ptr_array_unref (self->notices);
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
}

SpwNotifier *
spw_notifier_new (GApplication *application, SpwMonitor *monitor)
{
  SpwNotifier *self = g_object_new (SPW_TYPE_NOTIFIER, NULL);

  self->application = application;
  self->monitor = g_object_ref (monitor);
  g_signal_connect_object (monitor, "updated", G_CALLBACK (updated_cb), self, G_CONNECT_SWAPPED);

  return self;
}
