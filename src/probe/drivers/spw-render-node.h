/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A GPU's render node, open only while the GPU's sleep allows. */

#pragma once

#include "probe/drivers/spw-driver.h"

/* Starts zeroed. */
typedef struct
{
  gboolean is_open;
  int fd;
} SpwRenderNode;

int spw_render_node_begin (SpwRenderNode *self, SpwReading *reading);
void spw_render_node_end (SpwRenderNode *self, const SpwReading *reading);
void spw_render_node_close (SpwRenderNode *self);
