/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/drivers/spw-shared.h"

#include <glib/gi18n.h>

static gint64
sum_processes (const SpwDeviceSample *device)
{
  gint64 sum = SPW_UNKNOWN;

  for (guint i = 0; i < device->processes->len; i++)
    sum = spw_size_add (sum, spw_device_sample_get_held (device, device->processes->pdata[i]));

  return sum;
}

/* For a GPU that works from RAM alone. What is free is the RAM available, within any limit. */
void
spw_shared_estimate_ram (SpwDeviceSample *device, const SpwHostSample *host)
{
  const char *basis =
      _ ("RAM that is available, within the driver’s limit less what the GPU uses.");

  if (!spw_is_known (device->gtt_total))
    device->gtt_total = host->memory_total;

  if (!spw_is_known (device->gtt_used))
    {
      device->gtt_used = sum_processes (device);
      basis =
          spw_is_known (device->gtt_used)
              ? _ ("RAM that is available, within the driver’s limit less what the visible processes hold.")
              : _ ("RAM that is available, within the driver’s limit. What the GPU uses is not known.");
    }

  if (spw_is_known (host->memory_available))
    device->free = MIN (spw_size_subtract (device->gtt_total, MAX (device->gtt_used, 0)),
                        host->memory_available);
  device->free_basis = g_strdup (basis);
}

/* For a card whose driver tells its size to anyone, and its use only to root. */
void
spw_shared_estimate_vram (SpwDeviceSample *device)
{
  if (spw_is_known (device->vram_used) || !spw_is_known (device->vram_total) ||
      device->state != SPW_STATE_ACTIVE)
    return;

  device->vram_used = sum_processes (device);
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
