/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Lays a monitor's newest sample out on a screen. */

#pragma once

#include "cli/terminal/spw-table.h"
#include "client/objects/spw-process-rows.h"
#include "client/spw-monitor.h"

typedef struct
{
  const char *gpu_id; /* NULL for all */
  gboolean sparklines;
  gboolean compact; /* a row for each GPU, however few there are */
  gboolean hides_models;
  SpwRowQuery query;
  guint first_process;
  guint max_processes;
  guint max_lines; /* the list of processes ends before it; 0 for no limit */

  struct
  {
    gint64 pid; /* 0 for none */
    gint64 start_ticks;
    gint64 job; /* of a sum, whose PID is that of its largest member; else 0 */
    guint gpu;
    char *server;
    char *model; /* nullable */
  } selected;

  /* Set by drawing, which also keeps first_process within the list. */
  guint n_processes;
  guint n_processes_shown;
  guint first_row_line;
  guint model_lines[64]; /* from 1, in the snapshot's order */
} SpwView;

void spw_view_draw (SpwView *self, SpwMonitor *monitor, SpwScreen *screen);

/* Its parts. */
GPtrArray *spw_view_list_devices (const SpwView *self, SpwMonitor *monitor);

void spw_view_add_free_and_level (SpwTable *table,
                                  const SpwDeviceSample *sample,
                                  const SpwDeviceVerdict *verdict);
void spw_view_draw_origin (SpwMonitor *monitor, SpwScreen *screen);
void spw_view_draw_topology (const SpwView *self, SpwMonitor *monitor, SpwScreen *screen);
void spw_view_draw_graphs (const SpwView *self, SpwMonitor *monitor, SpwScreen *screen);
void spw_view_draw_devices (const SpwView *self, SpwMonitor *monitor, SpwScreen *screen);
void spw_view_draw_processes (SpwView *self, SpwMonitor *monitor, SpwScreen *screen);

SpwSortKey spw_view_get_next_key (SpwSortKey key);
void spw_view_draw_models (SpwView *self, const SpwSnapshot *snapshot, SpwScreen *screen);
