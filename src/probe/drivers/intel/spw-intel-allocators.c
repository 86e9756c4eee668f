/* SPDX-License-Identifier: GPL-3.0-or-later */

#include <i915_drm.h>
#include <xf86drm.h>

#include "probe/drivers/intel/spw-intel.h"
#include "probe/drivers/intel/spw-xe-api.h"
#include "probe/drivers/spw-allocator.h"

/* Returns the handle, or 0. */
static guint32
create_in_ram (int fd, gint64 size, GError **error)
{
  struct drm_i915_gem_create buffer = { .size = size };

  return spw_allocator_ioctl (fd, DRM_IOCTL_I915_GEM_CREATE, &buffer, error) ? buffer.handle : 0;
}

static guint32
create_in_vram (int fd, gint64 size, GError **error)
{
  struct drm_i915_gem_memory_class_instance region = { I915_MEMORY_CLASS_DEVICE, 0 };
  struct drm_i915_gem_create_ext_memory_regions regions = {
    .base.name = I915_GEM_CREATE_EXT_MEMORY_REGIONS,
    .num_regions = 1,
    .regions = (uintptr_t) &region,
  };
  struct drm_i915_gem_create_ext buffer = { .size = size, .extensions = (uintptr_t) &regions };

  return spw_allocator_ioctl (fd, DRM_IOCTL_I915_GEM_CREATE_EXT, &buffer, error) ? buffer.handle
                                                                                 : 0;
}

/* i915 gives a buffer its pages when they are first used. A card takes only the fixed mapping. */
static gboolean
take_i915 (int fd, gint64 size, gboolean in_ram, GError **error)
{
  struct drm_i915_gem_mmap_offset map = {
    .handle = (in_ram ? create_in_ram : create_in_vram) (fd, size, error),
    .flags = in_ram ? I915_MMAP_OFFSET_WB : I915_MMAP_OFFSET_FIXED,
  };

  return map.handle != 0 && spw_allocator_ioctl (fd, DRM_IOCTL_I915_GEM_MMAP_OFFSET, &map, error) &&
         spw_allocator_fill (fd, map.offset, size, error);
}

/* The mask of the first region of a class; 0, which the driver refuses, if there is none. */
static guint32
find_placement (int fd, guint16 mem_class)
{
  g_autofree SpwXeRegions *reply = g_malloc0 (SPW_INTEL_REPLY_BYTES);

  if (!spw_xe_ask (fd, SPW_XE_DEVICE_QUERY_MEM_REGIONS, reply, SPW_INTEL_REPLY_BYTES))
    return 0;

  for (guint i = 0; i < reply->num_mem_regions; i++)
    if (reply->mem_regions[i].mem_class == mem_class)
      return 1U << reply->mem_regions[i].instance;

  return 0;
}

/* xe places a buffer as it creates it. One that can be in VRAM must be write-combined. */
static gboolean
take_xe (int fd, gint64 size, gboolean in_ram, GError **error)
{
  SpwXeGemCreate buffer = {
    .size = size,
    .placement =
        find_placement (fd, in_ram ? SPW_XE_MEM_REGION_CLASS_SYSMEM : SPW_XE_MEM_REGION_CLASS_VRAM),
    .cpu_caching = in_ram ? SPW_XE_GEM_CPU_CACHING_WB : SPW_XE_GEM_CPU_CACHING_WC,
  };

  return spw_allocator_ioctl (fd, SPW_IOCTL_XE_GEM_CREATE, &buffer, error);
}

const SpwAllocator spw_i915_allocator = {
  .name = "DRM_IOCTL_I915_GEM_CREATE",
  .open = spw_allocator_open_render_node,
  .take = take_i915,
  .needs_bar = TRUE,
};

const SpwAllocator spw_xe_allocator = {
  .name = "DRM_IOCTL_XE_GEM_CREATE",
  .open = spw_allocator_open_render_node,
  .take = take_xe,
};
