/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "client/objects/spw-device-list.h"

static void
remove_vanished (GListStore *list, const SpwSnapshot *snapshot)
{
  for (guint i = g_list_model_get_n_items (G_LIST_MODEL (list)); i > 0; i--)
    {
      g_autoptr (SpwDevice) device = g_list_model_get_item (G_LIST_MODEL (list), i - 1);

      if (!spw_snapshot_find_device (snapshot, spw_device_get_id (device), NULL))
        g_list_store_remove (list, i - 1);
    }
}

/* Both lists are sorted by id, so a device that is not at its place is new. */
static void
update_one (GListStore *list, SpwSnapshot *snapshot, SpwVerdict *verdict, guint index)
{
  const SpwDeviceSample *sample = g_ptr_array_index (snapshot->devices, index);
  g_autoptr (SpwDevice) listed = g_list_model_get_item (G_LIST_MODEL (list), index);
  gboolean is_new = listed == NULL || !g_str_equal (spw_device_get_id (listed), sample->id);
  g_autoptr (SpwDevice) device = is_new ? spw_device_new () : g_object_ref (listed);

  spw_device_update (device, snapshot, index, verdict);
  if (is_new)
    g_list_store_insert (list, index, device);
}

void
spw_device_list_update (GListStore *list, SpwSnapshot *snapshot, SpwVerdict *verdict)
{
  remove_vanished (list, snapshot);
  for (guint i = 0; i < snapshot->devices->len; i++)
    update_one (list, snapshot, verdict, i);
}

SpwDevice *
spw_device_list_find (GListModel *list, const char *id)
{
  for (guint i = 0; i < g_list_model_get_n_items (list); i++)
    {
      g_autoptr (SpwDevice) device = g_list_model_get_item (list, i);

      if (g_strcmp0 (spw_device_get_id (device), id) == 0)
        return device;
    }

  return NULL;
}
