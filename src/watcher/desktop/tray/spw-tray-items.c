/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/desktop/tray/spw-tray-items.h"

#include <glib/gi18n.h>

#include "client/objects/spw-holders.h"
#include "snapshot/spw-jobs.h"
#include "snapshot/wording/spw-model-phrases.h"
#include "snapshot/wording/spw-phrases.h"
#include "snapshot/wording/spw-trouble-phrases.h"
#include "watcher/desktop/spw-offer-action.h"

/* Adds a GPU's line, which names the culprit of any trouble, or else the top holder. */
static void
add_gpu_item (SpwTrayMenu *menu, const SpwWatchedGpu *gpu)
{
  g_autofree char *title =
      spw_describe_gpu_at (spw_source_get_host (gpu->source), gpu->snapshot, gpu->device);
  g_autofree char *summary = spw_summarize_gpu (gpu->device, gpu->verdict);
  g_autofree char *line = g_strdup_printf (_ ("%s: %s"), title, summary);
  g_autofree char *name = NULL, *label = NULL;
  SpwHolders holders = { 0 };

  spw_holders_update (&holders, gpu->device);
  if (gpu->verdict->culprit.process != NULL && spw_device_verdict_is_troubled (gpu->verdict))
    name = spw_describe_process (gpu->snapshot, gpu->verdict->culprit.process);
  else if (holders.n_top > 0)
    name = spw_describe_process (gpu->snapshot, holders.top[0].app);

  label = g_strjoin (" · ", line, name, NULL);
  spw_tray_menu_add (menu, label, "show-gpu",
                     g_variant_new ("(ss)", spw_source_get_key (gpu->source), gpu->device->id));
}

static void
add_offer_item (SpwTrayMenu *menu, const SpwWatchedGpu *gpu)
{
  const SpwOffer *offer = &gpu->verdict->offer;
  g_autofree char *label = spw_label_offer (gpu->snapshot, offer);
  const char *action;
  GVariant *target;

  if (label == NULL || !spw_source_can_act (gpu->source, spw_action_kind_for_remedy (offer->kind)))
    return;

  action = spw_offer_get_action (offer, spw_source_get_key (gpu->source), &target);
  spw_tray_menu_add (menu, label, action, target);
}

static void
add_resume_items (SpwTrayMenu *menu, const SpwWatchedGpu *gpu)
{
  const GPtrArray *processes = gpu->device->processes;

  for (guint i = 0; i < processes->len && spw_source_can_act (gpu->source, SPW_ACTION_RESUME); i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (processes, i);
      g_autofree char *name = NULL, *label = NULL;

      if (!process->paused || spw_job_find_paused (gpu->snapshot, process->job) != process)
        continue;

      name = spw_describe_process (gpu->snapshot, process);
      /* Translators: %s is a program's name */
      label = g_strdup_printf (_ ("Resume %s"), name);
      spw_tray_menu_add (menu, label, "resume",
                         spw_format_process_target (spw_source_get_key (gpu->source), process->pid,
                                                    process->start_ticks));
    }
}

static gboolean
is_on_offer (const SpwVerdict *verdict, const SpwModelSample *model)
{
  for (guint i = 0; i < verdict->n_devices; i++)
    if (verdict->devices[i].offer.model == model)
      return TRUE;

  return FALSE;
}

static void
add_unload_items (SpwTrayMenu *menu, SpwMonitor *monitor)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (monitor);
  SpwSource *source = spw_monitor_get_source (monitor);
  const char *host = spw_source_get_host (source);

  if (snapshot == NULL || !spw_source_can_act (source, SPW_ACTION_UNLOAD))
    return;

  for (guint i = 0; i < snapshot->models->len; i++)
    {
      const SpwModelSample *model = g_ptr_array_index (snapshot->models, i);
      g_autofree char *what = spw_describe_unloading (model);
      g_autofree char *label =
          host != NULL ? g_strdup_printf (_ ("%s: %s"), host, what) : g_strdup (what);

      if (model->can_unload && !is_on_offer (spw_monitor_get_verdict (monitor), model))
        spw_tray_menu_add (
            menu, label, "unload",
            g_variant_new ("(sss)", spw_source_get_key (source), model->server, model->name));
    }
}

static void
add_machine (SpwTrayMenu *menu, SpwMonitor *monitor)
{
  SpwWatchedGpu gpu;
  guint n_gpus = 0;

  while (spw_watched_gpu_init (&gpu, monitor, n_gpus))
    {
      add_gpu_item (menu, &gpu);
      add_offer_item (menu, &gpu);
      add_resume_items (menu, &gpu);
      n_gpus++;
    }

  add_unload_items (menu, monitor);
  if (n_gpus > 0)
    spw_tray_menu_add_separator (menu);
}

void
spw_tray_fill_menu (SpwTrayMenu *menu, SpwWatchlist *watchlist)
{
  for (guint i = 0; spw_watchlist_get (watchlist, i) != NULL; i++)
    add_machine (menu, spw_watchlist_get (watchlist, i));

  spw_tray_menu_add (menu, _ ("Show"), "show", NULL);
  spw_tray_menu_add (menu, _ ("Mute Alerts for an Hour"), "mute", NULL);
  spw_tray_menu_add (menu, _ ("Preferences"), "preferences", NULL);
  spw_tray_menu_add_separator (menu);
  spw_tray_menu_add (menu, _ ("Quit"), "quit", NULL);
  spw_tray_menu_publish (menu);
}
