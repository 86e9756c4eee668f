/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/spw-pools.h"

static gint64
cap (gint64 size, gint64 limit)
{
  return spw_is_known (limit) ? MIN (size, limit) : size;
}

/* GTT's total is only a limit, and a boot parameter can set it above all the RAM there is. */
static gint64
get_gtt_size (const SpwDeviceSample *device, const SpwHostSample *host)
{
  return cap (device->gtt_total, host->memory_total);
}

/* What an integrated GPU can still take of the system's RAM. */
gint64
spw_pools_get_gtt_free (const SpwDeviceSample *device, const SpwHostSample *host)
{
  gint64 room = spw_host_sample_get_room (host);
  gint64 used = device->gtt_used;

  /* Where no use is told, the RAM that is left is the only sign of it. */
  if (device->use_is_estimate && !spw_is_known (room))
    return SPW_UNKNOWN;
  if (device->use_is_estimate)
    used = MAX (used, 0);

  return cap (spw_size_subtract (get_gtt_size (device, host), used), room);
}

/* A recording from before the pool was told has the pool's size as its capacity. */
static const char *
choose_larger_pool (const SpwDeviceSample *device, const SpwHostSample *host)
{
  if (device->capacity > 0)
    return device->capacity == device->vram_total ? SPW_POOL_CARVE_OUT : SPW_POOL_GTT;

  if (device->vram_total > 0 && device->vram_total >= get_gtt_size (device, host))
    return SPW_POOL_CARVE_OUT;

  return SPW_POOL_GTT;
}

static const char *
name_gtt_limit (gint64 gtt_free, const SpwHostSample *host)
{
  return gtt_free == spw_host_sample_get_room (host) ? "ram" : SPW_POOL_GTT;
}

/* A driver names the pool when a compute runtime is bound to one. Anything else can use either. */
static void
derive_integrated (SpwDeviceSample *device, const SpwHostSample *host)
{
  gboolean can_use_either = device->pool == NULL;
  gint64 carve_out_free = spw_size_subtract (device->vram_total, device->vram_used);
  gint64 gtt_free = spw_pools_get_gtt_free (device, host);
  gboolean from_gtt;

  if (can_use_either)
    device->pool = g_strdup (choose_larger_pool (device, host));

  from_gtt = spw_device_sample_works_from_gtt (device);
  if (device->capacity <= 0)
    device->capacity = from_gtt ? get_gtt_size (device, host) : device->vram_total;

  device->free_is_estimate = TRUE;
  if (spw_is_known (device->free) || device->capacity <= 0 ||
      !spw_is_known (from_gtt ? gtt_free : carve_out_free))
    return;

  if (can_use_either && gtt_free != carve_out_free)
    from_gtt = gtt_free > carve_out_free;

  device->free = from_gtt ? gtt_free : carve_out_free;
  g_free (device->binding_limit);
  device->binding_limit =
      g_strdup (from_gtt ? name_gtt_limit (gtt_free, host) : SPW_POOL_CARVE_OUT);
}

/* Figures that a driver or a recording has given stand. */
void
spw_pools_derive_free (SpwDeviceSample *device, const SpwHostSample *host)
{
  if (device->integrated)
    derive_integrated (device, host);
  else if (device->capacity <= 0)
    device->capacity = device->vram_total;

  if (device->capacity == 0)
    device->capacity = SPW_UNKNOWN;
  if (!device->integrated && !spw_is_known (device->free))
    device->free = spw_size_subtract (device->capacity, device->vram_used);
}
