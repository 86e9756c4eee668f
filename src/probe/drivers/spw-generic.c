/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Any other DRM or accel driver: hwmon, its clients' fdinfo, and memory queries where it has them.
 */

#include "config.h"

#include <glib/gi18n.h>
#include <xf86drm.h>

/* These rely on the header above. */
#include <nouveau_drm.h>
#include <radeon_drm.h>

#include "base/spw-format.h"
#include "probe/drivers/spw-device-kind.h"
#include "probe/drivers/spw-dmem.h"
#include "probe/drivers/spw-hwmon.h"
#include "probe/drivers/spw-render-node.h"
#include "probe/drivers/spw-shared.h"
#include "probe/spw-nodes.h"

/* Newer than the oldest libdrm that is supported. */
#define NOUVEAU_PARAM_VRAM_USED 19

static gboolean
generic_claims (const SpwGpu *gpu)
{
  if (spw_gpu_is_display_controller (gpu))
    return FALSE;

  /* A device with a card node alone only shows pictures. */
  return spw_gpu_find_node (gpu, "renderD") != NULL || spw_gpu_find_node (gpu, "accel") != NULL;
}

static gboolean
ask_radeon_usage (int fd, guint request, gpointer bytes, gsize size)
{
  struct drm_radeon_info info = { .request = request, .value = (uintptr_t) bytes };

  return drmCommandWriteRead (fd, DRM_RADEON_INFO, &info, sizeof info) == 0;
}

static gboolean
ask_radeon_sizes (int fd, guint unused, gpointer sizes, gsize size)
{
  return drmCommandWriteRead (fd, DRM_RADEON_GEM_INFO, sizes, size) == 0;
}

static gboolean
ask_nouveau (int fd, guint parameter, gpointer value, gsize size)
{
  struct drm_nouveau_getparam query = { .param = parameter };
  int code = drmCommandWriteRead (fd, DRM_NOUVEAU_GETPARAM, &query, sizeof query);

  *(guint64 *) value = query.value;
  return code == 0;
}

static gint64
query_size (SpwRenderNode *node, SpwQueryFunc ask, guint subject)
{
  guint64 bytes;

  return spw_render_node_query (node, ask, subject, &bytes, sizeof bytes)
             ? spw_size_scale (bytes, 1)
             : SPW_UNKNOWN;
}

static void
query_radeon (SpwRenderNode *node, SpwDeviceSample *sample)
{
  struct drm_radeon_gem_info sizes;

  if (!spw_render_node_query (node, ask_radeon_sizes, 0, &sizes, sizeof sizes))
    return;

  sample->vram_total = spw_size_scale (sizes.vram_size, 1);
  sample->visible_vram_total = spw_size_scale (sizes.vram_visible, 1);
  sample->gtt_total = spw_size_scale (sizes.gart_size, 1);
  sample->vram_used = query_size (node, ask_radeon_usage, RADEON_INFO_VRAM_USAGE);
  sample->gtt_used = query_size (node, ask_radeon_usage, RADEON_INFO_GTT_USAGE);
}

static void
query_nouveau (SpwRenderNode *node, SpwDeviceSample *sample)
{
  sample->vram_total = query_size (node, ask_nouveau, NOUVEAU_GETPARAM_FB_SIZE);
  sample->vram_used = query_size (node, ask_nouveau, NOUVEAU_PARAM_VRAM_USED);
}

static void
query_memory (SpwReading *reading, void (*query) (SpwRenderNode *node, SpwDeviceSample *sample))
{
  if (spw_render_node_begin (reading->state, reading))
    query (reading->state, reading->sample);
  spw_render_node_end (reading->state, reading);
}

/* GPUs off the PCI bus are part of a SoC, and these NPUs part of a processor. */
static gboolean
is_integrated (const SpwGpu *gpu)
{
  return !spw_is_known (gpu->vendor) || spw_gpu_is_old_apu (gpu) ||
         spw_gpu_has_driver (gpu, "amdxdna") || spw_gpu_has_driver (gpu, "intel_vpu");
}

static char *
explain_unknown_memory (const SpwGpu *gpu, const SpwDeviceSample *sample)
{
  const char *driver = gpu->driver != NULL ? gpu->driver : SPW_DASH;

  if (spw_gpu_is_virtual (gpu))
    return g_strdup (_ (
        "This is a virtual machine’s adapter, whose driver tells no memory figures. Pass a GPU through, or run Spillway on the host."));

  if (spw_is_known (sample->vram_total))
    return g_strdup_printf (
        /* Translators: %s is a driver's name */
        _ ("This kernel’s %s driver tells the size of the GPU’s memory, but not how much is in use. Use a newer kernel."),
        driver);

  return g_strdup_printf (
      /* Translators: %s is a driver's name */
      _ ("The %s driver tells Spillway no memory figures. Try a newer kernel, or the maker’s own tool."),
      driver);
}

static void
generic_read_memory (SpwReading *reading)
{
  const SpwGpu *gpu = reading->gpu;
  SpwDeviceSample *sample = reading->sample;

  if (spw_gpu_has_driver (gpu, "radeon"))
    query_memory (reading, query_radeon);
  else if (spw_gpu_has_driver (gpu, "nouveau"))
    query_memory (reading, query_nouveau);
  spw_dmem_read (gpu, sample);

  sample->integrated = is_integrated (gpu);
  if (spw_gpu_is_npu (gpu))
    sample->kind = g_strdup ("npu");
  else if (spw_gpu_is_virtual (gpu))
    sample->kind = g_strdup ("virtual");

  if (!sample->integrated && !spw_is_known (sample->vram_used) && !reading->held_back &&
      reading->problem == NULL)
    {
      reading->problem = explain_unknown_memory (gpu, sample);
      reading->problem_code = SPW_PROBLEM_NO_MEMORY_FIGURES;
    }
}

static void
generic_read_sensors (SpwReading *reading)
{
  g_autofree char *hwmon = spw_hwmon_find (reading->gpu);

  spw_hwmon_read (hwmon, reading->sample);
}

static void
generic_complete (SpwDeviceSample *device, SpwSnapshot *snapshot)
{
  if (device->integrated)
    spw_shared_estimate_ram (device, &snapshot->host);
}

static void
generic_clear (gpointer node)
{
  spw_render_node_close (node);
}

const SpwDriver spw_generic_driver = {
  .name = "drm",
  .claims = generic_claims,
  .state_size = sizeof (SpwRenderNode),
  .clear_state = generic_clear,
  .read_memory = generic_read_memory,
  .read_sensors = generic_read_sensors,
  .complete = generic_complete,
  .check_access = spw_nodes_check_gpu,
  .allocator = &spw_dumb_allocator,
  .runtimes = { &spw_mesa_runtime },
};
