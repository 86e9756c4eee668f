/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/drivers/spw-shared.h"

#include <glib/gi18n.h>

/* The processes' memory, with what they share counted about once. Buffers have no identity in
 * fdinfo, but most that are shared have two holders: an app and the compositor. */
static gint64
sum_processes (const SpwDeviceSample *device)
{
  gint64 sum = SPW_UNKNOWN, shared = 0, most_shared = 0;

  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);
      gint64 own_shared = device->integrated ? process->gtt_shared : process->vram_shared;

      sum = spw_size_add (sum, spw_device_sample_get_held (device, process));
      shared = spw_size_add (shared, own_shared);
      most_shared = MAX (most_shared, own_shared);
    }

  return spw_size_subtract (sum, shared - MAX (most_shared, shared / 2));
}

static const char *
describe_ram_basis (const SpwDeviceSample *device)
{
  if (!device->use_is_estimate)
    return _ ("RAM that is available, within the driver’s limit less what the GPU uses.");
  if (spw_is_known (device->gtt_used))
    return _ (
        "RAM that is available, within the driver’s limit less what the visible processes hold.");

  return _ ("RAM that is available, within the driver’s limit. What the GPU uses is not known.");
}

/* For a GPU that works from RAM. What is free is the RAM available, within any limit. */
void
spw_shared_estimate_ram (SpwDeviceSample *device, const SpwHostSample *host)
{
  if (!spw_is_known (device->gtt_total))
    device->gtt_total = host->memory_total;

  device->use_is_estimate = !spw_is_known (device->gtt_used);
  if (device->use_is_estimate)
    device->gtt_used = sum_processes (device);

  /* Most laptops' NPUs are never opened, and must not raise an alarm each time that RAM is short.
   */
  if (device->use_is_estimate && device->processes->len == 0 &&
      spw_device_sample_is (device, "npu"))
    device->gtt_used = 0;

  if (device->vram_total <= 0)
    device->free_basis = g_strdup (describe_ram_basis (device));
}

/* For a card whose driver tells its size to anyone, and its use only to root. */
void
spw_shared_estimate_vram (SpwDeviceSample *device)
{
  if (spw_is_known (device->vram_used) || !spw_is_known (device->vram_total) ||
      device->state != SPW_STATE_ACTIVE)
    return;

  device->vram_used = sum_processes (device);
  device->use_is_estimate = TRUE;
  device->free_is_estimate = spw_is_known (device->vram_used);
  if (device->free_is_estimate)
    device->free_basis = g_strdup (_ (
        "VRAM less what the visible processes hold. The driver tells only root how much is in use."));
}

/* TTM is the memory manager that amdgpu and xe have in common. */
char *
spw_shared_describe_ttm_setting (void)
{
  return g_strdup (
      _ ("Raise the kernel parameter ttm.pages_limit, which counts pages, and restart."));
}
