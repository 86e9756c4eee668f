/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The most memory that was in use while a job ran, on the GPUs that it had. */

#pragma once

#include "cli/spw-cli.h"

/* Sums over the job's GPUs in one sample. */
typedef struct
{
  gint64 used;
  gint64 used_before; /* on the same GPUs, at the start */
  gint64 spilled;
  gint64 spilled_before;
  gboolean is_spilling;
} SpwUsage;

#define SPW_USAGE_INIT                                                                             \
  {                                                                                                \
    .used = SPW_UNKNOWN, .used_before = SPW_UNKNOWN                                                \
  }

typedef struct
{
  SpwUsage most_used; /* of the sample in which use had grown most */
  SpwUsage most_spilled;
  gint64 held; /* by the job's own processes */
} SpwPeak;

#define SPW_PEAK_INIT                                                                              \
  {                                                                                                \
    .most_used = SPW_USAGE_INIT, .held = SPW_UNKNOWN                                               \
  }

void spw_usage_add (SpwUsage *self,
                    const SpwDeviceSample *sample,
                    const SpwDeviceVerdict *verdict,
                    const SpwDeviceSample *before);
void spw_peak_update (SpwPeak *self, const SpwUsage *usage, gint64 held);
void spw_peak_report (const SpwPeak *self, SpwCli *cli);
