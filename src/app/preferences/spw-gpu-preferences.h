/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The thresholds of one GPU, with their marks previewed, and whether it notifies. */

#pragma once

#include "app/widgets/spw-device-bin.h"
#include "client/spw-monitor.h"

#define SPW_TYPE_GPU_PREFERENCES (spw_gpu_preferences_get_type ())
G_DECLARE_FINAL_TYPE (SpwGpuPreferences, spw_gpu_preferences, SPW, GPU_PREFERENCES, SpwDeviceBin)

GtkWidget *spw_gpu_preferences_new (SpwSource *source, SpwDevice *device, GSettings *settings);
