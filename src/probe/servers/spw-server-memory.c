/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/servers/spw-server-memory.h"

#include <glib/gi18n.h>

static SpwDeviceSample *
find_least_explained (const SpwSnapshot *snapshot)
{
  SpwDeviceSample *found = NULL;

  for (guint i = 0; i < snapshot->devices->len; i++)
    if (((SpwDeviceSample *) snapshot->devices->pdata[i])->unattributed >
        (found != NULL ? found->unattributed : 0))
      found = snapshot->devices->pdata[i];

  return found;
}

static void
drop_hint_at_hidden_processes (SpwSnapshot *snapshot, const SpwDeviceSample *device)
{
  for (guint i = snapshot->problems->len; i > 0; i--)
    {
      const SpwProblem *problem = g_ptr_array_index (snapshot->problems, i - 1);

      if (g_strcmp0 (problem->source, "processes") == 0 &&
          g_strcmp0 (problem->device, device->id) == 0)
        g_ptr_array_remove_index (snapshot->problems, i - 1);
    }
}

static void
add_row (SpwDeviceSample *device, const SpwProcessSample *runner, gint64 size)
{
  SpwProcessSample *row = spw_device_sample_ensure_process (device, runner->pid);

  spw_fields_merge (spw_process_fields, row, runner);
  row->vram = size;
  row->vram_is_estimate = row->vram_from_server = TRUE;
}

/* The figure goes where most is unexplained, and never claims more than that. */
static void
explain_remainders (SpwSnapshot *snapshot, const SpwProcessSample *runner, gint64 size)
{
  SpwDeviceSample *device;

  for (guint n = 0; size > (n > 0 ? SPW_NOTABLE_REMAINDER : 0) &&
                    (device = find_least_explained (snapshot)) != NULL;
       n++)
    {
      gint64 part = MIN (size, device->unattributed);

      add_row (device, runner, part);
      device->unattributed -= part;
      size -= part;
      if (device->unattributed < SPW_NOTABLE_REMAINDER)
        drop_hint_at_hidden_processes (snapshot, device);
    }
}

static gboolean
has_discrete_gpu (const SpwSnapshot *snapshot)
{
  for (guint i = 0; i < snapshot->devices->len; i++)
    if (!((SpwDeviceSample *) snapshot->devices->pdata[i])->integrated)
      return TRUE;

  return FALSE;
}

static gint64
get_room (const SpwDeviceSample *device)
{
  return spw_size_subtract (device->integrated ? device->gtt_total : device->vram_total,
                            MAX (spw_device_sample_get_used (device), 0));
}

/* Of the GPUs whose driver tells no use, the one with the most room; NULL if there is none. Servers
 * take an integrated GPU only for lack of a card, and never an NPU. */
static SpwDeviceSample *
find_unmeasured (const SpwSnapshot *snapshot)
{
  gboolean has_card = has_discrete_gpu (snapshot);
  SpwDeviceSample *found = NULL;

  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);

      if (device->use_is_estimate && device->integrated != has_card &&
          !spw_device_sample_is (device, "npu") &&
          get_room (device) > (found != NULL ? get_room (found) : 0))
        found = device;
    }

  return found;
}

static void
add_use (SpwDeviceSample *device, const SpwProcessSample *runner, gint64 size)
{
  gint64 *used = device->integrated ? &device->gtt_used : &device->vram_used;

  *used = spw_size_add (*used, size);
  device->unattributed = spw_size_add (device->unattributed, runner != NULL ? 0 : size);
  if (runner != NULL)
    add_row (device, runner, size);

  device->free_is_estimate = TRUE;
  g_free (device->free_basis);
  device->free_basis = g_strdup (_ (
      "The driver does not tell how much is in use, so that is what the visible processes hold and what model servers report."));
}

/* Whether the use that no process explains, on all GPUs together, is most of @size. */
static gboolean
can_remainders_explain (const SpwSnapshot *snapshot, gint64 size)
{
  gint64 sum = 0;

  for (guint i = 0; i < snapshot->devices->len; i++)
    if (!((SpwDeviceSample *) snapshot->devices->pdata[i])->use_is_estimate)
      sum = spw_size_add (sum, ((SpwDeviceSample *) snapshot->devices->pdata[i])->unattributed);

  return sum >= size * 3 / 4;
}

/* Whether the free memory of any GPU in @snapshot depends on what the servers say. */
gboolean
spw_server_memory_affects_free (const SpwSnapshot *snapshot)
{
  return find_unmeasured (snapshot) != NULL;
}

/* Gives @size bytes to @runner, which is NULL if the model's process is not known. A server does
 * not say which GPU. Where a driver has measured that much, the figure only explains it; otherwise
 * it counts as use on a GPU whose driver measures none. @snapshot is not sealed yet. */
void
spw_server_memory_add (SpwSnapshot *snapshot, const SpwProcessSample *runner, gint64 size)
{
  SpwDeviceSample *device;

  if (size <= 0)
    return;

  if (!can_remainders_explain (snapshot, size))
    while (size > 0 && (device = find_unmeasured (snapshot)) != NULL)
      {
        gint64 part = MIN (size, get_room (device));

        add_use (device, runner, part);
        size -= part;
      }

  if (runner != NULL)
    explain_remainders (snapshot, runner, size);
}
