/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Listens to one source, applies the rules, and keeps a list of SpwDevice up to date in place.
 * ::updated follows each sample, once all devices have it. ::ended (GError *) is the source's. */

#pragma once

#include "config/spw-options.h"
#include "monitor/spw-device.h"
#include "snapshot/spw-verdict.h"
#include "wording/spw-process-columns.h"

#define SPW_TYPE_MONITOR (spw_monitor_get_type ())
G_DECLARE_FINAL_TYPE (SpwMonitor, spw_monitor, SPW, MONITOR, GObject)

SpwMonitor *spw_monitor_new (SpwSource *source, GSettings *settings, const SpwOptions *options);
void spw_monitor_apply_options (SpwMonitor *self, const SpwOptions *options);
double spw_monitor_scale_interval (SpwMonitor *self, double factor);
void spw_monitor_reset_interval (SpwMonitor *self);
SpwSeries *spw_monitor_recall (SpwMonitor *self, const SpwRow *row);
SpwSource *spw_monitor_get_source (SpwMonitor *self);
SpwSnapshot *spw_monitor_get_snapshot (SpwMonitor *self);
const SpwVerdict *spw_monitor_get_verdict (SpwMonitor *self);
GListModel *spw_monitor_get_devices (SpwMonitor *self);
SpwDevice *spw_monitor_find_device (SpwMonitor *self, const char *id);
gboolean spw_monitor_is_demo (SpwMonitor *self);
