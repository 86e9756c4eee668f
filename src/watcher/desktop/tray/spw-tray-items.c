/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/desktop/tray/spw-tray-items.h"

#include <glib/gi18n.h>

#include "snapshot/wording/spw-model-phrases.h"
#include "snapshot/wording/spw-phrases.h"
#include "snapshot/wording/spw-trouble-phrases.h"
#include "watcher/desktop/spw-offer-action.h"

/* It names the culprit of any trouble, else the top holder. */
static void
add_gpu_item (SpwTrayMenu *menu, SpwSessionProxy *session, SpwDevice *device, const char *source)
{
  const SpwSnapshot *snapshot = spw_device_get_snapshot (device);
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  const SpwDeviceVerdict *verdict = spw_device_get_verdict (device);
  const SpwHolders *holders = spw_device_get_holders (device);
  g_autofree char *gpu =
      spw_describe_gpu_at (spw_session_proxy_get_host (session), snapshot, sample);
  g_autofree char *summary = spw_summarize_gpu (sample, verdict);
  g_autofree char *line = g_strdup_printf (_ ("%s: %s"), gpu, summary);
  g_autofree char *name = NULL, *label = NULL;

  if (verdict->culprit.process != NULL && spw_device_verdict_is_troubled (verdict))
    name = spw_describe_process (snapshot, verdict->culprit.process);
  else if (holders->n_top > 0)
    name = spw_describe_process (snapshot, holders->top[0].app);

  label = g_strjoin (" · ", line, name, NULL);
  spw_tray_menu_add (menu, label, "show-gpu", g_variant_new ("(ss)", source, sample->id));
}

static void
add_offer_item (SpwTrayMenu *menu, SpwSessionProxy *session, SpwDevice *device, const char *source)
{
  const SpwOffer *offer = &spw_device_get_verdict (device)->offer;
  g_autofree char *label = spw_label_offer (spw_device_get_snapshot (device), offer);
  const char *action;
  GVariant *target;

  if (label == NULL ||
      !spw_session_proxy_can_act (session, spw_action_kind_for_remedy (offer->kind)))
    return;

  action = spw_offer_get_action (offer, source, &target);
  spw_tray_menu_add (menu, label, action, target);
}

static void
add_resume_items (SpwTrayMenu *menu,
                  SpwSessionProxy *session,
                  SpwDevice *device,
                  const char *source)
{
  const SpwSnapshot *snapshot = spw_device_get_snapshot (device);
  const GPtrArray *processes = spw_device_get_sample (device)->processes;

  for (guint i = 0; i < processes->len && spw_session_proxy_can_act (session, SPW_ACTION_RESUME);
       i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (processes, i);
      g_autofree char *name = NULL, *label = NULL;

      if (!process->paused || spw_snapshot_find_process (snapshot, process->pid) != process)
        continue;

      name = spw_describe_process (snapshot, process);
      /* Translators: %s is a program's name */
      label = g_strdup_printf (_ ("Resume %s"), name);
      spw_tray_menu_add (menu, label, "resume",
                         spw_format_process_target (source, process->pid, process->start_ticks));
    }
}

static gboolean
is_on_offer (SpwSessionProxy *session, const SpwModelSample *model)
{
  GListModel *devices = spw_session_proxy_get_devices (session);

  for (guint i = 0; i < g_list_model_get_n_items (devices); i++)
    {
      g_autoptr (SpwDevice) device = g_list_model_get_item (devices, i);

      if (spw_device_get_verdict (device)->offer.model == model)
        return TRUE;
    }

  return FALSE;
}

static void
add_unload_items (SpwTrayMenu *menu, SpwSessionProxy *session, const char *source)
{
  const SpwSnapshot *snapshot = spw_session_proxy_get_snapshot (session);

  if (snapshot == NULL || !spw_session_proxy_can_act (session, SPW_ACTION_UNLOAD))
    return;

  for (guint i = 0; i < snapshot->models->len; i++)
    {
      const SpwModelSample *model = g_ptr_array_index (snapshot->models, i);
      const char *host = spw_session_proxy_get_host (session);
      g_autofree char *what = spw_describe_unloading (model);
      g_autofree char *label =
          host != NULL ? g_strdup_printf (_ ("%s: %s"), host, what) : g_strdup (what);

      if (model->can_unload && !is_on_offer (session, model))
        spw_tray_menu_add (menu, label, "unload",
                           g_variant_new ("(sss)", source, model->server, model->name));
    }
}

static void
add_session (SpwTrayMenu *menu, SpwSessionProxy *session)
{
  GListModel *devices = spw_session_proxy_get_devices (session);
  const char *source = spw_session_proxy_get_key (session);

  for (guint i = 0; i < g_list_model_get_n_items (devices); i++)
    {
      g_autoptr (SpwDevice) device = g_list_model_get_item (devices, i);

      add_gpu_item (menu, session, device, source);
      add_offer_item (menu, session, device, source);
      add_resume_items (menu, session, device, source);
    }
  add_unload_items (menu, session, source);
  if (g_list_model_get_n_items (devices) > 0)
    spw_tray_menu_add_separator (menu);
}

void
spw_tray_fill_menu (SpwTrayMenu *menu, SpwWatchlist *watchlist)
{
  for (guint i = 0; spw_watchlist_get (watchlist, i) != NULL; i++)
    add_session (menu, spw_watchlist_get (watchlist, i));

  spw_tray_menu_add (menu, _ ("Show"), "show", NULL);
  spw_tray_menu_add (menu, _ ("Mute Alerts for an Hour"), "mute", NULL);
  spw_tray_menu_add (menu, _ ("Preferences"), "preferences", NULL);
  spw_tray_menu_add_separator (menu);
  spw_tray_menu_add (menu, _ ("Quit"), "quit", NULL);
  spw_tray_menu_publish (menu);
}
