/* SPDX-License-Identifier: GPL-3.0-or-later */

/* amdgpu places a buffer as it creates it. */

#include <xf86drm.h>

/* This relies on the header above. */
#include <amdgpu_drm.h>

#include "probe/drivers/spw-allocator.h"

static gboolean
take (int fd, gint64 size, gboolean in_ram, GError **error)
{
  union drm_amdgpu_gem_create buffer = {
    .in = { .bo_size = size,
            .alignment = 4096,
            .domains = in_ram ? AMDGPU_GEM_DOMAIN_GTT : AMDGPU_GEM_DOMAIN_VRAM,
            .domain_flags = AMDGPU_GEM_CREATE_NO_CPU_ACCESS },
  };

  return spw_allocator_ioctl (fd, DRM_IOCTL_AMDGPU_GEM_CREATE, &buffer, error);
}

const SpwAllocator spw_amdgpu_allocator = {
  .name = "DRM_IOCTL_AMDGPU_GEM_CREATE",
  .open = spw_allocator_open_render_node,
  .take = take,
};
