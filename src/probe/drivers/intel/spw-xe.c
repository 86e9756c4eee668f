/* SPDX-License-Identifier: GPL-3.0-or-later */

#include <unistd.h>
#include <xf86drm.h>

#include "probe/drivers/intel/spw-intel.h"
#include "probe/drivers/intel/spw-xe-api.h"
#include "probe/drivers/spw-dmem.h"
#include "probe/drivers/spw-shared.h"
#include "probe/spw-file.h"
#include "probe/spw-nodes.h"

static gboolean
xe_claims (const SpwGpu *gpu)
{
  return spw_gpu_has_driver (gpu, "xe");
}

/* Older kernels tell use only to root, and 0 to everyone else. */
static gint64
get_used (guint64 used)
{
  return used > 0 ? spw_size_scale (used, 1) : SPW_UNKNOWN;
}

static void
add_region (const SpwXeRegion *region, SpwDeviceSample *sample)
{
  if (region->mem_class == SPW_XE_MEM_REGION_CLASS_SYSMEM)
    {
      sample->gtt_total = spw_size_scale (region->total_size, 1);
      sample->gtt_used = get_used (region->used);
    }
  else if (region->mem_class == SPW_XE_MEM_REGION_CLASS_VRAM)
    {
      sample->vram_total =
          spw_size_add (sample->vram_total, spw_size_scale (region->total_size, 1));
      sample->vram_used = spw_size_add (sample->vram_used, get_used (region->used));
      sample->visible_vram_total =
          spw_size_add (sample->visible_vram_total, spw_size_scale (region->cpu_visible_size, 1));
      sample->visible_vram_used =
          spw_size_add (sample->visible_vram_used, get_used (region->cpu_visible_used));
    }
}

/* The first call only tells the reply's size, which the second must be given exactly. */
gboolean
spw_xe_ask (int fd, guint subject, gpointer reply, gsize size)
{
  SpwXeQuery query = { .query = subject };

  if (drmIoctl (fd, SPW_IOCTL_XE_DEVICE_QUERY, &query) != 0 || query.size < sizeof (SpwXeRegions) ||
      query.size > size)
    return FALSE;

  query.data = (uintptr_t) reply;
  return drmIoctl (fd, SPW_IOCTL_XE_DEVICE_QUERY, &query) == 0;
}

static gboolean
query_regions (SpwRenderNode *node, SpwDeviceSample *sample)
{
  g_autofree SpwXeRegions *reply = g_malloc (SPW_INTEL_REPLY_BYTES);
  gsize room = (SPW_INTEL_REPLY_BYTES - sizeof *reply) / sizeof (SpwXeRegion);

  if (!spw_render_node_query (node, spw_xe_ask, SPW_XE_DEVICE_QUERY_MEM_REGIONS, reply,
                              SPW_INTEL_REPLY_BYTES))
    return FALSE;

  for (gsize i = 0; i < MIN (reply->num_mem_regions, room); i++)
    add_region (&reply->mem_regions[i], sample);

  return TRUE;
}

/* Past this, buffers are swapped out whatever the region's size. */
static void
apply_ttm_limit (const SpwGpu *gpu, SpwDeviceSample *sample)
{
  g_autofree char *dir = spw_file_path (gpu->sysroot, "sys/module/ttm/parameters");
  gint64 limit = spw_size_scale (spw_file_read_count (dir, "pages_limit"), sysconf (_SC_PAGESIZE));

  if (limit > 0 &&
      (spw_is_known (sample->gtt_total) ? limit < sample->gtt_total : sample->integrated))
    sample->gtt_total = limit;
  if (sample->integrated)
    sample->gtt_setting = spw_shared_describe_ttm_setting ();
}

static void
xe_read_memory (SpwReading *reading)
{
  SpwRenderNode *node = &((SpwIntel *) reading->state)->node;
  gboolean has_regions =
      spw_render_node_begin (node, reading) && query_regions (node, reading->sample);

  spw_dmem_read (reading->gpu, reading->sample);
  spw_intel_finish_memory (reading, has_regions);
  if (!reading->held_back)
    apply_ttm_limit (reading->gpu, reading->sample);
}

static void
xe_read_sensors (SpwReading *reading)
{
  static const SpwIntelFiles files = { "gtidle/idle_residency_ms", "freq0/act_freq",
                                       "freq0/rp0_freq", "freq0/throttle/reason_" };
  g_autofree char *gt_dir = g_build_filename (reading->gpu->dir, "tile0/gt0", NULL);

  spw_intel_read_sensors (reading, gt_dir, &files);
}

const SpwDriver spw_xe_driver = {
  .name = "xe",
  .claims = xe_claims,
  .state_size = sizeof (SpwIntel),
  .clear_state = spw_intel_clear,
  .read_memory = xe_read_memory,
  .read_sensors = xe_read_sensors,
  .complete = spw_intel_complete,
  .check_access = spw_nodes_check_gpu,
  .fdinfo_wakes = TRUE,
  .fdinfo_since = SPW_KERNEL_VERSION (6, 8),
  .allocator = &spw_xe_allocator,
  .runtimes = { &spw_level_zero_runtime, &spw_mesa_runtime },
};
