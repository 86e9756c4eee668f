/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/drivers/spw-render-node.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <glib/gi18n.h>
#include <unistd.h>

#include "probe/spw-file.h"

static char *
get_path (const SpwGpu *gpu, const SpwNode *node)
{
  g_autofree char *dir = spw_file_path (gpu->sysroot, "dev/dri");

  return g_build_filename (dir, node->name, NULL);
}

/* Returns 0, or an errno. */
static int
open_or_play (SpwRenderNode *self, const char *path)
{
  int code = ENOENT;

  if (self->answers != NULL)
    spw_answers_play (self->answers, self->name, "open", &code, SPW_NO_OUTPUTS);
  else
    {
      self->fd = open (path, O_RDWR | O_CLOEXEC | O_NOCTTY);
      self->is_open = self->fd >= 0;
      code = self->is_open ? 0 : errno;
    }

  spw_answers_record (self->name, "open", code, SPW_NO_OUTPUTS);
  return code;
}

/* Gets ready for the queries of this reading, or tells the reading why not. Never by the card node:
 * opening that can make the caller DRM master, and lock the compositor out. */
gboolean
spw_render_node_begin (SpwRenderNode *self, SpwReading *reading)
{
  const SpwNode *node = spw_gpu_find_node (reading->gpu, "renderD");
  g_autofree char *path = NULL;
  int code;

  reading->held_back = reading->access == SPW_ACCESS_NONE;
  if (reading->held_back || node == NULL)
    return FALSE;
  if (self->is_open)
    return TRUE;

  self->name = g_intern_string (node->name);
  self->answers = spw_answers_find (reading->gpu->sysroot, self->name);
  path = get_path (reading->gpu, node);
  if ((code = open_or_play (self, path)) == 0)
    return TRUE;

  reading->problem_code = SPW_PROBLEM_NO_ACCESS;
  reading->problem = g_strdup_printf (
      /* Translators: a path and a reason */
      _ ("Memory figures need %s, which cannot be opened: %s. Join the “render” group, or pass the device into the container."),
      path, g_strerror (code));

  return FALSE;
}

/* A driver's queries must differ in @subject or in @size, by which a capture tells them apart. */
gboolean
spw_render_node_query (SpwRenderNode *self,
                       SpwQueryFunc query,
                       guint subject,
                       gpointer reply,
                       gsize size)
{
  char question[48];
  int has_failed = TRUE;

  g_snprintf (question, sizeof question, "query %u %" G_GSIZE_FORMAT, subject, size);
  memset (reply, 0, size);
  if (self->answers != NULL)
    spw_answers_play (self->answers, self->name, question, &has_failed,
                      SPW_OUTPUTS ({ reply, size }));
  else
    has_failed = !query (self->fd, subject, reply, size);

  spw_answers_record (self->name, question, has_failed, SPW_OUTPUTS ({ reply, size }));
  return !has_failed;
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

/* For the self-test, which uses the GPU. Opens its node whose name begins with @prefix. */
int
spw_render_node_open (const SpwGpu *gpu, const char *prefix, GError **error)
{
  const SpwNode *node = spw_gpu_find_node (gpu, prefix);
  g_autofree char *path = node != NULL ? get_path (gpu, node) : NULL;
  int fd = path != NULL ? open (path, O_RDWR | O_CLOEXEC | O_NOCTTY) : -1;

  if (path == NULL)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                         _ ("Spillway knows no way to take memory on this kind of device"));
  else if (fd < 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "%s: %s", path, g_strerror (errno));

  return fd;
}
