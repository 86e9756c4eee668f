/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/drivers/amd/spw-rocm-pool.h"

#include "snapshot/spw-pools.h"

/* A process that works from managed memory keeps no more than this in a pool. */
#define LITTLE_BYTES SPW_GIB
#define SHORT_OF_RAM_PERCENT 10
#define LITTLE_RSS_PERCENT 10

typedef struct
{
  gint64 carve_out;
  gint64 gtt;
} Pools;

static void
add_process (Pools *pools, const SpwProcessSample *process)
{
  pools->carve_out = spw_size_add (pools->carve_out, process->vram);
  pools->gtt = spw_size_add (pools->gtt, process->gtt);
}

/* Whether ROCm's processes are listed, and have little RAM resident between them. */
static gboolean
has_little_resident (const SpwDeviceSample *device, const SpwHostSample *host)
{
  gint64 rss = SPW_UNKNOWN;

  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      if (process->busy_is_partial && !spw_is_known (process->rss))
        return FALSE;
      if (process->busy_is_partial)
        rss = spw_size_add (rss, process->rss);
    }

  return spw_is_known (rss) && rss < host->memory_total * LITTLE_RSS_PERCENT / 100;
}

/* hipMallocManaged takes plain RAM, which neither pool counts. */
static gboolean
may_work_from_plain_ram (const SpwDeviceSample *device, const SpwHostSample *host)
{
  gint64 room = spw_host_sample_get_room (host);

  return device->compute_requested < LITTLE_BYTES && spw_is_known (room) &&
         room < host->memory_total * SHORT_OF_RAM_PERCENT / 100 &&
         !has_little_resident (device, host) &&
         spw_pools_get_gtt_free (device, host) <
             spw_size_subtract (device->vram_total, device->vram_used);
}

static const char *
name_pool (gboolean is_gtt)
{
  return is_gtt ? SPW_POOL_GTT : SPW_POOL_CARVE_OUT;
}

/* For processes that cannot be read: the pool whose @unexplained use is enough to be theirs. Where
 * both are, the larger pool, as current kernels choose. */
static const char *
guess_pool (const SpwDeviceSample *device, const Pools *unexplained)
{
  gint64 enough = device->compute_requested * 9 / 10;

  if (unexplained->carve_out >= enough && unexplained->gtt >= enough)
    return name_pool (device->gtt_total > device->vram_total);

  return name_pool (unexplained->gtt >= unexplained->carve_out);
}

/* One of SPW_POOL_…, or NULL if ROCm holds nothing. @device has its processes. */
const char *
spw_rocm_find_pool (const SpwDeviceSample *device, const SpwHostSample *host)
{
  Pools rocm = { 0 }, others = { 0 };
  gboolean has_hidden = FALSE;

  if (!spw_is_known (device->compute_requested) || device->vram_total <= 0)
    return NULL;
  if (may_work_from_plain_ram (device, host))
    return SPW_POOL_GTT;
  if (device->compute_requested == 0)
    return NULL;

  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      if (process->busy_is_partial && process->vram_is_estimate)
        has_hidden = TRUE;
      else
        add_process (process->busy_is_partial ? &rocm : &others, process);
    }

  if (!has_hidden && rocm.carve_out + rocm.gtt > 0)
    return name_pool (rocm.gtt >= rocm.carve_out);

  /* In a container no process is known to be ROCm's, so any of the others may be. */
  if (!has_hidden)
    others = (Pools){ 0 };

  return guess_pool (device, &(Pools){ spw_size_subtract (device->vram_used, others.carve_out),
                                       spw_size_subtract (device->gtt_used, others.gtt) });
}
