/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Turns one client's engine counters into loads. */

#pragma once

#include "probe/clients/spw-fdinfo.h"

/* Starts zeroed. */
typedef struct
{
  gint64 time_us; /* of the last reading; 0 before the first */
  guint n_engines;
  SpwGpuEngine engines[SPW_FDINFO_MAX_ITEMS]; /* the highest counts seen */
} SpwEngineMeter;

gboolean spw_engine_meter_update (SpwEngineMeter *self,
                                  const SpwFdinfo *info,
                                  gint64 now_us,
                                  GArray **loads);
