/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Lays a monitor's newest sample out on a screen. */

#pragma once

#include "cli/spw-screen.h"
#include "model/spw-monitor.h"

typedef struct
{
  const char *gpu_id; /* NULL for all */
  gboolean sparklines;
  guint max_processes;
  guint max_lines; /* the list of processes ends before it; 0 for no limit */
} SpwView;

void spw_view_draw (const SpwView *self, SpwMonitor *monitor, SpwScreen *screen);

/* Its parts. */
GPtrArray *spw_view_list_devices (const SpwView *self, SpwMonitor *monitor);

void spw_view_draw_origin (SpwMonitor *monitor, SpwScreen *screen);
void spw_view_draw_topology (const SpwView *self, SpwMonitor *monitor, SpwScreen *screen);
void spw_view_draw_devices (const SpwView *self, SpwMonitor *monitor, SpwScreen *screen);
void spw_view_draw_processes (const SpwView *self, SpwMonitor *monitor, SpwScreen *screen);
