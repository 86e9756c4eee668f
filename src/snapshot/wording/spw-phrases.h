/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The words for a GPU's condition, shared by window, notifications and terminal. Plain text. */

#pragma once

#include "snapshot/spw-snapshot.h"
#include "snapshot/spw-verdict.h"

char *spw_mark_if_stale (const char *text, gboolean is_stale);
char *spw_describe_free (const SpwDeviceSample *device);
char *spw_describe_used (const SpwDeviceSample *device);
const char *spw_describe_condition (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict);
char *spw_summarize_gpu (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict);
char *spw_describe_gpu (const SpwSnapshot *snapshot, const SpwDeviceSample *device);
char *
spw_describe_gpu_at (const char *host, const SpwSnapshot *snapshot, const SpwDeviceSample *device);
char *spw_describe_ram (const SpwSnapshot *snapshot,
                        const SpwDeviceSample *device,
                        const SpwDeviceVerdict *verdict);
char *spw_describe_slot (const SpwSnapshot *snapshot, const SpwDeviceSample *slot);
const char *spw_name_instance (const SpwDeviceSample *instance);
char *spw_describe_instances (const SpwDeviceSample *device);
char *spw_describe_raised_low (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict);
char *spw_describe_gtt_move (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict);
char *spw_describe_link (const SpwDeviceSample *from, const SpwDeviceSample *to);
const char *spw_describe_link_legend (void);
const char *spw_describe_driver_start (void);
char *spw_describe_problems (const SpwSnapshot *snapshot, const char *device_id);

/* Returns: (transfer full) (nullable) */
char *spw_describe_cut (guint count, guint limit);
