/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Any other DRM or accel driver: hwmon, its clients' fdinfo, and memory queries where it has them.
 */

#include <xf86drm.h>

/* These rely on the header above. */
#include <nouveau_drm.h>
#include <radeon_drm.h>

#include "probe/drivers/spw-dmem.h"
#include "probe/drivers/spw-hwmon.h"
#include "probe/drivers/spw-render-node.h"
#include "probe/drivers/spw-shared.h"

/* Newer than the oldest libdrm that is supported. */
#define NOUVEAU_PARAM_VRAM_USED 19

static gboolean
generic_claims (const SpwGpu *gpu)
{
  /* These have a render node and no hardware. amdgpu_xcp_N stands for a partition of another GPU.
   */
  static const char *const virtual[] = { "amdgpu_xcp", "evdi", "vgem", "vkms" };

  for (guint i = 0; i < G_N_ELEMENTS (virtual); i++)
    if (g_str_has_prefix (gpu->id, virtual[i]))
      return FALSE;

  /* A device with a card node alone only shows pictures. */
  return spw_gpu_find_node (gpu, "renderD") != NULL || spw_gpu_find_node (gpu, "accel") != NULL;
}

static gint64
query_radeon_usage (int fd, guint32 request)
{
  guint64 bytes = 0;
  struct drm_radeon_info info = { .request = request, .value = (uintptr_t) &bytes };

  return drmCommandWriteRead (fd, DRM_RADEON_INFO, &info, sizeof info) == 0
             ? spw_size_scale (bytes, 1)
             : SPW_UNKNOWN;
}

static void
query_radeon (int fd, SpwDeviceSample *sample)
{
  struct drm_radeon_gem_info sizes = { 0 };

  if (drmCommandWriteRead (fd, DRM_RADEON_GEM_INFO, &sizes, sizeof sizes) != 0)
    return;

  sample->vram_total = spw_size_scale (sizes.vram_size, 1);
  sample->visible_vram_total = spw_size_scale (sizes.vram_visible, 1);
  sample->gtt_total = spw_size_scale (sizes.gart_size, 1);
  sample->vram_used = query_radeon_usage (fd, RADEON_INFO_VRAM_USAGE);
  sample->gtt_used = query_radeon_usage (fd, RADEON_INFO_GTT_USAGE);
}

static gint64
query_nouveau_size (int fd, guint64 parameter)
{
  struct drm_nouveau_getparam query = { .param = parameter };

  return drmCommandWriteRead (fd, DRM_NOUVEAU_GETPARAM, &query, sizeof query) == 0
             ? spw_size_scale (query.value, 1)
             : SPW_UNKNOWN;
}

static void
query_nouveau (int fd, SpwDeviceSample *sample)
{
  sample->vram_total = query_nouveau_size (fd, NOUVEAU_GETPARAM_FB_SIZE);
  sample->vram_used = query_nouveau_size (fd, NOUVEAU_PARAM_VRAM_USED);
}

static void
query_memory (SpwReading *reading, void (*query) (int fd, SpwDeviceSample *sample))
{
  int fd = spw_render_node_begin (reading->state, reading);

  if (fd >= 0)
    query (fd, reading->sample);
  spw_render_node_end (reading->state, reading);
}

static void
generic_read_memory (SpwReading *reading)
{
  if (spw_gpu_has_driver (reading->gpu, "radeon"))
    query_memory (reading, query_radeon);
  else if (spw_gpu_has_driver (reading->gpu, "nouveau"))
    query_memory (reading, query_nouveau);
  spw_dmem_read (reading->gpu, reading->sample);

  /* GPUs off the PCI bus are part of a SoC, and these NPUs part of a processor. */
  reading->sample->integrated = !spw_is_known (reading->gpu->vendor) ||
                                spw_gpu_has_driver (reading->gpu, "amdxdna") ||
                                spw_gpu_has_driver (reading->gpu, "intel_vpu");
}

static void
generic_read_sensors (SpwReading *reading)
{
  g_autofree char *hwmon = spw_hwmon_find (reading->gpu);

  spw_hwmon_read (hwmon, reading->sample);
}

static void
generic_complete (SpwDeviceSample *device, const SpwHostSample *host)
{
  if (device->integrated)
    spw_shared_estimate_ram (device, host);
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
};
