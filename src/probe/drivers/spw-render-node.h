/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A GPU's render node, open only while the GPU's sleep allows. */

#pragma once

#include "probe/drivers/spw-answers.h"
#include "probe/drivers/spw-driver.h"

/* Starts zeroed. */
typedef struct
{
  gboolean is_open;
  int fd;
  const char *name;
  const SpwAnswers *answers; /* a capture's, which are played in place of the kernel's; nullable */
} SpwRenderNode;

/* Asks the driver about @subject, and has it write at most @size bytes to @reply, which is zeroed.
 */
typedef gboolean (*SpwQueryFunc) (int fd, guint subject, gpointer reply, gsize size);

gboolean spw_render_node_begin (SpwRenderNode *self, SpwReading *reading);
gboolean spw_render_node_query (SpwRenderNode *self,
                                SpwQueryFunc query,
                                guint subject,
                                gpointer reply,
                                gsize size);
void spw_render_node_end (SpwRenderNode *self, const SpwReading *reading);
void spw_render_node_close (SpwRenderNode *self);

int spw_render_node_open (const SpwGpu *gpu, const char *prefix, GError **error);
