/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Chooses the rows of a list of processes, and keeps a GListStore of SpwProcess up to date in
 * place. */

#pragma once

#include <gio/gio.h>

#include "client/objects/spw-process.h"
#include "snapshot/wording/spw-process-columns.h"

typedef struct
{
  SpwOrder order;
  gboolean groups_apps;
  gint64 open_job; /* whose sum is followed by its members; 0 for none. Not for a store */
  gboolean only_mine;
  const char *search; /* nullable */

  /* For a store. */
  guint max_rows;       /* 0 for all */
  SpwProcess *selected; /* stays even beyond that; nullable */
} SpwRowQuery;

SpwRow spw_process_rows_create (const GPtrArray *devices, const SpwProcessSample *process);
GArray *spw_process_rows_list (const GPtrArray *devices, const SpwRowQuery *query);
const SpwProcessSample *spw_process_rows_follow (const SpwRow *row, const SpwDeviceSample *device);
void spw_process_rows_update (GListStore *store,
                              const GPtrArray *devices,
                              const SpwRowQuery *query,
                              gboolean holds_order,
                              GHookFunc sort_again,
                              gpointer user_data);
