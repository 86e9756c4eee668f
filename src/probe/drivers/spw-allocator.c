/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the allocators share, and the dumb buffer, which nearly every display driver has. */

#include "config.h"

#include "probe/drivers/spw-allocator.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/mman.h>
#include <xf86drm.h>

#include "probe/drivers/spw-render-node.h"

#define DUMB_WIDTH 8192
#define DUMB_PIXEL_BYTES 4

int
spw_allocator_open_render_node (const SpwGpu *gpu, GError **error)
{
  return spw_render_node_open (gpu, "renderD", error);
}

static gboolean
fail (GError **error)
{
  /* Translators: %s is a reason, such as “Cannot allocate memory” */
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, _ ("The driver refuses the buffer: %s"),
               g_strerror (errno));
  return FALSE;
}

gboolean
spw_allocator_ioctl (int fd, unsigned long request, gpointer argument, GError **error)
{
  return drmIoctl (fd, request, argument) == 0 || fail (error);
}

/* Writes all of a buffer, for a driver that gives it pages only then. */
gboolean
spw_allocator_fill (int fd, guint64 offset, gint64 size, GError **error)
{
  void *pages = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t) offset);

  if (pages == MAP_FAILED)
    return fail (error);

  memset (pages, 1, size);
  return TRUE;
}

/* Dumb buffers need the card node. Its first opener becomes DRM master, and would lock out a
 * compositor that starts meanwhile. */
static int
open_card (const SpwGpu *gpu, GError **error)
{
  int fd = spw_render_node_open (gpu, "card", error);

  if (fd >= 0)
    drmDropMaster (fd);

  return fd;
}

static gboolean
take_dumb_buffer (int fd, gint64 size, gboolean in_ram, GError **error)
{
  struct drm_mode_create_dumb buffer = { .width = DUMB_WIDTH,
                                         .height = size / DUMB_WIDTH / DUMB_PIXEL_BYTES,
                                         .bpp = 8 * DUMB_PIXEL_BYTES };
  struct drm_mode_map_dumb map = { 0 };

  if (!spw_allocator_ioctl (fd, DRM_IOCTL_MODE_CREATE_DUMB, &buffer, error))
    return FALSE;

  map.handle = buffer.handle;
  return spw_allocator_ioctl (fd, DRM_IOCTL_MODE_MAP_DUMB, &map, error) &&
         spw_allocator_fill (fd, map.offset, size, error);
}

const SpwAllocator spw_dumb_allocator = {
  .name = "DRM_IOCTL_MODE_CREATE_DUMB",
  .open = open_card,
  .take = take_dumb_buffer,
  .needs_bar = TRUE,
};
