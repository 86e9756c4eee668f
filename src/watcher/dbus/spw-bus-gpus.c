/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/dbus/spw-bus-gpus.h"

#include "history/spw-bucket.h"
#include "snapshot/spw-apps.h"
#include "snapshot/wording/spw-phrases.h"
#include "snapshot/wording/spw-trouble-phrases.h"
#include "watcher/spw-dbus.h"

#define MAX_HOLDERS 5

static SpwDbusGpu1 *
get_interface (GDBusObject *object)
{
  return SPW_DBUS_GPU1 (
      g_dbus_object_get_interface (object, spw_dbus_gpu1_interface_info ()->name));
}

/* Lists the largest holders. An app's sum goes by the PID of its largest process. */
static GVariant *
list_holders (const SpwDeviceSample *device)
{
  GVariantBuilder list = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(sxxx)"));

  for (guint i = 0; i < MIN (device->apps->len, MAX_HOLDERS); i++)
    {
      const SpwProcessSample *app = g_ptr_array_index (device->apps, i);
      const SpwProcessSample *largest = spw_app_get_member (app, 0);

      g_variant_builder_add (&list, "(sxxx)", app->label != NULL ? app->label : "", largest->pid,
                             largest->start_ticks, spw_device_sample_get_held (device, app));
    }

  return g_variant_builder_end (&list);
}

static GVariant *
list_paused (const SpwDeviceSample *device)
{
  GVariantBuilder list = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(sxxx)"));

  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      if (process->paused)
        g_variant_builder_add (&list, "(sxxx)", process->label, process->pid, process->start_ticks,
                               spw_device_sample_get_held (device, process));
    }

  return g_variant_builder_end (&list);
}

static GVariant *
describe_culprit (const SpwCulprit *culprit)
{
  const SpwProcessSample *process = culprit->process;
  const gint64 unknown = SPW_UNKNOWN;

  if (process == NULL)
    return g_variant_new ("(sxxx)", "", unknown, unknown, unknown);

  return g_variant_new ("(sxxx)", process->label, process->pid, process->start_ticks,
                        culprit->grew);
}

static GVariant *
describe_offer (SpwSource *source, const SpwSnapshot *snapshot, const SpwOffer *offer)
{
  g_autofree char *label = spw_label_offer (snapshot, offer);
  const gint64 unknown = SPW_UNKNOWN;

  if (label == NULL || !spw_source_can_act (source, spw_action_kind_for_remedy (offer->kind)))
    return g_variant_new ("(ssssxx)", "", "", "", "", unknown, unknown);
  if (offer->kind == SPW_REMEDY_UNLOAD)
    return g_variant_new ("(ssssxx)", label, "unload", offer->model->server, offer->model->name,
                          unknown, unknown);

  return g_variant_new ("(ssssxx)", label, spw_remedy_kind_to_string (offer->kind), "", "",
                        offer->process->pid, offer->process->start_ticks);
}

/* Sets the severity and the sentences, so that a panel needs no rule and no phrase of its own. */
static void
set_words (SpwDbusGpu1 *gpu,
           SpwSource *source,
           const SpwSnapshot *snapshot,
           const SpwDeviceSample *device,
           const SpwDeviceVerdict *verdict)
{
  g_autofree char *title = spw_describe_gpu_at (
      spw_source_get_kind (source) == SPW_SOURCE_REMOTE ? spw_source_get_title (source) : NULL,
      snapshot, device);
  g_autofree char *summary = spw_summarize_gpu (device, verdict);

  spw_dbus_gpu1_set_severity (
      gpu, spw_severity_to_string (MAX (
               verdict->severity, verdict->is_filling ? SPW_SEVERITY_LOW : SPW_SEVERITY_NONE)));
  spw_dbus_gpu1_set_title (gpu, title);
  spw_dbus_gpu1_set_summary (gpu, summary);
  spw_dbus_gpu1_set_offer (gpu, describe_offer (source, snapshot, &verdict->offer));
}

/* Sets the figures. The skeleton signals only the properties whose values have changed. */
static void
set_figures (SpwDbusGpu1 *gpu, const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  spw_dbus_gpu1_set_name (gpu, device->name);
  spw_dbus_gpu1_set_integrated (gpu, device->integrated);
  spw_dbus_gpu1_set_state (gpu, spw_state_to_string (device->state));
  spw_dbus_gpu1_set_level (gpu, spw_level_to_string (verdict->level));
  spw_dbus_gpu1_set_spilling (gpu, verdict->spill == SPW_SPILL_SPILLING);
  spw_dbus_gpu1_set_capacity (gpu, device->capacity);
  spw_dbus_gpu1_set_free (gpu, device->free);
  spw_dbus_gpu1_set_free_is_estimate (gpu, device->free_is_estimate);
  spw_dbus_gpu1_set_stale (gpu, device->stale);
  spw_dbus_gpu1_set_used (gpu, spw_device_sample_get_used (device));
  spw_dbus_gpu1_set_gtt_used (gpu, device->gtt_used);
  spw_dbus_gpu1_set_spilled (gpu, device->spilled);
  spw_dbus_gpu1_set_busy_percent (
      gpu, isnan (device->busy_percent) ? -1 : (int) lround (device->busy_percent));
  spw_dbus_gpu1_set_holders (gpu, list_holders (device));
  spw_dbus_gpu1_set_paused (gpu, list_paused (device));
  spw_dbus_gpu1_set_culprit (gpu, describe_culprit (&verdict->culprit));
}

char *
spw_bus_gpus_get_path (GDBusObjectManagerServer *manager, const char *source, const char *id)
{
  g_autofree char *first = g_dbus_escape_object_path (source);
  g_autofree char *second = g_dbus_escape_object_path (id);

  return g_strjoin ("/", g_dbus_object_manager_get_object_path (G_DBUS_OBJECT_MANAGER (manager)),
                    first, second, NULL);
}

/* Updates the object of one GPU. A new one is exported only once it has its figures. */
static void
update_one (GDBusObjectManagerServer *manager,
            SpwSource *source,
            const SpwSnapshot *snapshot,
            const SpwVerdict *verdict,
            guint index)
{
  const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, index);
  g_autofree char *path = spw_bus_gpus_get_path (manager, spw_source_get_key (source), device->id);
  g_autoptr (GDBusObject) exported =
      g_dbus_object_manager_get_object (G_DBUS_OBJECT_MANAGER (manager), path);
  g_autoptr (SpwDbusGpu1) gpu =
      exported != NULL ? get_interface (exported) : spw_dbus_gpu1_skeleton_new ();
  g_autoptr (GDBusObjectSkeleton) object = NULL;

  spw_dbus_gpu1_set_index (gpu, index);
  set_figures (gpu, device, &verdict->devices[index]);
  set_words (gpu, source, snapshot, device, &verdict->devices[index]);
  if (exported != NULL)
    return;

  spw_dbus_gpu1_set_source (gpu, spw_source_get_key (source));
  spw_dbus_gpu1_set_id (gpu, device->id);
  g_dbus_interface_skeleton_flush (G_DBUS_INTERFACE_SKELETON (gpu));
  object = g_dbus_object_skeleton_new (path);
  g_dbus_object_skeleton_add_interface (object, G_DBUS_INTERFACE_SKELETON (gpu));
  g_dbus_object_manager_server_export (manager, object);
}

/* @snapshot is NULL to remove them all. */
static void
remove_vanished (GDBusObjectManagerServer *manager, const char *source, const SpwSnapshot *snapshot)
{
  GList *objects = g_dbus_object_manager_get_objects (G_DBUS_OBJECT_MANAGER (manager));

  for (GList *item = objects; item != NULL; item = item->next)
    {
      g_autoptr (SpwDbusGpu1) gpu = get_interface (item->data);

      if (g_str_equal (spw_dbus_gpu1_get_source (gpu), source) &&
          (snapshot == NULL ||
           !spw_snapshot_find_device (snapshot, spw_dbus_gpu1_get_id (gpu), NULL)))
        g_dbus_object_manager_server_unexport (manager, g_dbus_object_get_object_path (item->data));
    }

  g_list_free_full (objects, g_object_unref);
}

void
spw_bus_gpus_update (GDBusObjectManagerServer *manager,
                     SpwSource *source,
                     const SpwSnapshot *snapshot,
                     const SpwVerdict *verdict)
{
  remove_vanished (manager, spw_source_get_key (source), snapshot);
  for (guint i = 0; i < snapshot->devices->len; i++)
    update_one (manager, source, snapshot, verdict, i);
}

void
spw_bus_gpus_remove (GDBusObjectManagerServer *manager, const char *source)
{
  remove_vanished (manager, source, NULL);
}
