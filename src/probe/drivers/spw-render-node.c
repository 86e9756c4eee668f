/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/drivers/spw-render-node.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <unistd.h>

#include "probe/spw-file.h"

/* Returns a descriptor for the ioctls of this reading, or -1 with the reading told why. Never the
 * card node: opening that can make the caller DRM master, and lock the compositor out. */
int
spw_render_node_begin (SpwRenderNode *self, SpwReading *reading)
{
  const SpwNode *node = spw_gpu_find_node (reading->gpu, "renderD");
  g_autofree char *dir = NULL;
  g_autofree char *path = NULL;

  reading->held_back = reading->access == SPW_ACCESS_NONE;
  if (reading->held_back || node == NULL)
    return -1;
  if (self->is_open)
    return self->fd;

  dir = spw_file_path (reading->gpu->sysroot, "dev/dri");
  path = g_build_filename (dir, node->name, NULL);
  self->fd = open (path, O_RDWR | O_CLOEXEC | O_NOCTTY);
  self->is_open = self->fd >= 0;
  if (self->is_open)
    return self->fd;

  reading->problem_code = SPW_PROBLEM_NO_ACCESS;
  reading->problem = g_strdup_printf (
      /* Translators: a path and a reason */
      _ ("Memory figures need %s, which cannot be opened: %s. Join the “render” group, or pass the device into the container."),
      path, g_strerror (errno));

  return -1;
}

void
spw_render_node_end (SpwRenderNode *self, const SpwReading *reading)
{
  if (reading->access == SPW_ACCESS_BRIEF)
    spw_render_node_close (self);
}

void
spw_render_node_close (SpwRenderNode *self)
{
  if (self->is_open)
    close (self->fd);
  self->is_open = FALSE;
}
