/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/desktop/spw-episode-notification.h"

#include <glib/gi18n.h>

#include "snapshot/spw-apps.h"
#include "snapshot/wording/spw-notice-phrases.h"
#include "snapshot/wording/spw-phrases.h"
#include "snapshot/wording/spw-trouble-phrases.h"
#include "watcher/desktop/spw-offer-action.h"

#define MAX_GPUS_TOLD 4

static char *
format_headline (const SpwSnapshot *snapshot,
                 const SpwDeviceSample *worst,
                 const SpwDeviceVerdict *verdict,
                 guint n_gpus)
{
  g_autofree char *name = spw_describe_gpu (snapshot, worst);
  SpwSeverity alert = verdict->alert;

  if (alert == SPW_SEVERITY_SPILL && verdict->is_ram_at_risk)
    /* Translators: %s is the name of a GPU */
    return g_strdup_printf (_ ("RAM is running out: %s is spilling"), name);
  if (n_gpus == 1 || alert == SPW_SEVERITY_SPILL)
    return spw_describe_severity (name, alert, verdict->is_benign);
  if (alert != SPW_SEVERITY_LOW && !verdict->is_benign)
    return g_strdup_printf (
        ngettext ("%u GPU is running out of memory", "%u GPUs are running out of memory", n_gpus),
        n_gpus);

  return g_strdup_printf (ngettext ("%u GPU is low on memory", "%u GPUs are low on memory", n_gpus),
                          n_gpus);
}

/* The sentence that names the GPUs of a shared notification. */
static char *
list_gpus (const SpwSnapshot *snapshot, const GArray *indexes)
{
  g_autoptr (GString) names = g_string_new (NULL);
  guint n_untold = indexes->len - MIN (indexes->len, MAX_GPUS_TOLD);

  for (guint i = 0; i < indexes->len - n_untold; i++)
    {
      g_autofree char *name =
          spw_describe_gpu (snapshot, snapshot->devices->pdata[g_array_index (indexes, guint, i)]);

      g_string_append_printf (names, "%s%s", i > 0 ? ", " : "", name);
    }

  if (n_untold == 0)
    /* Translators: %s is a list of GPUs */
    return g_strdup_printf (_ ("Short of memory: %s."), names->str);

  return g_strdup_printf (
      /* Translators: a list of GPUs, and the number of those that it leaves out */
      ngettext ("Short of memory: %s and %u more.", "Short of memory: %s and %u more.", n_untold),
      names->str, n_untold);
}

/* The app that the user could mark as expected to be rid of this notification; NULL if that would
 * not silence it. */
static const SpwProcessSample *
find_expectable (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  if (verdict->alert == SPW_SEVERITY_SPILL || verdict->is_ram_at_risk)
    return spw_device_verdict_is_harmless_game (verdict) ? verdict->game : NULL;
  if (verdict->culprit.process != NULL)
    return verdict->culprit.process;

  return spw_device_sample_get_top_holder (device);
}

static const char *
label_expecting (const SpwProcessSample *app)
{
  if (app->game)
    return _ ("Expected for This Game");

  return spw_process_sample_is (app, "model") ? _ ("Expected for This Model")
                                              : _ ("Expected for This App");
}

static void
add_actions (SpwNotification *notification,
             SpwMonitor *monitor,
             const SpwDeviceSample *device,
             const SpwDeviceVerdict *verdict)
{
  SpwSource *source = spw_monitor_get_source (monitor);
  const char *key = spw_source_get_key (source);
  const SpwProcessSample *blamed = find_expectable (device, verdict);
  g_autofree char *label =
      spw_label_offer_briefly (spw_monitor_get_snapshot (monitor), &verdict->offer);

  if (label != NULL &&
      spw_source_can_act (source, spw_action_kind_for_remedy (verdict->offer.kind)))
    {
      GVariant *target;
      const char *action = spw_offer_get_action (&verdict->offer, key, &target);

      spw_notification_add_action (notification, label, action, target);
    }
  spw_notification_add_action (notification, _ ("Show"), "show-gpu",
                               g_variant_new ("(ss)", key, device->id));

  /* The demo's programs are not the user's. */
  if (blamed != NULL && spw_app_get_own_name (blamed) != NULL && !spw_monitor_is_demo (monitor))
    spw_notification_add_action (notification, label_expecting (blamed), "expect-app",
                                 g_variant_new_string (spw_app_get_own_name (blamed)));

  spw_notification_add_action (notification, NULL, "show-gpu",
                               g_variant_new ("(ss)", key, device->id));
}

/* @indexes are the guint places of the GPUs in the newest snapshot: at least one, the worst first.
 */
SpwNotification *
spw_episode_notification_new (SpwMonitor *monitor, const GArray *indexes)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (monitor);
  const SpwVerdict *whole = spw_monitor_get_verdict (monitor);
  const SpwDeviceSample *worst =
      g_ptr_array_index (snapshot->devices, g_array_index (indexes, guint, 0));
  const SpwDeviceVerdict *verdict = &whole->devices[g_array_index (indexes, guint, 0)];
  g_autofree char *headline = format_headline (snapshot, worst, verdict, indexes->len);
  g_autofree char *gpus = indexes->len > 1 ? list_gpus (snapshot, indexes) : NULL;
  g_autofree char *body = spw_word_warning (snapshot, worst, verdict, gpus);
  SpwNotification *notification = spw_notification_new_from (
      spw_source_get_title (spw_monitor_get_source (monitor)), headline, body);

  notification->is_urgent = spw_device_verdict_is_urgent (verdict);
  add_actions (notification, monitor, worst, verdict);
  return notification;
}
