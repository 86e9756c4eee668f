/* SPDX-License-Identifier: GPL-3.0-or-later */

#include <i915_drm.h>
#include <xf86drm.h>

#include "probe/drivers/intel/spw-intel.h"
#include "probe/spw-file.h"
#include "probe/spw-nodes.h"

G_STATIC_ASSERT (sizeof (struct drm_i915_memory_region_info) == 88);

static gboolean
i915_claims (const SpwGpu *gpu)
{
  return spw_gpu_has_driver (gpu, "i915");
}

/* The ioctl can succeed and leave an error in the length. */
static gboolean
run_query (int fd, struct drm_i915_query_item *item, gsize room)
{
  struct drm_i915_query query = { .num_items = 1, .items_ptr = (uintptr_t) item };

  return drmIoctl (fd, DRM_IOCTL_I915_QUERY, &query) == 0 &&
         item->length >= (int) sizeof (struct drm_i915_query_memory_regions) &&
         item->length <= (int) room;
}

/* The first call only tells the reply's length. */
static gboolean
ask (int fd, guint subject, gpointer reply, gsize size)
{
  struct drm_i915_query_item item = { .query_id = subject };

  if (!run_query (fd, &item, size))
    return FALSE;

  item.data_ptr = (uintptr_t) reply;
  return run_query (fd, &item, size);
}

/* Without CAP_PERFMON a region looks empty, so exactly nothing used is unknown. */
static gint64
get_used (guint64 size, guint64 unallocated)
{
  return unallocated < size ? spw_size_scale (size - unallocated, 1) : SPW_UNKNOWN;
}

static void
add_region (const struct drm_i915_memory_region_info *region, SpwDeviceSample *sample)
{
  if (region->region.memory_class != I915_MEMORY_CLASS_DEVICE)
    return;

  sample->vram_total = spw_size_add (sample->vram_total, spw_size_scale (region->probed_size, 1));
  sample->vram_used =
      spw_size_add (sample->vram_used, get_used (region->probed_size, region->unallocated_size));
  if (region->probed_cpu_visible_size > 0)
    {
      sample->visible_vram_total = spw_size_scale (region->probed_cpu_visible_size, 1);
      sample->visible_vram_used =
          get_used (region->probed_cpu_visible_size, region->unallocated_cpu_visible_size);
    }
}

/* The system region is of no use: it is all of RAM, and looks empty even to root. */
static gboolean
query_regions (SpwRenderNode *node, SpwDeviceSample *sample)
{
  g_autofree struct drm_i915_query_memory_regions *reply = g_malloc (SPW_INTEL_REPLY_BYTES);
  gsize room = (SPW_INTEL_REPLY_BYTES - sizeof *reply) / sizeof *reply->regions;

  if (!spw_render_node_query (node, ask, DRM_I915_QUERY_MEMORY_REGIONS, reply,
                              SPW_INTEL_REPLY_BYTES))
    return FALSE;

  for (gsize i = 0; i < MIN (reply->num_regions, room); i++)
    add_region (&reply->regions[i], sample);

  return TRUE;
}

/* The first line is "1234 shrinkable [0 free] objects, 567890 bytes". Only root can read it. */
static gint64
read_debugfs_bytes (const SpwGpu *gpu)
{
  g_autofree char *dri = spw_file_path (gpu->sysroot, "sys/kernel/debug/dri");
  const SpwNode *card = spw_gpu_find_node (gpu, "card");
  g_autofree char *file = g_build_filename (card != NULL ? card->name + strlen ("card") : gpu->id,
                                            "i915_gem_objects", NULL);
  g_autofree char *text = spw_file_read_line (dri, file);
  const char *rest = text != NULL ? strstr (text, "objects,") : NULL;
  gint64 bytes = spw_parse_count (rest != NULL ? rest + strlen ("objects,") : NULL, 10, &rest);

  return g_str_has_prefix (rest, " bytes") ? spw_size_scale (bytes, 1) : SPW_UNKNOWN;
}

static void
i915_read_memory (SpwReading *reading)
{
  SpwRenderNode *node = &((SpwIntel *) reading->state)->node;

  spw_intel_finish_memory (reading, spw_render_node_begin (node, reading) &&
                                        query_regions (node, reading->sample));
  if (reading->sample->integrated && reading->access != SPW_ACCESS_NONE)
    reading->sample->gtt_used = read_debugfs_bytes (reading->gpu);
}

static void
i915_read_sensors (SpwReading *reading)
{
  const char *card_dir =
      reading->gpu->card_dir != NULL ? reading->gpu->card_dir : reading->gpu->dir;
  g_autofree char *gt_dir = g_build_filename (card_dir, "gt/gt0", NULL);
  SpwIntelFiles files = { "rc6_residency_ms", "rps_act_freq_mhz", "rps_RP0_freq_mhz",
                          "throttle_reason_" };
  gboolean has_gt = spw_file_exists (gt_dir, "");

  /* Before Linux 5.19. */
  if (!has_gt)
    files = (SpwIntelFiles){ "power/rc6_residency_ms", "gt_act_freq_mhz", "gt_RP0_freq_mhz",
                             "throttle_reason_" };
  if (spw_file_says (card_dir, has_gt ? "gt/gt0/rc6_enable" : "power/rc6_enable", "0"))
    files.idle_ms = NULL;

  spw_intel_read_sensors (reading, has_gt ? gt_dir : card_dir, &files);
}

const SpwDriver spw_i915_driver = {
  .name = "i915",
  .claims = i915_claims,
  .state_size = sizeof (SpwIntel),
  .clear_state = spw_intel_clear,
  .read_memory = i915_read_memory,
  .read_sensors = i915_read_sensors,
  .complete = spw_intel_complete,
  .check_access = spw_nodes_check_gpu,
  .fdinfo_since = SPW_KERNEL_VERSION (6, 8),
  .allocator = &spw_i915_allocator,
  .runtimes = { &spw_level_zero_runtime, &spw_mesa_runtime },
};
