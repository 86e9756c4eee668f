/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/desktop/spw-episode-notification.h"

#include <glib/gi18n.h>

#include "snapshot/spw-apps.h"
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

  if (n_gpus == 1 || alert == SPW_SEVERITY_SPILL)
    return spw_describe_severity (name, alert, verdict->is_benign);
  if (alert != SPW_SEVERITY_LOW && !verdict->is_benign)
    return g_strdup_printf (
        ngettext ("%u GPU is running out of memory", "%u GPUs are running out of memory", n_gpus),
        n_gpus);

  return g_strdup_printf (ngettext ("%u GPU is low on memory", "%u GPUs are low on memory", n_gpus),
                          n_gpus);
}

/* Whether the notification stays on the screen. Such a one has no figures: they would soon be
 * wrong, and an update would bring it back each time that the user has put it away. */
static gboolean
is_urgent (const SpwVerdict *verdict, const GArray *indexes)
{
  return verdict->devices[g_array_index (indexes, guint, 0)].alert == SPW_SEVERITY_SPILL;
}

static char *
describe_gpu (const SpwSnapshot *snapshot,
              const SpwDeviceSample *device,
              const SpwDeviceVerdict *verdict,
              gboolean is_brief)
{
  if (!is_brief)
    return spw_describe_situation (snapshot, device, verdict);
  if (verdict->alert == SPW_SEVERITY_SPILL)
    return spw_describe_spill_briefly (snapshot, device, verdict);

  return g_strdup (_ ("It is running out of memory too."));
}

static char *
format_body (const SpwSnapshot *snapshot, const SpwVerdict *verdict, const GArray *indexes)
{
  GString *body = g_string_new (NULL);
  guint n_untold = indexes->len - MIN (indexes->len, MAX_GPUS_TOLD);

  for (guint i = 0; i < indexes->len - n_untold; i++)
    {
      guint index = g_array_index (indexes, guint, i);
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, index);
      g_autofree char *situation =
          describe_gpu (snapshot, device, &verdict->devices[index], is_urgent (verdict, indexes));

      if (indexes->len > 1)
        /* Translators: a GPU's name and number, before what is wrong with it */
        g_string_append_printf (body, _ ("%s (%u): "), device->name, index);
      g_string_append_printf (body, "%s\n", situation);
    }

  if (n_untold > 0)
    g_string_append_printf (body, ngettext ("And %u more.", "And %u more.", n_untold), n_untold);

  return g_strchomp (g_string_free (body, FALSE));
}

static void
add_actions (SpwNotification *notification,
             SpwMonitor *monitor,
             const SpwDeviceSample *device,
             const SpwDeviceVerdict *verdict)
{
  SpwSource *source = spw_monitor_get_source (monitor);
  const char *key = spw_source_get_key (source);
  const SpwProcessSample *blamed = verdict->culprit.process != NULL
                                       ? verdict->culprit.process
                                       : spw_device_sample_get_top_holder (device);
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (monitor);
  g_autofree char *label = notification->is_urgent
                               ? spw_label_offer_briefly (snapshot, &verdict->offer)
                               : spw_label_offer (snapshot, &verdict->offer);

  if (label != NULL &&
      spw_source_can_act (source, spw_action_kind_for_remedy (verdict->offer.kind)))
    {
      GVariant *target;
      const char *action = spw_offer_get_action (&verdict->offer, key, &target);

      spw_notification_add_action (notification, label, action, target);
    }
  spw_notification_add_action (notification, _ ("Show"), "show-gpu",
                               g_variant_new ("(ss)", key, device->id));

  /* It would not silence a spill, and the demo's programs are not the user's. */
  if (blamed != NULL && spw_app_get_own_name (blamed) != NULL &&
      verdict->alert != SPW_SEVERITY_SPILL && !spw_monitor_is_demo (monitor))
    spw_notification_add_action (
        notification,
        spw_process_sample_is (blamed, "model") ? _ ("Expected for This Model")
                                                : _ ("Expected for This App"),
        "expect-app", g_variant_new_string (spw_app_get_own_name (blamed)));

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
  g_autofree char *body = format_body (snapshot, whole, indexes);
  SpwNotification *notification = spw_notification_new_from (
      spw_source_get_title (spw_monitor_get_source (monitor)), headline, body);

  notification->is_urgent = is_urgent (whole, indexes);
  add_actions (notification, monitor, worst, verdict);
  return notification;
}
