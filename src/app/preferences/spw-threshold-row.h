/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The thresholds of one GPU, and whether it notifies. */

#pragma once

#include <adwaita.h>

#include "client/objects/spw-device.h"
#include "client/spw-monitor.h"

#define SPW_TYPE_THRESHOLD_ROW (spw_threshold_row_get_type ())
G_DECLARE_FINAL_TYPE (SpwThresholdRow, spw_threshold_row, SPW, THRESHOLD_ROW, AdwExpanderRow)

GtkWidget *spw_threshold_row_new (SpwSource *source, SpwDevice *device, GSettings *settings);
SpwDevice *spw_threshold_row_get_device (SpwThresholdRow *self);
void spw_threshold_row_update (SpwThresholdRow *self);
