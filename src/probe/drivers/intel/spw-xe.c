/* SPDX-License-Identifier: GPL-3.0-or-later */

#include <unistd.h>
#include <xf86drm.h>

#include "probe/drivers/intel/spw-intel.h"
#include "probe/drivers/spw-dmem.h"
#include "probe/drivers/spw-shared.h"
#include "probe/spw-file.h"
#include "probe/spw-nodes.h"

#define MAX_REPLY_BYTES 65536

/* The oldest libdrm that is supported has no xe_drm.h. */
#define XE_QUERY_MEMORY_REGIONS 1
#define XE_CLASS_SYSTEM 0
#define XE_CLASS_VRAM 1
#define XE_IOCTL_QUERY DRM_IOWR (DRM_COMMAND_BASE, Query)

typedef struct
{
  guint64 extensions;
  guint32 query;
  guint32 size;
  guint64 data;
  guint64 reserved[2];
} Query;

typedef struct
{
  guint16 mem_class;
  guint16 instance;
  guint32 min_page_size;
  guint64 total_size;
  guint64 used;
  guint64 cpu_visible_size;
  guint64 cpu_visible_used;
  guint64 reserved[6];
} Region;

typedef struct
{
  guint32 n_regions;
  guint32 padding;
  Region regions[];
} Reply;

G_STATIC_ASSERT (sizeof (Query) == 40 && offsetof (Query, data) == 16);
G_STATIC_ASSERT (sizeof (Region) == 88 && offsetof (Region, used) == 16);
G_STATIC_ASSERT (offsetof (Reply, regions) == 8);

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
add_region (const Region *region, SpwDeviceSample *sample)
{
  if (region->mem_class == XE_CLASS_SYSTEM)
    {
      sample->gtt_total = spw_size_scale (region->total_size, 1);
      sample->gtt_used = get_used (region->used);
    }
  else if (region->mem_class == XE_CLASS_VRAM)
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

static gboolean
query_regions (int fd, SpwDeviceSample *sample)
{
  Query query = { .query = XE_QUERY_MEMORY_REGIONS };
  g_autofree Reply *reply = NULL;
  gsize room;

  if (drmIoctl (fd, XE_IOCTL_QUERY, &query) != 0 || query.size < sizeof *reply ||
      query.size > MAX_REPLY_BYTES)
    return FALSE;

  reply = g_malloc0 (query.size);
  room = (query.size - sizeof *reply) / sizeof (Region);
  query.data = (uintptr_t) reply;
  if (drmIoctl (fd, XE_IOCTL_QUERY, &query) != 0)
    return FALSE;

  for (gsize i = 0; i < MIN (reply->n_regions, room); i++)
    add_region (&reply->regions[i], sample);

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
  int fd = spw_render_node_begin (&((SpwIntel *) reading->state)->node, reading);
  gboolean has_regions = fd >= 0 && query_regions (fd, reading->sample);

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
  .runtimes = { &spw_level_zero_runtime, &spw_mesa_runtime },
};
